"""The twin test on the simulated Gardener. `TWIN_UPDATES` makes it longer."""

import os
import random

import pytest

from tests.support.garden import CLIENTS, Garden
from tests.support.gardener import clone
from tests.support.objects import RECORD, config, profile
from tests.support.twins import NANO, Twins, random_settings
from webhook.admission import validation
from webhook.admission.context import Context
from webhook.admission.mutation import Mutation
from webhook.admission.ownership import settle
from webhook.admission.validation import Validator

SHARDS = 4
UPDATES = int(os.environ.get("TWIN_UPDATES", 8000))


class Landscape:
    def __init__(self, seed):
        rng = random.Random(-seed)
        client, stamp = rng.choice(CLIENTS), rng.random() < 0.7
        self.ours, self.twin = (Garden(client, gardener_defaults=True, stamp=stamp) for _ in range(2))
        self.twin.mutate = lambda *_: Mutation()
        self.was_damaged = False
        self.set_overrides({})
        self.reconfigure(random_settings(rng) | {"rules": {}})

    def set_overrides(self, overrides):
        for garden in (self.ours, self.twin):
            garden.set_overrides(overrides, machineTypes=[NANO, *profile()["spec"]["machineTypes"]])

    def reconfigure(self, settings):
        self.settings = settings
        for garden in (self.ours, self.twin):
            garden.configure(**settings)

    def damage(self, record):
        self.ours.stored = clone(self.ours.stored)
        self.ours.stored["metadata"].setdefault("annotations", {})[RECORD] = record
        self.was_damaged = True


def history(seed, prepare=None):
    landscape = Landscape(seed)
    if prepare:
        prepare(landscape.ours)
    twins = Twins(seed, landscape.ours, landscape.twin, landscape)
    try:
        twins.run(steps=40)
    except BaseException as error:
        error.add_note(f"seed {seed}, {landscape.ours.client}, {landscape.settings}, after {twins.log[-4:]}")
        raise
    return twins


@pytest.mark.parametrize("shard", range(SHARDS))
def test_the_twins(shard):
    updates, seed = 0, shard
    while updates < UPDATES / SHARDS:
        updates, seed = updates + history(seed).updates, seed + SHARDS


def test_it_fails_for_a_mutator_that_writes_nothing():
    def idle(garden):
        garden.mutate = lambda *_: Mutation()

    with pytest.raises((AssertionError, KeyError)):
        [history(seed, idle) for seed in range(10)]


def test_the_fast_path_gives_what_the_steps_give(monkeypatch):
    guard, taken = settle.is_untouched, []
    monkeypatch.setattr(settle, "is_untouched", lambda *args: taken.append(guard(*args)) or taken[-1])
    fast = [history(seed).ours.stored for seed in range(12)]
    monkeypatch.setattr(settle, "is_untouched", lambda *_: False)
    assert [history(seed).ours.stored for seed in range(12)] == fast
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
