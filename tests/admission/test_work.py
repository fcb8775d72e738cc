"""The bound on the mutator's work for one request."""

import pytest

from tests.support.garden import Garden
from tests.support.objects import (
    LARGE,
    RECORD,
    REFRESH,
    TODAY,
    XLARGE,
    block,
    config,
    pool,
    reserved,
    shoot,
    submission,
)
from webhook.admission.mutation import mutate
from webhook.admission.validation import Validator
from webhook.planning.adoption import due_changes
from webhook.planning.preview import preview

NO_ROOM = {"evictionHard": {"memoryAvailable": "90%"}}


def pools(number, settings=0, annotations=None, level=(), **fields):
    kubelet = {f"s{index}": 1 for index in range(settings)} | dict(level)
    return shoot(*(pool(f"p{index}", **fields) for index in range(number)), kubelet=kubelet, annotations=annotations)


def test_the_largest_shoot_can_be_created_retyped_and_refreshed():
    garden = Garden()
    assert reserved(garden.send(pools(1000, 20)), "p999") == LARGE
    assert reserved(garden.send(pools(1000, 20, type="m6i.xlarge")), "p999") == XLARGE
    garden.set_overrides({"*": {"memory": "3Gi"}})
    assert reserved(garden.submit(garden.stored), "p999") == XLARGE
    sent = submission(pools(1000, 20, {REFRESH: "all"}, type="m6i.xlarge"), garden.stored, garden.profile)
    assert len(mutate(sent, config()).injections) == 1000


def test_more_is_refused_with_the_limits_name():
    outcome = preview(submission(pools(1000, level=NO_ROOM)), config(), Validator(config()), TODAY)
    [ruling] = outcome.rulings
    assert (ruling.action, ruling.rule, outcome.mutation.patch) == ("deny", "object-limit", [])
    assert "more than 90000 units of work; change fewer at once" in ruling.message


@pytest.mark.parametrize(("kind", "refused"), [("CloudProfile", False), ("NamespacedCloudProfile", True)])
def test_a_tenants_profile_takes_more(kind, refused):
    sent = pools(500, level=NO_ROOM)
    sent["spec"]["cloudProfile"]["kind"] = kind
    assert bool(mutate(submission(sent), config()).limit) == refused


def test_what_an_update_leaves_alone_takes_no_work():
    stored = Garden().send(pools(1000, 20))
    mutation = mutate(submission(pools(1000, 20, maximum=9), stored), config(reservation={"mode": "Auto"}))
    assert (mutation.limit, mutation.warnings, len(mutation.patch)) == (None, [], 1001)


@pytest.mark.parametrize(("number", "refused"), [(150, False), (400, True)])
def test_the_most_that_an_update_can_ask_of_its_pools(number, refused):
    """Its record is damaged, nothing fits any more, and then it withdraws."""
    stored = Garden().send(pools(number, 24))
    stored["metadata"]["annotations"][RECORD] = "{"
    sent = pools(number, 24, {"shoot-admission/rollout": "withdraw=all"}, NO_ROOM)
    assert bool(mutate(submission(sent, stored), config()).limit) == refused


def test_an_occasion_beyond_it_is_passed_up():
    garden = Garden()
    stored = garden.send(pools(1000))
    garden.set_overrides({"*": {"memory": "3Gi"}})
    sent = submission(pools(1000, 0, {REFRESH: "all"}, {"registryBurst": 1}), stored, garden.profile)
    mutation = mutate(sent, config())
    after = mutation.applied_to(sent.shoot).document()
    assert (reserved(after, "p266")["memory"], reserved(after, "p267")) == ("3Gi", LARGE)
    assert block(after, "p999")["registryBurst"] == 1
    assert 'pool "p267": nothing computed, too many other pools change in this update' in mutation.warnings


def test_mode_off_shares_it_with_its_preview():
    off = config(reservation={"mode": "Off"})
    assert len(mutate(submission(pools(642)), off).warnings) == 642
    mutation = mutate(submission(pools(643)), off)
    assert (mutation.limit, mutation.warnings) == (
        None,
        ["mode Off; there are too many pools to say what would be written"],
    )


def test_an_audit_goes_on_past_such_a_shoot():
    sent = submission(pools(1000, 0, {RECORD: "{"}, kubelet={f"s{index}": 1 for index in range(21)}))
    changes, [warning] = due_changes(sent.shoot, sent.profile, config(), TODAY)
    assert (changes, "units of work" in warning) == ({}, True)
