"""Each limit refuses with its name, and what is stored beyond it locks nothing. `make benchmark` has their cost."""

import asyncio
import json
from base64 import b64decode

import jsonpatch
import pytest

from dev.webhook import review
from tests.server.test_routes import ROUTES, serve  # noqa: F401
from tests.support.garden import Garden
from tests.support.objects import LARGE, OVERRIDES, RECORD, block, namespaced_profile, pool, profile, reserved, shoot
from webhook.model.overrides import Overrides
from webhook.model.record import Record, read_record
from webhook.server import bodies

GATES = {"featureGates": {f"G{index}": True for index in range(10_000)}}
SHOOTS = {
    "more than 1000 worker pools": shoot({"minimum": "1"}, *[{}] * 100_000),
    "6001 zones, more than 6000": shoot(pool(zones=["x"] * 6001)),
    "3012 zones, more than 3000": shoot(*[pool(zones=["x"] * 12)] * 251),
    "more than 500 worker pools with a Namespaced": shoot(
        *[pool()] * 501, cloudProfile={"kind": "NamespacedCloudProfile", "name": "own"}
    ),
    "more than 60000 zones, labels, volumes": shoot(pool(zones=["x"] * 100_000)),
    "more than 20000 kubelet settings": shoot(pool("a"), pool("b"), kubelet=GATES),
    "more than 256 KiB in all": shoot(annotations={RECORD: " " * 2**18}),
    "a field has the wrong type, among": shoot(pool(annotations=dict.fromkeys(map(str, range(20_000)), 1))),
}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("limit", SHOOTS)
async def test_a_shoot_beyond_a_limit(serve, route, limit):  # noqa: F811
    ask, large = await serve(), SHOOTS[limit]
    for old in (None, shoot()):
        assert limit in (await ask(route, review(large, old)))["status"]["message"]
    for new in (large | {"spec": large["spec"] | {"seedName": "x"}}, shoot()):
        response = await ask(route, review(new, large))
        assert (response["allowed"], limit in response["warnings"][0]) == (True, True)
    assert 'shoot_admission_findings_total{action="warn",rule="object-limit"} 2.0' in ask.metrics()


@pytest.mark.parametrize("damage", [{}, {RECORD: "{"}])
async def test_a_shoot_that_is_stored_beyond_a_limit_keeps_its_values(serve, damage):  # noqa: F811
    stored = Garden().send(shoot(pool("a"), pool("b")))
    stored["metadata"]["annotations"] |= damage
    stored["spec"]["kubernetes"] = {"kubelet": GATES}
    sent = shoot(pool("a"), pool("b", kubelet={"kubeReserved": {"cpu": "1"}}), kubelet=GATES)
    response = await (await serve())("/mutate", review(sent, stored))
    patched = jsonpatch.apply_patch(sent, json.loads(b64decode(response["patch"])))
    assert (block(patched), reserved(patched, "b")) == (block(stored), {**LARGE, "cpu": "1"})
    assert patched["metadata"]["annotations"][RECORD] == stored["metadata"]["annotations"][RECORD]


@pytest.mark.parametrize("route", ROUTES)
async def test_what_no_decision_reads_has_no_limit(serve, route):  # noqa: F811
    large = shoot(pool(providerConfig=[[]] * 200_000)) | {"status": {"deep": "HERE"}}
    body = json.dumps(review(large | {"spec": large["spec"] | {"seedName": "x"}}, large))
    reply = await (await serve()).client.post(route, data=body.replace('"HERE"', "[" * 1200 + "]" * 1200))
    assert (await reply.json())["response"].keys() == {"uid", "allowed"}


PROFILES = {
    "at most 128 characters": namespaced_profile({"[" * 10_000: {}}),
    "more than 256 globs": namespaced_profile({f"*{index}": {} for index in range(257)}),
    "more than 4096 machine types; remove": namespaced_profile({f"t{index}": {} for index in range(4097)}),
    "more than 8192 characters": namespaced_profile({f"*{index:0100}": {} for index in range(82)}),
    "more than 512 character classes": namespaced_profile({f"[a][b][c]{index}": {} for index in range(171)}),
    "there are more than 4096": namespaced_profile(machineTypes=[{"name": "x", "cpu": 1, "memory": 1}] * 4097),
    "more than 40000 values": namespaced_profile(regions=[{"name": "x"}] * 40_000),
}


@pytest.mark.parametrize("limit", PROFILES)
async def test_a_profile_beyond_a_limit(serve, limit):  # noqa: F811
    ask = await serve()
    assert limit in (await ask("/validate", review(PROFILES[limit])))["status"]["message"]
    assert (await ask("/validate", review(PROFILES[limit], PROFILES[limit])))["allowed"]


async def test_what_users_really_bring_is_within_the_limits(serve):  # noqa: F811
    machines = [{"name": f"Standard_D{index}s_v5", "cpu": 4, "memory": "16Gi"} for index in range(4000)]
    overrides = {each["name"]: {"memory": "2Gi"} for each in machines} | {
        f"Standard_D{n}*_v[45]": {"cpu": 1} for n in range(256)
    }
    for document in (profile(overrides, machineTypes=machines), namespaced_profile(overrides, machineTypes=machines)):
        assert await (await serve())("/validate", review(document)) == {"allowed": True}


async def test_a_tenant_may_write_less_yaml_than_an_operator(serve):  # noqa: F811
    two, three = ("".join(f"t{n}: {{cpu: 1, memory: 1Gi{more}}}\n" for n in range(4096)) for more in ("", ", pid: 9"))
    ask, own = await serve(), namespaced_profile({"*": {}})
    assert await ask("/validate", review(profile(three))) == {"allowed": True}
    own["metadata"]["annotations"][OVERRIDES] = two
    assert await ask("/validate", review(own)) == {"allowed": True}
    own["metadata"]["annotations"][OVERRIDES] = three
    assert "it has more than 30000 values" in (await ask("/validate", review(own)))["status"]["message"]


@pytest.mark.parametrize("text", ["a: [" + "1," * 50_000 + "]", "{}" * 1000])
def test_an_annotation_is_not_read_without_end(text):
    assert "it has more than 47972 values" in Overrides(text).problems[0].message


async def test_large_bodies_share_a_budget_that_small_ones_pass(serve, monkeypatch):  # noqa: F811
    async def unfinished():
        reader, writer = await asyncio.open_connection(client.host, client.port)
        writer.write(b"POST /mutate HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n{" % bodies.MAX_BODY_BYTES)
        try:
            return (await reader.readline()).split()[1]
        finally:
            writer.close()

    monkeypatch.setattr(bodies, "DEADLINE_SECONDS", 2)
    client = (ask := await serve()).client
    stuck = [asyncio.create_task(unfinished()) for _ in range(3 + bodies.MAX_WAITING + 1)]
    assert await next(asyncio.as_completed(stuck)) == b"429"
    assert (await ask("/mutate", review(shoot(padding="x" * 200_000))))["allowed"]
    assert sum(task.done() for task in stuck) == 1
    assert sorted(await asyncio.gather(*stuck)) == [b"408"] * (3 + bodies.MAX_WAITING) + [b"429"]
    assert (await ask("/mutate", review(shoot(padding="x" * 2**21))))["allowed"]


def test_a_leaf_is_looked_up_among_the_pinned_without_a_search():
    """A tenant can send a record with 25,000 of them, beside as many leaves."""
    entry = read_record('{"v":1,"pools":{"a":{"type":"","pinned":[["x","y"],["a"]]}}}').pools["a"]
    assert entry.pinned == frozenset({("x", "y"), ("a",)})
    assert Record(1, {"a": entry}).encode() == '{"v":1,"pools":{"a":{"type":"","pinned":[["a"],["x","y"]]}}}'
