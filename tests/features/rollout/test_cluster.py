"""A fleet goes onto the webhook's values and off them again, through a real API server."""

import json
import random
import re
import signal
import subprocess
import time
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
import yaml

from dev import gardenlet
from dev.control_plane import GARDENER, NAMESPACE, SHOOTS
from dev.generate import render_chart
from dev.process import LOOPBACK, Process, fetch, free_port, wait_for
from dev.webhook import COMMAND
from tests.features.rollout.fleet import LEASE, serving, window
from tests.support.objects import (
    HOLD,
    RECORD,
    REFRESH,
    ROLLOUT,
    STATIC,
    block,
    namespaced_profile,
    pool,
    profile,
    shoot,
    workers,
)
from tests.support.viewer import Front

CONFIG = """
featureGates: {KubeReservedDefaults: true}
reservation: {replaceGardenerDefault: true}
scopes:
- {match: {selector: deployed-mode=Recreate}, reservation: {mode: Recreate}}
- {match: {selector: floor}, rules: {reservation-low: deny}}
"""
MAX_SHOOTS, MAX_NODES = 60, 420
RELEASED, CONFINED = "shoot-admission/released", {"confineSpecUpdateRollout": True}


@pytest.fixture(scope="module")
def served(plane):
    with serving(plane, CONFIG, "--accept-risk=unknown,hibernated") as fleet:
        yield fleet


@pytest.fixture
def fleet(served):
    return served.emptied()


def older(name, *pools, **spec):
    return shoot(*pools, name=name, kubelet={"kubeReserved": STATIC}, **spec)


def varied(index):
    rng = random.Random(index)
    types = rng.choices(["m6i.large", "m6i.xlarge", "r6i.4xlarge"], k=rng.randint(1, 3))
    pools = [pool(name, each, maximum=rng.randint(1, 9)) for name, each in zip("abc", types, strict=False)]
    if index % 10 == 0:
        pools.append(pool("own", kubelet={"kubeReserved": {"cpu": "1", "memory": "3Gi", "pid": "9k"}}))
    spec = rng.choice([{}, {}, {"hibernation": {"enabled": True}}, {"maintenance": CONFINED}])
    return older(f"s{index}", *pools, purpose=rng.choice(["evaluation", "testing", "production"]), **spec)


class Member:
    """Edits, copies, replays and removes our annotations. It asks for nothing new, as an owner may."""

    def __init__(self, fleet):
        self.fleet, self.rng, self.seen = fleet, random.Random(2), {}

    def meddle(self, *targets, verb="refresh"):
        shoots, rng = self.fleet.shoots(), self.rng
        for name, each in shoots.items():
            ours = {key: value for key, value in each["metadata"].get("annotations", {}).items() if key != HOLD}
            self.seen.setdefault(name, []).append(ours)
        started = [name for name, each in shoots.items() if self.fleet.changed_pools(each)]
        for name in [*targets, *rng.sample(started, min(len(started), 4)), *rng.sample(list(shoots), 4)]:
            others = self.seen[rng.choice(list(shoots))][-1]
            token = f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}.{rng.choice(['hibernated', '0'])}.{rng.random():.0e}"
            pools = ",".join(self.fleet.changed_pools(shoots[name])) or "none"
            annotations = rng.choice(
                [
                    dict.fromkeys((RECORD, ROLLOUT, REFRESH, RELEASED)),
                    rng.choice(self.seen[name]),
                    {RECORD: others.get(RECORD), RELEASED: "1", REFRESH: "none@1"},
                    {ROLLOUT: f"{verb}={pools}@{others.get(ROLLOUT, '').partition('@')[2]}"},
                    {ROLLOUT: f"{verb}={pools}@{token}"},
                    {ROLLOUT: f"{rng.choice(['refresh', 'withdraw', 'undo'])}=none@{token}", RECORD: "{"},
                ]
            )
            self.fleet.patch(name, {"metadata": {"annotations": annotations}})


def assert_budgets_hold(fleet, but=None):
    awake = [each for name, each in fleet.shoots().items() if "hibernation" not in each["spec"] and name != but]
    flying = [[workers(each)[name]["maximum"] for name in fleet.changed_pools(each)] for each in awake]
    assert sum(map(bool, flying)) <= MAX_SHOOTS
    assert sum(map(sum, flying)) <= MAX_NODES
    return {"shoots": sum(map(bool, flying)), "nodes": sum(map(sum, flying))}


def test_300_shoots_go_in_and_out(fleet):
    manifests = [varied(index) for index in range(300)]
    fleet.store(manifests)
    budgets, rng = ["--apply", f"--max-shoots={MAX_SHOOTS}", f"--max-nodes={MAX_NODES}"], random.Random(1)
    ours = {(each["metadata"]["name"], name) for each in manifests for name in workers(each) if name != "own"}
    member = Member(fleet)

    def until_done(*args):
        for _ in range(30):
            member.meddle(verb="withdraw" if args else "refresh")
            if not fleet.rollout(*budgets, *args):
                return
            assert fleet.summary["inFlight"] == assert_budgets_hold(fleet)
            fleet.reconcile(skip=lambda _: rng.random() < 0.15)
        pytest.fail("the rollout does not end")

    # A kill in the middle of a pass, while a tenant edits Shoots.
    with Process(
        [*COMMAND, "rollout", *fleet.flags, *fleet.more, *budgets], fleet.plane.folder / "killed.log"
    ) as killed:
        labelling = subprocess.Popen(
            [
                fleet.plane.kubectl_path,
                fleet.flags[0],
                f"--cache-dir={fleet.plane.folder}",
                "label",
                "shoot",
                "--all",
                "a=b",
            ],
            stdout=subprocess.DEVNULL,
        )
        wait_for(lambda: fleet.plane.request("GET", SHOOTS)[1].count(ROLLOUT.encode()) > 20, "writes")
        killed.popen.kill()
        assert labelling.wait() == 0
    fleet.free_the_lease()

    # The API server dies after an awake Shoot is written, and before it answers.
    def dies(method, path):
        name = path.partition("?")[0].rpartition("/")[2]
        if is_the_one := method == "PATCH" and "dryRun" not in path and "hibernation" not in stored[name]["spec"]:
            fleet.plane.api_server.stop()
        return not is_the_one

    stored = fleet.shoots()
    with Front(fleet.plane, None) as front:
        front.after = dies
        assert (
            "may have gone through"
            in fleet.run("rollout", *budgets, f"--kubeconfig={front.kubeconfig}", status=2).stdout
        )
    fleet.plane.start_api_server()
    fleet.free_the_lease()
    [unanswered] = [
        name
        for name, each in fleet.shoots().items()
        if fleet.changed_pools(each) and "hibernation" not in each["spec"] and not fleet.changed_pools(stored[name])
    ]
    wait_for(lambda: fleet.plane.request("PUT", f"{SHOOTS}/s1?dryRun=All", stored["s1"])[0] in (200, 409), "Shoots")
    member.meddle(unanswered)
    first = fleet.rollout(*budgets)
    assert (first[unanswered]["state"], fleet.summary["inFlight"]) == ("rolling", assert_budgets_hold(fleet))

    # A failure halts it, also once a whole manifest has dropped the annotation, until a hold excuses it.
    victim = unanswered
    fleet.reconcile(skip=lambda name: name != victim, state="Failed")
    whole = manifests[int(victim[1:])]
    fleet.plane.kubectl(
        "replace", "-f", "-", stdin=whole | {"metadata": whole["metadata"] | {"labels": {"seen": "true"}}}
    )
    fleet.reconcile(skip=lambda name: name == victim)
    member.meddle(*[victim] * 5)
    halted = fleet.rollout(*budgets, status=1)
    assert Counter(each["state"] for each in halted.values()).keys() == {"failed", "waiting"}
    assert halted[victim]["state"] == "failed"
    fleet.plane.kubectl("annotate", "shoot", victim, "shoot-admission/hold=true")
    assert "started" in fleet.states(*budgets).values()
    fleet.plane.kubectl("annotate", "shoot", victim, "shoot-admission/hold-")

    # It is undone, and so no failure any more. Its owner then takes the values after all.
    rolled = halted[victim]["pools"]
    fleet.run("rollout", f"--undo={NAMESPACE}/{victim}", "--apply")
    assert [block(fleet.shoots()[victim], name) for name in rolled] == [None] * len(rolled)
    assert set(fleet.rollout(*budgets)[victim]["causes"].values()) <= {"hold", "busy", "unhealthy"}
    assert_budgets_hold(fleet, but=victim)
    fleet.reconcile()
    fleet.patch(victim, {"metadata": {"annotations": {REFRESH: "all"}}})
    fleet.reconcile()

    until_done()
    assert fleet.replacements == dict.fromkeys(ours, 1) | {(victim, name): 3 for name in rolled}
    assert json.loads(fleet.run("audit", "-o", "json").stdout)["summary"]["missingMemoryBytes"] == 0
    fleet.run("audit", "--fail-on=owned", status=1)

    fleet.replacements.clear()
    until_done("--withdraw")
    assert fleet.replacements == dict.fromkeys(ours, 1)
    fleet.run("audit", "--fail-on=owned")
    assert {name: each["spec"] for name, each in fleet.shoots().items()} == {
        each["metadata"]["name"]: each["spec"] for each in manifests
    }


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


def test_it_writes_nothing_where_the_webhook_would_differ_from_the_preview(fleet, tmp_path):
    fleet.store([older("s")])
    (other := tmp_path / "other.yaml").write_text("reservation: {formula: aks, replaceGardenerDefault: true}")
    before = fleet.shoots()
    assert "use the deployed configuration" in fleet.rollout("--apply", f"--config={other}", status=1)["s"]["reason"]
    fleet.plane.kubectl("label", "shoot/s", "seen-")
    assert "did not take the request" in fleet.rollout("--apply", status=1)["s"]["reason"]
    assert fleet.shoots()["s"]["spec"] == before["s"]["spec"]


def test_the_deployed_configuration_and_a_stored_shoot(fleet):
    fleet.store([older("s")])
    fleet.plane.kubectl("create", "configmap", "deployed", f"--from-file=config.yaml={fleet.config}")
    flags = [fleet.flags[0], f"--config-map={NAMESPACE}/deployed"]

    def run(*args):
        return subprocess.run([*COMMAND, *args, *flags], check=True, capture_output=True, text=True)

    audit = json.loads(run("audit", "-o", "json").stdout)
    assert (audit["configuration"], audit["summary"]["missingMemoryBytes"] > 0) == (
        f"ConfigMap {NAMESPACE}/deployed",
        True,
    )
    explained = run("explain", f"{NAMESPACE}/s")
    assert f"configuration: ConfigMap {NAMESPACE}/deployed" in explained.stdout
    assert "memory    1Gi" in explained.stdout


def test_the_charts_rollout_runs_with_its_own_account(fleet, programs):
    programs("helm")
    fleet.store([older("s")])
    rendered = render_chart(
        "--set=rollout.enabled=true,rollout.apply=true,rollout.every=1s", "-s", "templates/rollout.yaml"
    )
    fleet.plane.kubectl("apply", "-n", "shoot-admission", "-f", "-", stdin=rendered)
    token = fleet.plane.kubectl("create", "token", "-n", "shoot-admission", "shoot-admission-rollout").stdout.strip()
    [*_, deployment] = yaml.safe_load_all(rendered)
    port, kubeconfig = free_port(), fleet.plane.write_kubeconfig("rollout", {"token": token})
    local = [*fleet.more, fleet.flags[1], f"--kubeconfig={kubeconfig}", f"--host={LOOPBACK}", f"--metrics-port={port}"]
    command = [*COMMAND, *deployment["spec"]["template"]["spec"]["containers"][0]["args"], *local]
    with Process(command, fleet.plane.folder / "rollout.log") as running:

        def until(*lines):
            for line in lines:
                running.wait_until(lambda line=line: line.encode() in fetch(port, "GET", "/metrics")[1], line)

        until('rollout_shoots{state="rolling"} 1.0', 'fleet_pools{adoption="adopted"} 1.0', "rolled_pools 0.0")
        fleet.reconcile(healthy=False)
        until("rollout_halted 1.0", "rolled_pools 1.0")
        assert f"shoot-admission rollout --undo {NAMESPACE}/s --apply" in running.log.read_text()
        fleet.run("rollout", f"--undo={NAMESPACE}/s", "--apply")  # While that run keeps the Lease.
        until("rollout_halted 0.0", 'rollout_pools_left{cause="hold"} 1.0')
        assert "error" not in running.log.read_text()
        assert "another rollout is running" in fleet.run("rollout", "--apply", status=2).stderr
        running.popen.terminate()
        assert running.popen.wait(20) == 0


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


def test_the_lease_is_beside_the_deployed_configuration(fleet):
    fleet.plane.kubectl("create", "-n", "default", "configmap", "deployed", f"--from-file=config.yaml={fleet.config}")
    subprocess.run([*COMMAND, "rollout", "--apply", fleet.flags[0], "--config-map=default/deployed"], check=True)
    fleet.plane.kubectl("get", "-n", "default", LEASE[-1])

    fleet.plane.kubectl("create", "serviceaccount", "member")
    token = fleet.plane.kubectl("create", "token", "member").stdout.strip()
    refused = fleet.run(
        "rollout", "--apply", f"--kubeconfig={fleet.plane.write_kubeconfig('m', {'token': token})}", status=2
    )
    assert "give --config-map or --lease-namespace" in refused.stderr


@pytest.mark.parametrize("fault", [{"state": "Failed"}, {"healthy": False}, {"state": "Error"}])
def test_a_failure_stands_until_the_shoot_is_awake_and_healthy(fleet, fault):
    def hibernate(enabled):
        patch = json.dumps({"spec": {"hibernation": {"enabled": enabled}}})
        fleet.plane.kubectl("patch", "shoot/canary", "--type=merge", "-p", patch)

    def is_halted(*args):
        return {name: each["state"] for name, each in fleet.rollout(*args, status=1).items()} == halted

    halted = {"canary": "failed", "production": "waiting"}
    fleet.store([older("canary"), older("production", purpose="production")])
    assert fleet.states("--apply", "--max-shoots=1")["canary"] == "started"
    fleet.reconcile(**fault)
    if fault.get("state") == "Error":
        assert fleet.states("--apply", "--max-shoots=1") == {"canary": "rolling", "production": "waiting"}
    else:
        assert is_halted("--apply")
    hibernate(True)
    fleet.reconcile()
    assert fleet.rollout("--apply", "-n", "elsewhere") == {}
    assert (is_halted("--apply"), is_halted()) == (True, True)
    hibernate(False)
    assert is_halted("--apply")
    fleet.reconcile()
    assert fleet.states("--apply") == {"production": "started"}
    hibernate(True)
    fleet.reconcile()
    assert fleet.states("--apply") == {}


def test_a_withdrawal_is_refused_where_the_mode_would_undo_it(fleet, tmp_path):
    fleet.store([older("auto"), older("other")])
    fleet.rollout("--apply")
    fleet.reconcile()
    fleet.plane.kubectl("label", "shoot/auto", "mode=auto")
    config = tmp_path / "config.yaml"
    for mode in ("Auto", "Recreate"):
        config.write_text(f"reservation: {{mode: {mode}}}")
        assert (
            "to Withdraw first" in fleet.run("rollout", "--withdraw", "--apply", f"--config={config}", status=2).stderr
        )
    config.write_text("scopes: [{match: {selector: mode=auto}, reservation: {mode: Auto}}]")
    assert fleet.states("--withdraw", "--apply", f"--config={config}") == {"auto": "waiting", "other": "started"}


def test_a_signal_during_a_pass_ends_it_quietly(fleet):
    """There is more than a page, so the next one is being read."""

    def holder():
        return fleet.plane.kubectl("get", *LEASE, "-o=jsonpath={.spec.holderIdentity}", check=False).stdout

    for index in range(260):
        assert fleet.plane.request("POST", SHOOTS, older(f"s{index}"))[0] == 201
    for attempt, stop in enumerate([signal.SIGTERM, signal.SIGTERM, signal.SIGINT]):
        log = fleet.plane.folder / f"stopped-{attempt}.log"
        command = ["sh", "-c", 'exec "$@" >/dev/null', "rollout", *COMMAND, "rollout", "--apply", "--every=1s"]
        with Process([*command, *fleet.flags, *fleet.more], log) as running:
            wait_for(holder, "the Lease")
            running.popen.send_signal(stop)
            assert (running.popen.wait(20), log.read_text(), holder()) == (0, "", "")


def test_a_shoot_that_had_failed_before_is_not_started_in_its_sleep(fleet):
    fleet.store([older("s", hibernation={"enabled": True})])
    gardenlet.reconcile(fleet.plane, fleet.shoots()["s"], state="Failed")
    assert fleet.states("--apply") == {"s": "waiting"}


def test_nor_does_it_withdraw_where_only_the_webhook_knows_that_mode(fleet, tmp_path):
    fleet.store([older("s")])
    fleet.rollout("--apply")
    fleet.reconcile()
    fleet.plane.kubectl("label", "shoot/s", "deployed-mode=Recreate")
    (stale := tmp_path / "config.yaml").write_text("reservation: {mode: Withdraw}")
    line = fleet.rollout("--withdraw", "--apply", f"--config={stale}", status=1)["s"]
    assert (line["state"], "mode Recreate would take" in line["reason"]) == ("waiting", True)


def test_only_an_operator_withdraws_to_below_a_floor_that_denies(fleet):
    fleet.store([older("s", pool("large"), pool("small", "t3.small"))])
    fleet.plane.kubectl("label", "shoot/s", "floor=1")
    fleet.rollout("--apply")
    fleet.reconcile()
    fleet.plane.kubectl("create", "serviceaccount", "helper")
    fleet.plane.kubectl(
        "create", "clusterrolebinding", "h", "--clusterrole=cluster-admin", f"--serviceaccount={NAMESPACE}:helper"
    )
    kubeconfig = fleet.plane.write_kubeconfig(
        "helper", {"token": fleet.plane.kubectl("create", "token", "helper").stdout.strip()}
    )
    line = fleet.rollout("--withdraw", "--apply", f"--kubeconfig={kubeconfig}")["s"]
    assert (line["state"], line["pools"]) == ("started", ["small"])
    assert 'pool "large": it would have less memory reserved than reservation-low allows' in line["reason"]
    fleet.reconcile()
    assert fleet.rollout("--withdraw", "--apply")["s"]["pools"] == ["large"]
    assert block(fleet.shoots()["s"], "large") is None


def test_a_pool_named_all_is_one_pool(fleet):
    fleet.store([older("s", pool("all", "r6i.4xlarge", maximum=6), pool("b", maximum=6))])
    assert fleet.rollout("--max-nodes=10", "--apply")["s"]["pools"] == ["all"]
    assert fleet.changed_pools(fleet.shoots()["s"]) == ["all"]


def test_the_first_pass_takes_over_what_the_last_release_has_in_flight(fleet):
    """Its whole state is such an annotation. Once a pass has been there, one counts for nothing."""

    def start(name, ago=timedelta()):
        value = f"refresh=a@{datetime.now(UTC) - ago:%Y%m%dT%H%M%SZ}.5f1c9e2a.41"
        fleet.patch(name, {"metadata": {"annotations": {ROLLOUT: value}}})

    fleet.store([older(name) for name in ("broken", "done", "long-ago", "forged", "rolling")])
    start("broken"), start("done"), start("long-ago", timedelta(days=8))
    fleet.reconcile(skip=lambda name: name == "done", state="Failed")
    fleet.reconcile()
    start("rolling")
    expected = {"broken": "failed", "rolling": "rolling", "forged": "waiting"}
    for flags in ([], ["--apply"]):
        assert {name: each["state"] for name, each in fleet.rollout(*flags, status=1).items()} == expected
    start("forged")
    fleet.reconcile(skip=lambda name: name != "forged", state="Failed")
    fleet.patch("broken", {"metadata": {"annotations": {ROLLOUT: "undo=a@forged"}}})
    assert "forged" not in fleet.rollout("--apply", status=1)
    assert (fleet.summary["failures"], fleet.summary["inFlight"]) == (
        [f"{NAMESPACE}/broken"],
        {"shoots": 2, "nodes": 6},
    )


def test_an_intent_whose_write_never_arrived_is_tried_again_in_its_own_slot(fleet):
    fleet.store([older("a"), older("b")])
    with Front(fleet.plane, None) as front:
        front.after = lambda method, path: not (method == "PUT" and '"intended"' in fleet.ledger())
        fleet.run("rollout", "--apply", f"--kubeconfig={front.kubeconfig}", status=2)
    assert ('"intended"' in fleet.ledger(), block(fleet.shoots()["a"])) == (True, None)
    assert fleet.states("--apply", "--max-shoots=1") == {"a": "started", "b": "waiting"}


def test_the_write_is_compared_too(fleet):
    """The profile changes between the dry run and the write."""

    def edit_the_profile(method, path):
        if "dryRun" in path:
            fleet.override({"m6i.large": {"memory": "2Gi"}})
        return True

    fleet.store([older("s", pool(), pool("b", "m6i.xlarge"))])
    with Front(fleet.plane, None) as front:
        front.after = edit_the_profile
        line = fleet.rollout("--apply", f"--kubeconfig={front.kubeconfig}", status=1)["s"]
    fleet.override({})
    assert (line["state"], 'gave pool "a" memory 2Gi, not 1.8Gi' in line["reason"]) == ("rolling", True)
    assert fleet.summary["inFlight"] == {"shoots": 1, "nodes": 6}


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


def test_an_owner_cannot_take_the_undo_away_and_keep_it_halted(fleet):
    fleet.store([older("s")])
    fleet.rollout("--apply")
    fleet.reconcile(state="Failed")
    fleet.patch("s", {"metadata": {"annotations": {REFRESH: "all"}}})
    fleet.rollout("--apply", status=1)
    assert "no longer counts as a failure" in fleet.run("rollout", f"--undo={NAMESPACE}/s", "--apply").stdout
    assert fleet.rollout("--apply") == {}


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


def test_an_undo_says_only_what_it_does(fleet):
    def undo(*flags):
        text = fleet.run("rollout", f"--undo={NAMESPACE}/s", *flags).stdout
        return [each for each in ("replaces the nodes", "started", "undone already", "failure") if each in text]

    fleet.store([older("s")])
    assert "1 Shoot and 3 nodes would be in flight" in fleet.run("rollout").stdout
    fleet.rollout("--apply")
    assert [undo(), undo("--apply"), undo(), undo("--apply")] == [
        ["replaces the nodes"],
        ["started"],
        *[["undone already"]] * 2,
    ]


def test_a_profile_that_does_not_arrive_opens_no_stage(fleet):
    fleet.store([older("canary"), older("production", purpose="production")])
    with Front(fleet.plane, None) as front:
        front.after = lambda method, path: "cloudprofiles" not in path
        fleet.run("rollout", "--apply", "--soak=1h", f"--kubeconfig={front.kubeconfig}", status=2)
    assert [block(each) for each in fleet.shoots().values()] == [None, None]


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
