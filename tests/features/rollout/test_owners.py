"""What a rollout means for a Shoot's owner: their pods, their window, their Events, and the way back.

With the chart's account, and on Gardener itself where that is there.
"""

import json
import re

import pytest

from dev import gardenlet
from dev.control_plane import NAMESPACE
from dev.generate import render_chart
from tests.features.rollout.fleet import serving, window
from tests.support.objects import HOLD, REFRESH, block, pool, real_shoot
from tests.support.viewer import Front
from tests.support.workloads import POOL, node, pod

CONFIG = "{featureGates: {KubeReservedDefaults: true}, migration: {contact: 'https://example.com/migration'}}"


@pytest.fixture(scope="module")
def served(landscape_plane, inside, programs):
    programs("helm")
    plane = landscape_plane
    with serving(plane, CONFIG, "--lease-namespace=shoot-admission") as fleet, Front(plane, inside) as front:
        fleet.chart = render_chart("--set=rollout.enabled=true,rollout.apply=true", "-s", "templates/rollout.yaml")
        plane.kubectl("apply", "-n", "shoot-admission", "-f", "-", stdin=fleet.chart)
        token = plane.kubectl("create", "token", "-n", "shoot-admission", "shoot-admission-rollout").stdout.strip()
        fleet.usual, fleet.front = (*fleet.usual, f"--kubeconfig={front.kubeconfig_of('rollout', token)}"), front
        yield fleet


@pytest.fixture
def fleet(served, request):
    """Gardener deletes no Shoot without a Seed, so each test has a label of its own."""
    label = re.sub(r"[\W_]", "", request.node.name)[-40:]
    served.more = [*served.usual, f"--selector=test={label}", "--max-shoots=99"]

    def add(name, *pools, maintenance=(), **more):
        opened = window(-1) | dict(maintenance)
        served.store([real_shoot(*pools, name=name, metadata={"labels": {"test": label}}, maintenance=opened, **more)])

    served.add = add
    return served


def events(fleet, name):
    path = f"/api/v1/namespaces/{NAMESPACE}/events?fieldSelector=involvedObject.name={name}"
    return {each["reason"]: each for each in json.loads(fleet.plane.request("GET", path)[1])["items"]}


def test_it_strands_no_pod(fleet, inside):
    def on(host, name, memory):
        return pod(name, host, memory, namespace=NAMESPACE, nodeSelector={POOL: host})

    pools = [pool(name, "m6i.4xlarge", maximum=1 + (name != "full")) for name in ("db", "full", "web")]
    tenants = on("db", "db-0", "54Gi"), on("full", "x", "28Gi"), on("full", "y", "28Gi"), on("web", "z", "1Gi")
    inside.run(*(node(each["name"], each["name"]) for each in pools), *tenants)
    fleet.add("seen", *pools)
    fleet.add("unseen")
    fleet.add("asleep", hibernation={"enabled": True})
    fleet.front.advertise("seen")

    preview = fleet.rollout()
    assert preview["seen"]["risks"] == {
        "db": ["pod-too-large"],
        "full": ["beyond-maximum", "single-node", "fixed-size"],
        "web": [],
    }
    assert f"{NAMESPACE}/db-0" in preview["seen"]["reason"]
    lines = fleet.rollout("--apply")
    assert {name: (each["state"], each["causes"]) for name, each in lines.items()} == {
        "seen": ("started", {"db": "pod-too-large", "full": "beyond-maximum"}),
        "unseen": ("waiting", {"a": "unknown"}),
        "asleep": ("waiting", {"a": "hibernated"}),
    }
    assert fleet.changed_pools(fleet.shoots()["seen"]) == ["web"]
    fleet.reconcile()
    accepted = fleet.rollout("--apply", "--accept-risk=unknown,hibernated", "--accept-risk=beyond-maximum")
    assert {name: each["pools"] for name, each in accepted.items()} == {
        "seen": ["full"],
        "unseen": ["a"],
        "asleep": ["a"],
    }
    fleet.reconcile()
    assert set(fleet.states("--apply", "--withdraw").values()) == {"started"}  # That gives them memory.
    fleet.reconcile()


def test_a_confined_shoot_is_reconciled_at_once_in_its_window(fleet):
    def rolled():
        results = json.loads(fleet.run("audit", "-o", "json").stdout)["results"]
        return [
            (each["pools"][0]["adoption"], each["pools"][0]["rolled"]) for each in results if each["name"] == "confined"
        ]

    fleet.add("confined", maintenance={"confineSpecUpdateRollout": True})
    fleet.report("confined", lastOperation={"lastUpdateTime": "2026-01-01T00:00:00Z"})  # Gardener keeps whole seconds.
    assert fleet.states("--apply", "--accept-risk=unknown") == {"confined": "started"}
    assert not gardenlet.is_reconciled(fleet.shoots()["confined"])
    gardenlet.reconcile(fleet.plane, fleet.shoots()["confined"], state="Processing")  # EveryNodeReady is true.
    assert (fleet.states("--apply"), rolled()) == ({"confined": "rolling"}, [("adopted", False)])
    gardenlet.reconcile(fleet.plane, fleet.shoots()["confined"])
    assert (fleet.states("--apply"), rolled()) == ({}, [("adopted", True)])
    told = events(fleet, "confined")
    assert (set(told), told["RolloutStarted"]["involvedObject"]["kind"]) == (
        {"RolloutStarted", "RolloutFinished"},
        "Shoot",
    )
    assert "1.8Gi" in told["RolloutStarted"]["message"]
    assert told["RolloutStarted"]["message"].endswith("https://example.com/migration")


def test_a_failed_shoot_is_undone(fleet):
    fleet.add("broken", pool(), pool("b", annotations={HOLD: "true"}))
    before, undo = fleet.shoots()["broken"], f"--undo={NAMESPACE}/broken"
    assert "no pool whose values" in fleet.run("rollout", undo, "--apply", status=1).stdout
    fleet.rollout("--apply", "--accept-risk=unknown")
    fleet.reconcile(state="Failed")
    assert f"rollout --undo {NAMESPACE}/broken --apply" in fleet.run("rollout", "--apply", status=1).stdout

    fleet.patch("broken", {"metadata": {"annotations": {HOLD: "true"}}})
    assert "lift that first" in fleet.run("rollout", undo, "--apply", status=1).stdout
    fleet.patch("broken", {"metadata": {"annotations": {HOLD: None}}, "spec": {"maintenance": window(5)}})
    assert "preview" in fleet.run("rollout", undo).stdout
    assert block(fleet.shoots()["broken"]) is not None
    for _ in range(2):
        assert "gardener.cloud/operation=retry" in fleet.run("rollout", undo, "--apply", "--max-shoots=0").stdout
    assert fleet.shoots()["broken"]["spec"]["provider"] == before["spec"]["provider"]
    assert (fleet.rollout("--apply")["broken"]["causes"], fleet.summary["failures"]) == ({"a": "hold", "b": "hold"}, [])
    told = events(fleet, "broken")
    assert (set(told), told["RolloutFailed"]["type"]) == (
        {"RolloutStarted", "RolloutFailed", "RolloutUndone"},
        "Warning",
    )
    fleet.patch("broken", {"metadata": {"annotations": {REFRESH: "a"}}})
    assert block(fleet.shoots()["broken"]) is not None


@pytest.mark.parametrize(
    ("resource", "status", "says"),
    [("events", 0, "owners get no Events"), ("shoots", 1, "rights"), ("leases", 1, "cannot get resource")],
)
def test_a_right_that_it_lacks(fleet, resource, status, says):
    fleet.add(name := f"no-{resource}")
    less = (
        fleet.chart.replace(", patch", "") if resource == "shoots" else fleet.chart.replace(f"[{resource}]", "[none]")
    )
    for chart in (less, fleet.chart):
        fleet.plane.kubectl("apply", "-n", "shoot-admission", "-f", "-", stdin=chart)
        if chart is less:
            assert says in fleet.run("rollout", "--apply", "--accept-risk=unknown", status=status).output
    assert bool(block(fleet.shoots()[name])) == (status == 0)
