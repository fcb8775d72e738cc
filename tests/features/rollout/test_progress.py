from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from dev import ROOT
from tests.support.objects import shoot
from webhook.features.rollout.allowance import USED_UP, Allowance, for_the_next_pass
from webhook.features.rollout.assess import Assessment, Task
from webhook.features.rollout.causes import Cause, Wait
from webhook.features.rollout.goal import Goal
from webhook.features.rollout.ledger import Flight, Ledger, Phase
from webhook.features.rollout.progress import progress, values_of
from webhook.features.rollout.wave import Outcome, Wave
from webhook.fleet.lifecycle import Lifecycle
from webhook.fleet.rolls import mark_of, rolled_pools
from webhook.model.errors import InputError
from webhook.model.shoot import Shoot

STARTED = datetime(2027, 3, 1, tzinfo=UTC)
FLIGHT = Flight("garden-demo", "s", "refresh", {"a": 3}, "evaluation", STARTED, 1, Phase.ROLLING)


def stored(state="Succeeded", ready="True", generation=2, observed=2, version="8", asleep=False, pending=(), **more):
    time = "2027-03-01T01:00:00Z"
    status = {
        "observedGeneration": observed,
        "hibernated": asleep,
        "inPlaceUpdates": {"pendingWorkerUpdates": {"autoInPlaceUpdate": list(pending)}},
        "lastOperation": {"state": state, "lastUpdateTime": time},
        "conditions": [{"type": "EveryNodeReady", "status": ready, "lastTransitionTime": time}],
    }
    metadata = {"generation": generation, "resourceVersion": version}
    return Shoot.of(shoot(metadata=metadata, hibernation={"enabled": asleep}, **more) | {"status": status})


@pytest.mark.parametrize(
    ("phase", "now", "days", "expected"),
    [
        ("intended", stored(generation=1, observed=1, version="7"), 0, "intended"),
        ("intended", stored(generation=1, observed=1, version="7"), 1, None),
        ("intended", stored(generation=1, observed=1), 0, None),
        ("intended", stored(observed=1), 1, "rolling"),
        ("rolling", stored("Processing"), 6, "rolling"),
        ("troubled", stored(pending=["a"]), 6, "troubled"),
        ("failed", stored(pending=["a"]), 8, "failed"),
        ("troubled", stored(), 8, None),
        ("rolling", stored(ready="Progressing"), 1, "rolling"),
        ("rolling", stored("Error"), 1, "troubled"),
        ("rolling", stored("Failed"), 30, "failed"),
        ("rolling", stored(ready="Unknown"), 1, "failed"),
        ("rolling", stored(generation=3), 1, "done"),
        ("rolling", stored(asleep=True), 1, "rolling"),
        ("rolling", stored(asleep=True), 8, None),
        ("troubled", stored(asleep=True), 1, "failed"),
        ("troubled", stored(), 1, "done"),
        ("failed", stored(ready="False"), 30, "failed"),
        ("failed", stored(asleep=True), 30, "failed"),
        ("failed", stored(generation=3), 1, "failed"),
        ("failed", stored(), 1, "done"),
        ("done", stored("Failed"), 1, "done"),
        ("done", stored(), 7, None),
    ],
)
def test_progress(phase, now, days, expected):
    flight = replace(
        FLIGHT, phase=Phase(phase), resource_version="7", healthy_since=STARTED if phase == "done" else None
    )
    found = progress(flight, now, Lifecycle.of(now), STARTED + timedelta(days), timedelta()).flight
    assert (found and found.phase) == expected


@pytest.mark.parametrize(
    "now", [stored("Processing"), stored(observed=1), stored(ready="Progressing"), stored(pending=["a"])]
)
def test_a_roll_fails_when_it_is_seen_overdue_for_an_hour(now):
    flight, phases = FLIGHT, []
    for minutes in (0, 59, 60):
        flight = progress(flight, now, Lifecycle.of(now), STARTED + timedelta(8, minutes=minutes), timedelta()).flight
        phases.append(flight.phase)
    assert phases == ["rolling", "rolling", "failed"]


def test_an_owners_edit_does_not_pass_for_our_write():
    edited = stored("Failed")
    flight = replace(FLIGHT, phase=Phase.INTENDED, values=values_of(edited, ["a"]))
    assert progress(flight, edited, Lifecycle.of(edited), STARTED, timedelta()).flight is None


@pytest.mark.parametrize(
    ("soaked", "now", "expected"),
    [
        (0, stored(), (True, 48)),
        (0, stored(asleep=True), (True, 48)),
        (1, stored(ready="Progressing"), (True, 1)),
        (1, stored(ready="False"), (False, 0)),
        (1, stored("Failed"), (False, 0)),
        (24, stored("Failed"), (True, 24)),
    ],
)
def test_the_time_alone_does_not_end_a_soak(soaked, now, expected):
    flight = replace(FLIGHT, phase=Phase.DONE, healthy_since=STARTED, soaked=soaked * 3600)
    found = progress(flight, now, Lifecycle.of(now), STARTED + timedelta(2), timedelta(1)).flight
    assert (found.healthy_since == STARTED, found.soaked / 3600) == expected


@pytest.mark.parametrize(("days", "is_kept"), [(7, True), (9, False)])
def test_one_that_fell_asleep_unhealthy_is_not_waited_for_for_ever(days, is_kept):
    flight, asleep = replace(FLIGHT, phase=Phase.DONE), stored(asleep=True)
    found = progress(flight, asleep, Lifecycle.of(asleep), STARTED + timedelta(days), timedelta(1)).flight
    assert found == (flight if is_kept else None)


@pytest.mark.parametrize(
    ("canary", "hours", "waits"),
    [
        ({"flight": FLIGHT}, 99, True),
        ({"flight": FLIGHT, "is_excused": True}, 1, False),
        ({"flight": FLIGHT, "hibernated": True}, 23, True),
        ({"flight": FLIGHT, "hibernated": True}, 25, False),
        ({"tasks": [Task("a", 3, 1, True)], "obstacle": Wait(Cause.WINDOW, "")}, 47, True),
        ({"tasks": [Task("a", 3, 1, True)], "obstacle": Wait(Cause.WINDOW, "")}, 49, False),
        ({"tasks": [Task("a", 3, 1, True)], "obstacle": Wait(Cause.UNHEALTHY, "")}, 1, False),
        ({"tasks": [Task("a", 3, 1, True)]}, 49, True),
        ({"tasks": [Task("a", 3, 1, True)], "obstacle": Wait(Cause.WINDOW, ""), "is_chosen": False}, 49, True),
        ({"tasks": [Task("a", 3, 1, True)], "flight": replace(FLIGHT, stage="again", phase=Phase.DONE)}, 1, True),
        ({"tasks": [Task("a", 3, 1, True)], "name": "slow"}, 47, True),
        ({"tasks": [Task("a", 3, 1, True)], "name": "slow"}, 49, False),
        ({"tasks": [Task("b", 0, 1, False)], "flight": FLIGHT, "hibernated": True}, 25, False),
    ],
)
def test_whom_a_later_purpose_waits_for(canary, hours, waits):
    def rehearse(shoot, tasks):
        return Outcome(left={"a": USED_UP}) if shoot.name == "slow" else Outcome(FLIGHT)

    canary = Assessment("1", "garden-demo", **{"name": "s", "stage": "evaluation", "hibernated": False, **canary})
    ledger, now = Ledger(idle_since={"evaluation": STARTED}), STARTED + timedelta(hours=hours)
    stages = Wave(Goal(soak=timedelta(1)), [canary], ledger, SimpleNamespace(rehearse=rehearse), now).stages
    assert (bool(stages.wait_for("testing")), stages.not_waited_for()) == (waits, [] if waits else [canary.title])


@pytest.mark.parametrize(
    ("testing", "evaluation", "max_shoots", "is_idle"),
    [
        ({"obstacle": Wait(Cause.WINDOW, "")}, None, 5, True),
        ({"obstacle": Wait(Cause.WINDOW, "")}, FLIGHT, 5, False),
        ({"obstacle": Wait(Cause.WINDOW, ""), "is_chosen": False}, None, 5, False),
        ({"obstacle": Wait(Cause.WINDOW, ""), "flight": replace(FLIGHT, stage="testing")}, None, 5, False),
        ({"tasks": []}, None, 5, False),
        ({}, None, 0, False),
    ],
)
@pytest.mark.parametrize("days", [1, 3])
def test_a_stage_is_idle_only_while_it_has_its_turn_and_work(testing, evaluation, max_shoots, is_idle, days):
    shoots = [
        Assessment("1", "garden-demo", "e", "evaluation", hibernated=False, flight=evaluation),
        Assessment("2", "garden-demo", "t", "testing", False, **{"tasks": [Task("a", 3, 1, True)], **testing}),
    ]
    goal, starter = Goal(max_shoots, soak=timedelta(1)), SimpleNamespace(rehearse=lambda *_: Outcome(FLIGHT))
    wave = Wave(goal, shoots, Ledger(idle_since={"testing": STARTED}), starter, STARTED + timedelta(days))
    list(wave.run())
    assert wave.idle_stages() == ({"testing": STARTED} if is_idle else {})


def test_a_confined_shoot_only_looks_rolled():
    mark, confined = mark_of(Lifecycle.of(stored())), {"confineSpecUpdateRollout": True}
    for record, expected in (
        ("", {"a"}),
        (',"running":{"a":{"digests":["",""]}},"generation":2', set()),
        (',"running":{"a":{"digests":["",""]}},"generation":1', {"a"}),
        (f',"rollout":"refresh=a@20270301T020000Z.{mark}.7"', set()),
    ):
        now = stored(maintenance=confined, annotations={"shoot-admission/reservations": f'{{"v":1{record}}}'})
        assert rolled_pools(now, Lifecycle.of(now)) == expected


def test_the_ledgers_format():
    text = (ROOT / "tests/fixtures/rollout-ledger-v1.json").read_text().strip()
    assert Ledger.parse(text).encode() == text
    with pytest.raises(InputError, match="run the release that wrote it"):
        Ledger.parse('{"v": 2}')


def test_the_ledger_fits_into_an_annotation_and_keeps_what_is_in_flight():
    large = replace(FLIGHT, pools={f"pool-{index:010}": 0 for index in range(100)})
    done = {f"done-{index}": replace(large, phase=Phase.DONE, healthy_since=STARTED) for index in range(500)}
    ledger, asleep = Ledger(flights=done), replace(large, takes_a_slot=False)
    ledger.trim()
    for flight in (asleep, large):
        assert ledger.has_room_for(flight)
        while ledger.has_room_for(flight):
            ledger.flights[f"uid-{len(ledger.flights)}"] = flight
    before = dict(ledger.flights)
    ledger.trim()
    assert (ledger.flights == before, len(ledger.encode()) < 250 * 1024) == (True, True)


def test_a_project_that_ran_out_of_time_goes_on_where_it_stopped():
    slow, quick = Allowance(), Allowance()
    for index in range(3):
        slow.charge(index, Outcome(), 10)
        quick.charge(index, Outcome(), 0.1)
    following = for_the_next_pass({"slow": slow, "quick": quick})
    assert (slow.is_used_up, following["slow"].is_used_up) == (True, False)
    assert (list(following["slow"].refusals), following["quick"].refusals) == ([0, 1, 2], {})
