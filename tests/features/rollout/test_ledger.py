"""What the Lease keeps from pass to pass: intents, failures, and their undo."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from dev.control_plane import NAMESPACE
from tests.features.rollout.fleet import older
from tests.support.objects import REFRESH, ROLLOUT, block, pool
from tests.support.viewer import Front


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


def test_an_owner_cannot_take_the_undo_away_and_keep_it_halted(fleet):
    fleet.store([older("s")])
    fleet.rollout("--apply")
    fleet.reconcile(state="Failed")
    fleet.patch("s", {"metadata": {"annotations": {REFRESH: "all"}}})
    fleet.rollout("--apply", status=1)
    assert "no longer counts as a failure" in fleet.run("rollout", f"--undo={NAMESPACE}/s", "--apply").stdout
    assert fleet.rollout("--apply") == {}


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


def test_an_undo_with_nothing_to_take_back_frees_no_slot(fleet):
    fleet.store([older("a"), older("b")])
    fleet.rollout("--apply")
    fleet.reconcile()
    withdraw = "--apply", "--withdraw", "--max-shoots=1"
    assert fleet.states(*withdraw) == {"a": "started", "b": "waiting"}
    fleet.run("rollout", f"--undo={NAMESPACE}/a", "--apply", status=1)
    assert fleet.states(*withdraw) == {"a": "rolling", "b": "waiting"}


def test_a_start_in_its_sleep_does_not_hide_how_a_roll_went(fleet):
    def hibernate(enabled, **outcome):
        fleet.patch("s", {"spec": {"hibernation": {"enabled": enabled}}})
        fleet.reconcile(**outcome)

    flags = "--apply", "--max-nodes=3", "--soak=24h"
    fleet.store([older("s", pool(), pool("b")), older("production", purpose="production")])
    assert fleet.rollout(*flags)["s"]["pools"] == ["a"]
    hibernate(True)
    assert fleet.states(*flags) == {"s": "waiting", "production": "waiting"}
    hibernate(False, healthy=False)
    assert fleet.rollout(*flags, status=1)["s"]["state"] == "failed"
