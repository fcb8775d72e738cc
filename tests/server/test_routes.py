import json
from base64 import b64decode
from contextlib import AsyncExitStack
from io import BytesIO

import pytest
from prometheus_client import generate_latest
from structlog.testing import capture_logs

from dev.webhook import review
from tests.support.objects import LARGE, ZONES, config, namespaced_profile, pool, profile, shoot
from tests.support.served import running_worker
from webhook.model.profile_reader import read_profile
from webhook.server.dispatch import Dispatcher
from webhook.server.metrics import Metrics
from webhook.server.profiles import FixedProfiles
from webhook.server.routes import Health, admission_app

ROUTES = ["/mutate", "/validate"]
BAD = shoot(pool(), pool("batch", minimum=0, zones=ZONES))


@pytest.fixture
async def serve(aiohttp_client, monkeypatch):
    monkeypatch.setattr("webhook.server.worker._TO_RUN", 10)  # A busy machine must not fail a test of a decision.

    async def start(*tenants_profiles, **settings):
        configured, source = config(**settings), FixedProfiles(map(read_profile, (profile(), *tenants_profiles)))
        worker = await stack.enter_async_context(running_worker(configured))
        metrics = Metrics(configured, source, worker)
        client = await aiohttp_client(admission_app(Dispatcher(configured, source, worker), metrics, Health()))

        async def ask(route, body):
            reply = await (await client.post(f"{route}?timeout=10s", json=body)).json()
            assert (reply["apiVersion"], reply["kind"]) == ("admission.k8s.io/v1", "AdmissionReview")
            assert reply["response"].pop("uid") == body["request"]["uid"]
            return reply["response"]

        ask.client, ask.metrics = client, lambda: generate_latest(metrics.registry).decode()
        return ask

    async with AsyncExitStack() as stack:
        yield start


async def test_a_patch_and_its_audit_annotation(serve):
    ask = await serve()
    response = await ask("/mutate", review(shoot()))
    assert (response["allowed"], response["patchType"]) == (True, "JSONPatch")
    assert json.loads(b64decode(response["patch"]))[0] == {
        "op": "add",
        "path": "/spec/provider/workers/0/kubernetes",
        "value": {"kubelet": {"kubeReserved": LARGE}},
    }
    injected = 'pool "a": cpu=70m (formula), memory=1932735283 (formula), pid=20k (formula): new pool'
    assert response["auditAnnotations"] == {"injected": injected}
    assert 'shoot_admission_injections_total{source="formula"} 3.0' in ask.metrics()
    assert await ask("/mutate", review(shoot(), dryRun=True)) == response


async def test_a_denial_is_a_native_field_error(serve):
    ask = await serve()
    response = await ask("/validate", review(BAD))
    status = response["status"]
    assert (response["allowed"], status["code"], status["reason"]) == (False, 422, "Invalid")
    [cause] = status["details"]["causes"]
    assert cause["field"] == "spec.provider.workers[1].minimum"
    assert cause["message"] == (
        'pool "batch" is HA (3 zones) and cannot scale to 0; set minimum to 3, '
        'or annotate the pool with shoot-admission/ha: "false" [ha-scale-to-zero]'
    )
    assert cause["message"] in status["message"]
    assert [warning.rsplit(" ", 1)[1] for warning in response["warnings"]] == ["[reservation-low]"] * 2
    assert 'shoot_admission_findings_total{action="deny",rule="ha-scale-to-zero"} 1.0' in ask.metrics()
    assert 'shoot_admission_requests_total{result="denied",webhook="validate"} 1.0' in ask.metrics()


async def test_audited_and_excepted_findings_show_only_in_the_audit_log(serve):
    exception = {"name": "s*", "rules": ["ha-scale-to-zero"], "expires": "2999-01-01"}
    response = await (await serve(rules={"reservation-low": "audit"}, exceptions=[exception]))("/validate", review(BAD))
    annotations = response.pop("auditAnnotations")
    assert response == {"allowed": True}
    assert annotations["exceptions"] == "ha-scale-to-zero excepted for */s* until 2999-01-01"
    assert "reservation-low (audit)" in annotations["findings"]


async def test_warnings_are_short_plain_text_that_ends_in_the_rule(serve):
    hostile = "\x1b[2J\n" + "x" * 5000
    ask = await serve(rules={"ha-scale-to-zero": "warn"})
    for route in ROUTES:
        for warning in (await ask(route, review(shoot(pool(hostile, hostile, 0, zones=ZONES)))))["warnings"]:
            assert (warning.isprintable(), len(warning) <= 256) == (True, True)
    assert warning.endswith("[ha-scale-to-zero]")


async def test_the_notice_of_a_migration_keeps_its_whole_link(serve):
    contact = "https://example.com/" + "x" * 180
    ask = await serve(migration={"notBefore": "2999-01-01", "contact": contact})
    [warning] = (await ask("/mutate", review(shoot(pool(maximum=9)), shoot())))["warnings"]
    assert warning.startswith("shoot-admission: from 2999-01-01, ")
    assert warning.endswith(f"; see {contact}")


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    "request_fields",
    [
        {"operation": "DELETE", "object": None, "oldObject": BAD},
        {"operation": "CONNECT"},
        {"operation": "UPDATE", "oldObject": shoot(), "subResource": "status"},
        {"operation": "UPDATE", "oldObject": BAD, "object": {**BAD, "metadata": {"labels": {"a": "b"}}}},
        {"kind": {"group": "example.com", "kind": "Shoot"}},
        {"kind": {"group": "core.gardener.cloud", "kind": "Seed"}},
    ],
)
async def test_what_always_passes(serve, route, request_fields):
    assert await (await serve())(route, review(BAD, **request_fields)) == {"allowed": True}


async def test_profiles_are_validated_and_ratcheted(serve):
    ask, bad = await serve(), namespaced_profile({"t3.small": {"memory": "2Gi"}})
    assert "[profile-override]" in (await ask("/validate", review(bad)))["status"]["message"]
    assert await ask("/validate", review(bad, bad)) == {"allowed": True}
    unreadable = profile(machineTypes=[{"name": "x", "cpu": "many", "memory": 1}])
    assert (await ask("/validate", review(unreadable)))["status"]["details"]["causes"][0][
        "field"
    ] == "spec.machineTypes[0].cpu"
    assert await ask("/validate", review(unreadable, unreadable)) == {"allowed": True}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"", 400),
        (b"\xff", 400),
        (b"[]", 400),
        (json.dumps(shoot()).encode(), 400),
        (json.dumps({**review(shoot()), "apiVersion": "v1"}).encode(), 400),
        (json.dumps(review(shoot(), uid="")).encode(), 400),
        (json.dumps(review(shoot(), object=[])).encode(), 400),
        (json.dumps(review(shoot(), operation="UPDATE")).encode(), 400),
        (json.dumps(review(shoot(region="HERE"))).encode().replace(b"HERE", b"\xff"), 400),
        (json.dumps(review(shoot(kubelet={"x": "HERE"}))).encode().replace(b'"HERE"', b"9" * 5000), 400),
        (json.dumps(review(shoot(x="HERE"))).encode().replace(b'"HERE"', b"[" * 10**6 + b"]" * 10**6), 400),
        (json.dumps(review(shoot(x="x" * 3 * 2**20), shoot(x="y" * 3 * 2**20))).encode(), 200),
        (b" " * (7 * 2**20 + 1), 413),
    ],
    ids=lambda value: value if isinstance(value, int) else len(value),
)
async def test_bodies(serve, route, body, status):
    assert (await (await serve()).client.post(route, data=BytesIO(body))).status == status


async def test_an_absurd_bare_number_is_named(serve):
    body = json.dumps(review(shoot(kubelet={"kubeReserved": {"cpu": "HERE"}}))).replace('"HERE"', "1e999999999")
    reply = await (await (await serve()).client.post("/validate", data=body)).json()
    assert reply["response"]["status"]["details"]["causes"][0]["field"] == "spec.kubernetes.kubelet.kubeReserved.cpu"


async def test_a_chunked_body_is_limited_too(serve):
    async def chunks():
        for _ in range(8):
            yield b" " * 2**20

    assert (await (await serve()).client.post("/mutate", data=chunks())).status == 413


async def test_the_answer_is_bounded(serve):
    flood = shoot(pool(zones=map(str, range(5002)), minimum=3, maximum=9999))
    status = (await (await serve())("/validate", review(flood)))["status"]
    assert (len(status["details"]["causes"]), status["message"].endswith("; and 2 more")) == (5000, True)


@pytest.mark.parametrize(("route", "decision"), [("/mutate", "mutate"), ("/validate", "Validator.judge_shoot")])
async def test_a_crash_denies_and_is_logged(serve, monkeypatch, route, decision):
    monkeypatch.setattr(f"webhook.server.decisions.{decision}", lambda *_: 1 / 0)
    body = review(shoot())
    with capture_logs() as logs:
        response = await (await serve())(route, body)
    assert (response["allowed"], response["status"]["code"]) == (False, 500)
    assert (logs[-1]["event"], logs[-1]["uid"]) == ("review failed", body["request"]["uid"])
    assert "ZeroDivisionError" in logs[-1]["exception"]


async def test_an_answer_holds_nothing_private_that_the_request_did_not_name(serve):
    own = namespaced_profile(
        {"private-*": {"memory": "private"}},
        machineTypes=[{"name": "private.large", "cpu": "2", "memory": "8Gi"}],
        regions=[
            {"name": "private-1", "zones": [{"name": "z"}]},
            {"name": "eu-west-1", "zones": [{"name": "private"}]},
        ],
    )
    ask = await serve(own, exceptions=[{"rules": ["ha-scale-to-zero"], "reason": "private"}])
    pools = pool(type="privat.large"), pool("b", "m6i.larg", zones=["z"]), pool("c", minimum=0, zones=ZONES)
    with capture_logs() as logs:
        for region in ("eu-west-1", "privat-1"):
            body = review(shoot(*pools, region=region, cloudProfile={"kind": own["kind"], "name": "own"}))
            answers = json.dumps([await ask(route, body) for route in ROUTES])
            assert "private" not in answers
            assert all(each in answers for each in ("unreadable override", "m6i.large", "excepted"))
    assert logs[-1]["exceptions"] == {"ha-scale-to-zero": "*/*: private"}
