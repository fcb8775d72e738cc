"""Which Shoots start, in what order, and why the others wait."""

import json
import re
import time
from datetime import timedelta

import pytest

from dev import gardenlet
from dev.control_plane import GARDENER, NAMESPACE, SHOOTS
from dev.process import wait_for
from tests.features.rollout.fleet import CONFINED, older, window
from tests.support.objects import HOLD, REFRESH, ROLLOUT, block, namespaced_profile, pool, profile, workers
from tests.support.viewer import Front


def test_who_may_start_and_in_what_order(fleet):
    fleet.store(
        [
            older("production", purpose="production", maintenance=window(-1)),
            older("small"),
            older("large", pool(type="r6i.4xlarge")),
            older("asleep", purpose="production", hibernation={"enabled": True}, maintenance=window(5)),
            older("closed", maintenance=window(5)),
            older("confined", purpose="testing", maintenance=window(-1) | CONFINED),
            older("later", maintenance=window(5) | CONFINED),
            older("held", annotations={"shoot-admission/hold": "true"}),
            older("sick"),
        ]
    )
    gardenlet.reconcile(fleet.plane, before := fleet.shoots()["sick"], healthy=False)
    before, preview = fleet.shoots(), fleet.rollout()
    assert fleet.shoots() == before
    ready = [name for name, each in preview.items() if each["state"] == "ready"]
    assert ready == ["asleep", "large", "small", "confined", "production"]
    for name, reason in {"closed": "maintenance window", "held": "hold", "sick": "not healthy"}.items():
        assert reason in preview[name]["reason"]
    assert [fleet.states("--ignore-windows")[each] for each in ("closed", "later")] == ["ready", "waiting"]
    assert fleet.states("--min-change=100%") == {"large": "ready"}
    assert fleet.states("--purpose=testing", "--apply") == {"confined": "started"}

    # Its generation alone does not show that a confined Shoot has been reconciled.
    confined = fleet.shoots()["confined"]
    confined["status"]["observedGeneration"] = confined["metadata"]["generation"]
    assert fleet.plane.request("PUT", f"{SHOOTS}/confined/status", confined)[0] == 200
    states = fleet.states("--max-shoots=1")
    assert (states["confined"], states["large"], states["asleep"]) == ("rolling", "waiting", "ready")
    gardenlet.reconcile(fleet.plane, fleet.shoots()["confined"], healthy=False)
    assert fleet.rollout(status=1)["confined"]["state"] == "failed"


def test_a_shoot_beyond_the_node_budget_goes_pool_by_pool(fleet):
    fleet.store([older("s", pool("a", maximum=6), pool("b", "r6i.4xlarge", maximum=6), pool("c", maximum=50))])
    for expected in ("b", "a"):
        assert fleet.rollout("--max-nodes=10", "--apply")["s"]["pools"] == [expected]
        fleet.reconcile()
    assert fleet.rollout("--max-nodes=10", "--apply")["s"]["causes"] == {"c": "max-nodes"}
    assert block(fleet.shoots()["s"], "c") is None


def test_a_pool_named_all_is_one_pool(fleet):
    fleet.store([older("s", pool("all", "r6i.4xlarge", maximum=6), pool("b", maximum=6))])
    assert fleet.rollout("--max-nodes=10", "--apply")["s"]["pools"] == ["all"]
    assert fleet.changed_pools(fleet.shoots()["s"]) == ["all"]


def test_one_pool_can_be_held_alone_and_a_hold_runs_out(fleet):
    pools = pool("db", annotations={HOLD: "2999-01-01"}), pool("web")
    fleet.store([older("part", *pools), older("past", annotations={HOLD: "2020-01-01"})])
    first = fleet.rollout("--apply")
    assert {name: (each["state"], each["pools"]) for name, each in first.items()} == {
        "part": ("started", ["web"]),
        "past": ("started", ["a"]),
    }
    held = 'pool "db": held by shoot-admission/hold through 2999-01-01'
    assert first["part"]["reason"].endswith(held)

    fleet.reconcile(healthy=False, skip=lambda name: name == "past")
    assert fleet.rollout(status=1)["part"]["state"] == "failed"  # The pool that rolled is not the held one.
    gardenlet.reconcile(fleet.plane, fleet.shoots()["part"])
    last = fleet.rollout("--apply")["part"]
    assert (last["state"], last["reason"], block(fleet.shoots()["part"], "db")) == ("waiting", held, None)


def test_a_shoot_that_had_failed_before_is_not_started_in_its_sleep(fleet):
    fleet.store([older("s", hibernation={"enabled": True})])
    gardenlet.reconcile(fleet.plane, fleet.shoots()["s"], state="Failed")
    assert fleet.states("--apply") == {"s": "waiting"}


def test_what_gardener_would_not_roll_is_not_started(fleet):
    for name, annotations in {
        "stopped": {"shoot.gardener.cloud/emergency-stop-reconciliations": "true"},
        "fine": {},
    }.items():
        seed = {
            "apiVersion": "core.gardener.cloud/v1beta1",
            "kind": "Seed",
            "metadata": {"name": name, "annotations": annotations},
        }
        fleet.plane.request("POST", f"{GARDENER}/seeds", seed)
    fleet.store(
        [
            older("ignored", annotations={"shoot.gardener.cloud/ignore": "True"}),
            older("not-ignored", annotations={"shoot.gardener.cloud/ignore": "false"}, seedName="fine"),
            older("hasty", annotations={"shoot.gardener.cloud/skip-readiness": ""}),
            older("stopped", seedName="stopped", hibernation={"enabled": True}),
            older("blocked"),
        ]
    )
    fleet.report("blocked", constraints=[{"type": "MaintenancePreconditionsSatisfied", "status": "False"}])
    assert {name: each["causes"].get("a") for name, each in fleet.rollout().items()} == {
        **dict.fromkeys(("ignored", "hasty", "stopped"), "not-reconciled"),
        "blocked": "unhealthy",
        "not-ignored": None,
    }


def test_a_manual_pool_waits_for_its_owner_without_a_slot(fleet):
    manual = pool("m", updateStrategy="ManualInPlaceUpdate")
    fleet.store([older("manual", manual), older("mixed", manual, pool()), older("other")])
    assert fleet.states("--apply", "--max-shoots=1") == {"manual": "started", "mixed": "started", "other": "waiting"}
    assert fleet.summary["inFlight"] == {"shoots": 1, "nodes": 3}
    fleet.reconcile()
    for name in ("manual", "mixed"):
        fleet.report(name, inPlaceUpdates={"pendingWorkerUpdates": {"manualInPlaceUpdate": ["m"]}})
    lines = fleet.rollout("--apply", "--max-shoots=1")
    assert (lines["other"]["state"], lines["mixed"]["causes"], fleet.summary["rolledPools"]) == (
        "started",
        {"m": "manual-update"},
        1,
    )


def test_seeds_go_last_and_one_at_a_time(fleet):
    fleet.plane.kubectl("create", "namespace", "garden")
    seeds = [
        older("x", purpose="production", metadata={"namespace": "garden"}),
        older("y", metadata={"namespace": "garden"}),
    ]
    fleet.store([*seeds, older("production", purpose="infrastructure"), older("held", annotations={HOLD: "true"})])
    for expected in ("production", "y", "x"):
        assert [name for name, state in fleet.states("--apply").items() if state == "started"] == [expected]
        assert "started" not in fleet.states("--apply").values()
        fleet.reconcile()
    fleet.plane.request("DELETE", f"{GARDENER}/namespaces/garden/shoots")


def test_a_purpose_starts_when_those_before_it_have_stayed_healthy(fleet):
    def production(soak="1h", *flags):
        return fleet.rollout("--apply", f"--soak={soak}", *flags)["production"]["reason"]

    asleep = older("asleep", purpose="production", hibernation={"enabled": True})
    others = older("held", annotations={HOLD: "true"}), older("sick"), older("too-large", pool(maximum=99))
    fleet.store([older("canary", maintenance=window(5)), older("production", purpose="production"), asleep, *others])
    gardenlet.reconcile(fleet.plane, fleet.shoots()["sick"], healthy=False)
    fleet.more = [*fleet.more, "--max-nodes=50"]
    for flags in ([], ["--purpose=production"], ["--ignore-windows"], []):
        assert production("1h", *flags) == f"{NAMESPACE}/canary (evaluation) comes first, and is not done"
    fleet.reconcile()
    assert "soaks until" in production()
    gardenlet.reconcile(fleet.plane, fleet.shoots()["canary"], healthy=False)
    assert "is not healthy" in production()
    assert "is not healthy" in production("1s")
    gardenlet.reconcile(fleet.plane, fleet.shoots()["canary"])
    assert "soaks until" in production()
    assert block(fleet.shoots()["asleep"]) is None
    wait_for(lambda: fleet.states("--apply", "--soak=1s")["production"] == "started", "the soak")
    assert sorted(fleet.summary["notWaitedFor"]) == [f"{NAMESPACE}/{each}" for each in ("held", "sick", "too-large")]


@pytest.mark.parametrize("by", ["a withdrawal", "its own profile", "a new Shoot", "the operator"])
def test_work_that_a_member_makes_keeps_nobody_waiting(fleet, tmp_path, by):
    def override(memory):
        own = namespaced_profile({"*": {"memory": memory}}, "mine") | {
            "status": {"cloudProfileSpec": profile()["spec"]}
        }
        stored = json.loads(fleet.plane.kubectl("apply", "-f", "-", "-o=json", stdin=own).stdout)
        assert (
            fleet.plane.request(
                "PUT",
                f"{GARDENER}/namespaces/{NAMESPACE}/namespacedcloudprofiles/mine/status",
                stored | {"status": own["status"]},
            )[0]
            == 200
        )

    own = {"cloudProfile": {"kind": "NamespacedCloudProfile", "name": "mine"}} if by == "its own profile" else {}
    if own:
        override("2Gi")
    fleet.store([older("canary", **own), older("production", purpose="production")])
    assert fleet.states("--apply", "--max-shoots=1")["canary"] == "started"
    fleet.reconcile()
    flags = []
    if by == "a withdrawal":
        fleet.patch("canary", {"metadata": {"annotations": {ROLLOUT: "withdraw=all@mine"}}})
    elif by == "its own profile":
        override("3Gi")
    elif by == "a new Shoot":
        time.sleep(1)  # A creation time has whole seconds.
        fleet.store([older("late")])
    else:
        (config := tmp_path / "config.yaml").write_text("reservation: {replaceGardenerDefault: true, formula: eks}")
        flags = [f"--config={config}"]
    fleet.reconcile()
    assert list(fleet.states("--max-shoots=1", *flags).items()) == (
        [("canary", "ready"), ("production", "waiting")]
        if flags
        else [("production", "ready"), ("late" if by == "a new Shoot" else "canary", "waiting")]
    )


def test_nor_does_a_member_who_takes_turns_with_two_pools(fleet):
    def started():
        lines = fleet.rollout("--apply", "--max-nodes=3")
        fleet.reconcile()
        return [name for name, each in lines.items() if each["state"] == "started"]

    fleet.store([older("canary", pool(), pool("b")), older("production", purpose="production")])
    assert [started(), started()] == [["canary"]] * 2
    fleet.patch("canary", {"metadata": {"annotations": {ROLLOUT: "withdraw=a@mine"}}})
    fleet.reconcile()
    assert [started(), started()] == [["production"], ["canary"]]


def test_a_pool_whose_hold_ends_keeps_its_purpose(fleet):
    held = pool("b", annotations={HOLD: "true"})
    fleet.store([older("canary", pool(), held), older("production", purpose="production")])
    fleet.rollout("--apply", "--max-shoots=1")
    pools = list(workers(fleet.shoots()["canary"]).values())
    fleet.patch("canary", {"spec": {"provider": {"workers": [pools[0], pool("b")]}}})
    fleet.reconcile()
    assert fleet.states("--max-shoots=1") == {"canary": "ready", "production": "waiting"}


def test_shoots_that_come_after_a_rollout_go_by_their_purposes(fleet):
    fleet.store([older("held", annotations={HOLD: "true"})])
    fleet.rollout("--apply", "--soak=1h")
    time.sleep(1)  # A creation time has whole seconds.
    fleet.store([older("canary"), older("production", purpose="production")])
    assert fleet.states("--apply", "--soak=1h") == {"canary": "started", "held": "waiting", "production": "waiting"}


def test_the_next_rollout_has_its_own_canaries(fleet):
    fleet.store([older("production", purpose="production")])
    fleet.rollout("--apply")
    time.sleep(1)  # A creation time has whole seconds.
    fleet.store([older("canary")])
    fleet.patch("canary", {"metadata": {"annotations": {REFRESH: "all"}}})
    fleet.reconcile()
    fleet.override({"m6i.large": {"memory": "2500Mi"}})
    states = fleet.states("--apply", "--soak=1s")
    fleet.override({})
    assert states == {"canary": "started", "production": "waiting"}


@pytest.mark.parametrize(
    ("meanwhile", "expected"),
    [("nothing", "started"), ("a pause", "waiting"), ("other flags", "waiting"), ("a halt", "waiting")],
)
def test_two_days_without_a_start_end_a_stage_only_if_it_had_its_chance(fleet, meanwhile, expected):
    def production(*flags):
        return fleet.states("--apply", "--soak=1h", *flags)["production"]

    broken = [older("broken")] if meanwhile == "a halt" else []
    fleet.store([*broken, older("moving", maintenance=window(5)), older("production", purpose="production")])
    assert production() == "waiting"
    fleet.idle_for(3, paused=timedelta(hours=2 * (meanwhile == "a pause")))
    if broken:
        fleet.reconcile(state="Failed")
        fleet.rollout("--apply", "--soak=1h", status=1)
        fleet.run("rollout", f"--undo={NAMESPACE}/broken", "--apply")
    assert production(*["--min-change=0"] * (meanwhile == "other flags")) == expected


def test_a_shoot_that_is_ignored_after_its_start_holds_up_nobody(fleet):
    def ignore(value):
        fleet.patch("canary", {"metadata": {"annotations": {"shoot.gardener.cloud/ignore": value}}})

    fleet.store([older("canary"), older("production", purpose="production")])
    assert fleet.states("--apply", "--max-shoots=1")["canary"] == "started"
    ignore("true")
    lines = fleet.rollout("--apply", "--max-shoots=1", "--soak=1h")
    assert (lines["canary"]["causes"], lines["production"]["state"]) == ({"a": "not-reconciled"}, "started")
    assert fleet.summary["notWaitedFor"] == [f"{NAMESPACE}/canary"]
    ignore(None)
    assert (fleet.states("--apply")["canary"], fleet.summary["inFlight"]["shoots"]) == ("rolling", 2)


def test_a_profile_that_does_not_arrive_opens_no_stage(fleet):
    fleet.store([older("canary"), older("production", purpose="production")])
    with Front(fleet.plane, None) as front:
        front.after = lambda method, path: "cloudprofiles" not in path
        fleet.run("rollout", "--apply", "--soak=1h", f"--kubeconfig={front.kubeconfig}", status=2)
    assert [block(each) for each in fleet.shoots().values()] == [None, None]


def test_a_profile_that_cannot_be_read_costs_only_its_own_shoots(fleet):
    broken = namespaced_profile(machineTypes=[{"name": "x", "cpu": "many", "memory": "1Gi"}])
    fleet.plane.kubectl("apply", "-f", "-", stdin=broken)
    own = {"cloudProfile": {"kind": "NamespacedCloudProfile", "name": "own"}}
    fleet.store([older("a", **own), older("b", **own), older("c")])
    lines = fleet.rollout("--apply")
    assert [(each["state"], each["causes"]) for each in lines.values()] == [
        ("started", {}),
        *[("waiting", {"a": "profile"})] * 2,
    ]
    assert "many" in lines["b"]["reason"]
    assert json.loads(fleet.run("audit", "-o", "json", status=2).stdout)["summary"]["shoots"] == 3


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({}, "replaceGardenerDefault"),
        ({"selector": "tier=canary"}, "selector"),
        ({"featureGates": {"KubeReservedDefaults": False}}, "gate"),
        ({"reservation": {"replaceGardenerDefault": True, "mode": "Off"}}, "mode"),
        ({"reservation": {"replaceGardenerDefault": True}, "migration": {"notBefore": "2999-01-01"}}, "not-before"),
    ],
)
def test_each_pool_that_is_left_has_a_cause(fleet, tmp_path, config, cause):
    fleet.store([older("s", pool(), pool("b")), older("asleep", hibernation={"enabled": True})])
    fleet.more = ["--accept-risk=unknown"]
    (file := tmp_path / "config.json").write_text(json.dumps(config))
    text = fleet.run("rollout", "--apply", f"--config={file}").stdout
    assert (bool(re.search(rf"(?m)^3 +{cause} +\w", text)), "Nothing is left" in text) == (True, False)
    assert block(fleet.shoots()["s"]) is None


def test_one_projects_slow_shoots_do_not_use_up_a_pass(fleet, monkeypatch):
    monkeypatch.setattr("webhook.features.rollout.allowance._SECONDS", 0)
    fleet.plane.kubectl("create", "namespace", "garden-other")
    fleet.store([*(older(f"s{index}") for index in range(5)), older("z", metadata={"namespace": "garden-other"})])
    fleet.more = []
    assert [each["causes"]["a"] for each in fleet.rollout().values()] == [
        *["unknown"] * 3,
        *["slow-project"] * 2,
        "unknown",
    ]
    fleet.plane.request("DELETE", f"{GARDENER}/namespaces/garden-other/shoots")
