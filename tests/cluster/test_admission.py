"""kubectl, a real API server, and the shipped webhook configurations."""

import gc
import json
import subprocess

import pytest
import yaml

from dev.control_plane import SHOOTS
from dev.process import wait_for
from dev.webhook import COMMAND, Webhook
from tests.model.test_documents import AS_KUBECTL_READS, values
from tests.model.test_quantity import CANONICAL
from tests.support.objects import (
    EXAMPLES,
    HOLD,
    LARGE,
    RECORD,
    REFRESH,
    STATIC,
    XLARGE,
    ZONES,
    block,
    namespaced_profile,
    pool,
    profile,
    reserved,
    workers,
)
from tests.support.objects import real_shoot as shoot
from webhook.cluster.access import Access
from webhook.gardener.defaults import SHOOT_KUBELET
from webhook.inputs.garden import connect
from webhook.model.quantity import Quantity

CLIENTS = {"apply": ["apply"], "server-side": ["apply", "--server-side", "--force-conflicts"], "replace": ["replace"]}
GARDENER_SAYS = {
    "control-plane-ha": 'Unsupported value: "region"',
    "machine-architecture": "does not support CPU architecture",
    "machine-type-unknown": 'Unsupported value: "m6i.lrage"',
    "machine-type-unusable": "is unusable",
    "machine-type-zone": "is unavailable in at least one zone",
    "nodes-limit": "must not exceed the limit",
    "pool-maximum-zones": "greater than or equal to the number of zones",
    "pool-name": "Too long",
    "pool-size": "must not be less than minimum",
    "profile-unknown": "could not find referenced cloud profile",
    "region-unknown": "spec.region: Unsupported value",
    "reservation-capacity": "cannot be more than the Node's memory",
    "zone-duplicate": "Duplicate value",
    "zone-unknown": "zones[2]: Unsupported value",
}
"""The examples that its own checks refuse before ours run."""


@pytest.fixture(scope="module")
def plane(landscape_plane):
    return landscape_plane


@pytest.fixture(scope="module", autouse=True)
def webhook(plane):
    flags = "--feature-gates=KubeReservedDefaults=true", f"--kubeconfig={plane.kubeconfig}", *plane.certificates.flags
    with Webhook(plane.folder, *flags) as process:
        plane.register(process.ready().port, plane.certificates.ca)
        plane.wait_for_webhooks()
        yield process


def send(plane, manifest, *verb):
    return json.loads(plane.kubectl(*verb, "-f", "-", "-o", "json", stdin=manifest).stdout)


def ours(kubelet):
    """Without the copies of Gardener's defaults."""
    return {key: value for key, value in kubelet.items() if (key,) not in SHOOT_KUBELET}


def merged_status(plane):
    """What Gardener's controller gives a NamespacedCloudProfile that adds nothing."""
    return {"cloudProfileSpec": json.loads(plane.kubectl("get", "cloudprofile/example", "-o=json").stdout)["spec"]}


def offline(*args):
    return subprocess.run([*COMMAND, *map(str, args)], capture_output=True, text=True)


def wait_for_memory(plane, manifest, expected):
    def arrived():
        return reserved(json.loads(plane.request("POST", f"{SHOOTS}?dryRun=All", manifest)[1]))["memory"] == expected

    wait_for(arrived, "the profile to arrive by watch")


@pytest.mark.parametrize(
    "file", sorted({*EXAMPLES.glob("*/*.yaml")} - {*EXAMPLES.glob("running/*")}), ids=lambda file: file.stem
)
def test_check_and_the_server_agree(plane, run, file):
    flags = ["--gardener"] if plane.gardener else []
    [result] = run("check -o json", file, *flags, status=None).data["results"]
    status, body = plane.request("POST", f"{SHOOTS}?dryRun=All", yaml.safe_load(file.read_text()))
    answer, predicted = json.loads(body), result["object"]
    assert (status == 201) == result["allowed"] == (file.parent.name != "denied")
    if result["allowed"]:
        assert workers(answer) == workers(predicted)
        assert answer["metadata"]["annotations"][RECORD] == predicted["metadata"]["annotations"][RECORD]
    elif plane.gardener and file.stem in GARDENER_SAYS:
        assert (GARDENER_SAYS[file.stem] in answer["message"], "Required" in answer["message"]) == (True, False)
    else:
        causes = [(cause["field"], cause["message"]) for cause in answer["details"]["causes"]]
        assert (status, causes) == (422, [(each["field"], each["message"]) for each in result["findings"]])


def test_kubectl_prints_each_denial_and_warning(plane):
    bad = shoot(pool("a", ha="maybe"), pool("b", minimum=0, zones=ZONES), kubelet={"kubeReserved": STATIC})
    lines = plane.kubectl("create", "-f", "-", stdin=bad, check=False).stderr.splitlines()
    assert [line.rsplit(" ", 1)[1] for line in lines if line.startswith("* ")] == [
        "[ha-annotation]",
        "[ha-scale-to-zero]",
    ]
    assert any(line.startswith("Warning: ") and line.endswith("[reservation-low]") for line in lines)


def test_a_dry_run_gets_the_real_answer_and_the_audit_log_says_why(plane):
    manifest = shoot(name="dry")
    assert send(plane, manifest, "create", "--dry-run=server")["spec"] == send(plane, manifest, "create")["spec"]
    key = '"reservations.shoot-admission.gardener.cloud/injected":"pool \\"a\\": cpu=70m (formula)'
    wait_for(lambda: key in (plane.folder / "audit.log").read_text(), "the audit annotation")


@pytest.mark.parametrize("client", CLIENTS)
def test_the_life_of_a_shoot(plane, client):
    def manifest(*pools, burst=1, **more):
        reference = {"kind": "CloudProfile", "name": client}  # Without the kind, Gardener counts each PUT as a change.
        return shoot(*pools, name=client, cloudProfile=reference, kubelet={"registryBurst": burst}, **more)

    def update(*pools, **more):
        return send(plane, manifest(*pools, **more), *CLIENTS[client])

    send(plane, profile(name=client), "create")
    first = manifest(pool("a"), pool("b", "m6i.xlarge"))
    created = send(plane, first, *(["create"] if client == "replace" else CLIENTS[client]))
    assert ours(block(created)) == {"registryBurst": 1, "kubeReserved": LARGE}

    send(plane, profile({"*": {"memory": "1500Mi"}}, name=client), "replace")
    wait_for_memory(plane, shoot(cloudProfile={"name": client}), "1500Mi")
    again = send(plane, first, *CLIENTS[client])
    assert (again["spec"], again["metadata"]["generation"]) == (created["spec"], 1)
    if client != "replace":
        assert plane.kubectl("diff", *CLIENTS[client][1:], "-f", "-", stdin=first).stdout == ""

    stored = update(pool("b", "m6i.xlarge", maximum=9), pool("a"), burst=2)
    assert (ours(block(stored)), reserved(stored, "b")) == ({"registryBurst": 2, "kubeReserved": LARGE}, XLARGE)
    mine = {"kubeReserved": {"cpu": "1"}}
    assert reserved(update(pool("a", kubelet=mine), pool("b", "m6i.xlarge"))) == {**LARGE, "cpu": "1"}
    stored = update(pool("a", "m6i.xlarge", kubelet=mine), pool("b", "m6i.xlarge"))
    assert (reserved(stored), reserved(stored, "b")) == ({**XLARGE, "cpu": "1", "memory": "1500Mi"}, XLARGE)
    assert ours(block(update(pool("a", "m6i.xlarge"), pool("b", "m6i.xlarge")))) == {
        "registryBurst": 1,
        "kubeReserved": {**XLARGE, "memory": "1500Mi"},
    }

    done = plane.kubectl("annotate", "shoot", client, f"{REFRESH}=all", "-o", "json")
    assert reserved(json.loads(done.stdout), "b")["memory"] == "1500Mi"
    assert done.stderr.startswith('Warning: shoot-admission: pool "b": its nodes will be replaced')


@pytest.mark.parametrize("client", ["apply", "server-side"])
def test_a_manifest_can_pin_the_computed_value(plane, client):
    pinned, name = {"kubeReserved": {"cpu": "70m"}}, f"pin-{client}"
    for each in (pool(), pool(kubelet=pinned), pool(type="m6i.xlarge", kubelet=pinned)):
        stored = send(plane, shoot(each, name=name), *CLIENTS[client])
    assert reserved(stored) == {**XLARGE, "cpu": "70m"}


@pytest.mark.parametrize("client", CLIENTS)
def test_a_client_that_sends_the_stamps_value_is_told_from_gardener(plane, client):
    def manifest(memory, *more):
        level = memory and {"kubeReserved": {"memory": memory}}
        return shoot(pool(), *more, name=f"stamp-{client[:5]}", kubelet=level)

    assert reserved(send(plane, manifest("1Gi"), "create", "--dry-run=server")) is None
    assert reserved(send(plane, manifest(None), *(["create"] if client == "replace" else CLIENTS[client]))) == LARGE
    send(plane, manifest("2Gi"), *CLIENTS[client])
    stored = send(plane, manifest("1Gi", pool("b")), *CLIENTS[client])
    assert (reserved(stored), block(stored, "b")) == ({**LARGE, "memory": "1Gi"}, None)
    assert reserved(send(plane, manifest(None, pool("b"), pool("c")), *CLIENTS[client]), "c") == LARGE


def test_patches(plane):
    def patch(kind, body):
        return json.loads(
            plane.kubectl("patch", "shoot/patched", "--type", kind, "-p", json.dumps(body), "-o", "json").stdout
        )

    created = send(plane, shoot(name="patched"), "create")
    assert reserved(patch("merge", {"spec": {"provider": {"workers": [pool(maximum=9)]}}})) == LARGE
    assert (
        patch("merge", {"metadata": {"annotations": None}})["metadata"]["annotations"][RECORD]
        == created["metadata"]["annotations"][RECORD]
    )
    retype = {"op": "replace", "path": "/spec/provider/workers/0/machine/type", "value": "m6i.xlarge"}
    assert reserved(patch("json", [retype])) == XLARGE


def test_a_stored_violation_locks_nothing_and_labels_do_not_call_the_webhook(plane, webhook):
    stored = shoot(name="stranded", cloudProfile={"name": "shrinking"})
    send(plane, profile(name="shrinking"), "create")
    send(plane, stored, "create")
    send(plane, profile(name="shrinking", machineTypes=[{"name": "x", "cpu": 1, "gpu": 0, "memory": "2Gi"}]), "replace")
    fresh = shoot(cloudProfile={"name": "shrinking"})
    wait_for(lambda: plane.request("POST", f"{SHOOTS}?dryRun=All", fresh)[0] >= 400, "the profile to arrive")
    workers(stored)["a"]["maximum"] = 9
    assert reserved(send(plane, stored, "replace")) == LARGE

    calls = webhook.metric("shoot_admission_requests_total")
    plane.kubectl("label", "shoot/stranded", "a=b")
    plane.kubectl("delete", "shoot/stranded")
    assert webhook.metric("shoot_admission_requests_total") == calls


def test_a_namespaced_profile_counts_once_it_is_reconciled(plane):
    manifest = shoot(cloudProfile={"kind": "NamespacedCloudProfile", "name": "own"})
    send(plane, namespaced_profile({"g5.*": {"cpu": "1"}}), "create")
    refusal = plane.kubectl("create", "-f", "-", stdin=manifest, check=False).stderr
    assert ("does not contain any machine image" if plane.gardener else "not reconciled") in refusal
    status = json.dumps({"status": merged_status(plane)})
    plane.kubectl("patch", "namespacedcloudprofile/own", "--subresource=status", "--type=merge", "-p", status)
    workers(manifest)["a"]["machine"]["type"] = "g5.2xlarge"
    if plane.gardener:
        wait_for(lambda: plane.request("POST", f"{SHOOTS}?dryRun=All", manifest)[0] == 201, "Gardener's own cache")
    assert reserved(send(plane, manifest, "create", "--dry-run=server")) == {"cpu": "1", "memory": "5Gi", "pid": "20k"}

    (file := plane.folder / "namespaced.json").write_text(json.dumps(manifest))
    assert "cpu=1 (override), memory=5Gi (override)" in offline("check", file, "--kubeconfig", plane.kubeconfig).stdout


def test_a_bad_override_is_denied(plane):
    assert (
        "[profile-override]" in plane.kubectl("create", "-f", "-", stdin=profile("{", name="bad"), check=False).stderr
    )


def test_audit_pages_through_the_cluster_and_only_reads(plane):
    plane.add_project("garden-fleet")
    for index in range(260):
        document = shoot(name=f"s{index}", metadata={"namespace": "garden-fleet"})
        assert plane.request("POST", SHOOTS.replace("garden-demo", "garden-fleet"), document)[0] == 201
    plane.kubectl("create", "clusterrole", "auditor", "--verb=get,list", "--resource=shoots,cloudprofiles")
    plane.kubectl("create", "serviceaccount", "auditor")
    plane.kubectl(
        "create", "clusterrolebinding", "auditor", "--clusterrole=auditor", "--serviceaccount=garden-demo:auditor"
    )
    reader = plane.write_kubeconfig("auditor", {"token": plane.kubectl("create", "token", "auditor").stdout.strip()})
    (eks := plane.folder / "eks.yaml").write_text("reservation: {formula: eks}")

    done = offline("audit", "-n", "garden-fleet", "-o", "json", "--kubeconfig", reader, "--config", eks)
    summary = json.loads(done.stdout)["summary"]
    assert (done.returncode, done.stderr, summary["shoots"], summary["poolsByAdoption"]["stale"]) == (0, "", 260, 260)
    refused = offline("audit", "--kubeconfig", plane.write_kubeconfig("nobody", {"token": "wrong"}))
    assert (refused.returncode, refused.stderr.endswith("401 Unauthorized\n")) == (2, True)


def test_reading_ahead_keeps_the_order_and_leaves_nothing_behind(plane, monkeypatch, caplog):
    monkeypatch.setattr("webhook.inputs.garden._PAGE_SIZE", 2)
    plane.add_project("garden-paged")
    for name in "abcde":
        document = shoot(name=name, metadata={"namespace": "garden-paged"})
        assert plane.request("POST", SHOOTS.replace("garden-demo", "garden-paged"), document)[0] == 201
    with connect(Access(str(plane.kubeconfig))) as garden:
        found = [garden.shoot("garden-paged", each.metadata.name) for each in garden.shoots("garden-paged")]
        assert next(garden.shoots("garden-paged")).metadata.name == "a"
    gc.collect()
    assert ([each.metadata.name for each in found], caplog.messages) == (list("abcde"), [])


def test_audit_lays_profile_files_over_those_of_the_cluster(plane):
    here = {"namespace": "garden-preview"}
    plane.add_project(here["namespace"])
    send(plane, profile(name="edited"), "create")
    child = namespaced_profile(parent="edited")
    child["metadata"] |= here
    stored = send(plane, child, "create") | {"status": merged_status(plane)}
    send(plane, stored, "replace", "--subresource=status")
    for kind, name in (("CloudProfile", "example"), ("CloudProfile", "edited"), ("NamespacedCloudProfile", "own")):
        send(plane, shoot(name=name, metadata=here, cloudProfile={"kind": kind, "name": name}), "create")
    (edit := plane.folder / "edit.json").write_text(json.dumps(profile({"*": {"memory": "2Gi"}}, name="edited")))

    done = offline("audit", "-n", here["namespace"], "-o", "json", "--kubeconfig", plane.kubeconfig, "--profiles", edit)
    stale = {each["name"]: each["pools"][0]["adoption"] for each in json.loads(done.stdout)["results"]}
    assert (done.returncode, stale) == (0, {"edited": "stale", "example": "adopted", "own": "stale"})


def test_quantities_are_printed_as_the_api_server_prints_them(plane):
    written = [Quantity.parse(text).text for text in CANONICAL if not text.startswith("-2")]
    texts = [text for text in CANONICAL if not text.startswith("-2")]
    volumes = [{"name": f"v{index}", "emptyDir": {"sizeLimit": text}} for index, text in enumerate(texts + written)]
    pod = {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "p"},
        "spec": {"containers": [{"name": "c", "image": "i"}], "volumes": volumes},
    }
    stored = send(plane, pod, "create", "--dry-run=server")["spec"]["volumes"]
    echoed = {"5.", "1e0"}  # Go keeps these spellings as they are. It keeps the canonical ones too.
    expected = [text if text in echoed else canonical for text, canonical in zip(texts, written, strict=True)]
    assert [volume["emptyDir"]["sizeLimit"] for volume in stored] == expected + written


def test_yaml_is_read_as_kubectl_reads_it(plane):
    text = f"apiVersion: core.gardener.cloud/v1beta1\nkind: Shoot\nmetadata: {{name: x}}{AS_KUBECTL_READS}"
    read = send(plane, text, "create", "--dry-run=client", "--validate=false")
    assert [read | {"metadata": {"name": "x"}}] == values(text)


@pytest.mark.parametrize("client", ["apply", "server-side"])
def test_a_manifest_pins_an_owned_value_although_spec_stays(plane, client):
    name = f"pin-{client}"
    before = send(plane, shoot(name=name), *CLIENTS[client])
    pinning = shoot(pool(kubelet={"kubeReserved": {"memory": LARGE["memory"]}}), name=name)
    pinned = send(plane, pinning, *CLIENTS[client])
    assert pinned["spec"] == before["spec"]
    assert list(json.loads(pinned["metadata"]["annotations"][RECORD])["pools"]["a"]["owned"]) == ["cpu", "pid"]


def test_a_hold_that_cannot_be_read_gets_a_warning(plane):
    send(plane, shoot(name="odd-hold"), "create")
    assert "counts as a hold" in plane.kubectl("annotate", "shoot", "odd-hold", f"{HOLD}=yes").stderr
