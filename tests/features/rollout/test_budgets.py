"""A fleet goes onto the webhook's values and off them again, through kills, outages and a member's meddling."""

import json
import random
import subprocess
from collections import Counter
from datetime import UTC, datetime

import pytest

from dev.control_plane import NAMESPACE, SHOOTS
from dev.process import Process, wait_for
from dev.webhook import COMMAND
from tests.features.rollout.fleet import CONFINED, older
from tests.support.objects import HOLD, RECORD, REFRESH, ROLLOUT, block, pool, workers
from tests.support.viewer import Front

MAX_SHOOTS, MAX_NODES = 60, 420
RELEASED = "shoot-admission/released"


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
