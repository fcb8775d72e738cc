"""The twin test on the simulated Gardener. `TWIN_UPDATES` makes it longer."""

import os
import random

import pytest

from tests.support.garden import CLIENTS, Garden
from tests.support.histories import History, random_settings
from tests.support.landscape import Landscape
from tests.support.objects import config
from tests.support.policy import Guarded
from webhook.admission import validation
from webhook.admission.context import Context
from webhook.admission.mutation import Mutation
from webhook.admission.ownership import steps
from webhook.admission.validation import Validator

SHARDS = 4
UPDATES = int(os.environ.get("TWIN_UPDATES", 8000))


def landscape_of(seed, garden=Garden):
    rng = random.Random(-seed)
    client, stamp = rng.choice(CLIENTS), rng.random() < 0.7
    return Landscape(client, random_settings(rng) | {"rules": {}}, stamp, garden)


def history(seed, prepare=lambda _: None, garden=Garden):
    landscape = landscape_of(seed, garden)
    prepare(landscape.ours)
    found = History(seed, landscape)
    try:
        found.run(steps=40)
    except BaseException as error:
        error.add_note(f"seed {seed}, {landscape.ours.client}, {landscape.settings}, after {found.log[-4:]}")
        raise
    return found


@pytest.mark.parametrize("shard", range(SHARDS))
def test_the_twins(shard):
    updates, seed = 0, shard
    while updates < UPDATES / SHARDS:
        updates, seed = updates + history(seed, garden=Guarded).twins.updates, seed + SHARDS


def test_it_fails_for_a_mutator_that_writes_nothing():
    def idle(garden):
        garden.mutate = lambda *_: Mutation()

    with pytest.raises((AssertionError, KeyError)):
        [history(seed, idle) for seed in range(10)]


def test_the_fast_path_gives_what_the_steps_give(monkeypatch):
    guard, taken = steps.is_untouched, []
    monkeypatch.setattr(steps, "is_untouched", lambda *args: taken.append(guard(*args)) or taken[-1])
    fast = [history(seed).twins.ours.stored for seed in range(12)]
    monkeypatch.setattr(steps, "is_untouched", lambda *_: False)
    assert [history(seed).twins.ours.stored for seed in range(12)] == fast
    assert sum(taken) > len(taken) / 5


def test_judging_only_the_changed_pools_gives_what_judging_all_gives(monkeypatch):
    guard, judge, skipped = validation.pools_to_judge, Validator.judge_shoot, []

    def both_ways(validator, submission, today):
        monkeypatch.setattr(validation, "pools_to_judge", lambda context, _: context.pools)
        expected = judge(validator, submission, today)
        monkeypatch.setattr(validation, "pools_to_judge", guard)
        assert judge(validator, submission, today) == expected
        skipped.append(len(guard(Context(submission, config()), submission)) < len(submission.shoot.workers))
        return expected

    monkeypatch.setattr(Validator, "judge_shoot", both_ways)
    for seed in range(12):
        history(seed)
    assert sum(skipped) > len(skipped) / 2
