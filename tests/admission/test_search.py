"""The three promises over every history of a small world, in slices that each finish."""

import pytest

from tests.support.garden import CLIENTS
from tests.support.search import (
    ACT,
    DAMAGE,
    EXPORT,
    IMAGES,
    KEY,
    LEAF,
    NAMES,
    OURS,
    OVERRIDE,
    TYPES,
    at_shoot_level,
    clients,
    explore,
    in_pool,
    modes,
    request,
)
from webhook.admission.ownership import undo

KEYS = in_pool(KEY, OURS, "3Gi") | at_shoot_level(KEY, OURS, "3Gi")
LEAVES = in_pool(LEAF, "1%", "2%") | at_shoot_level(LEAF, "1%", "2%")
ONE_KEY, ONE_LEAF = in_pool(KEY, OURS) | at_shoot_level(KEY, "3Gi"), in_pool(LEAF, "1%") | at_shoot_level(LEAF, "1%")
REFRESH, WITHDRAW = request("all@1", in_manifest=True), request("withdraw=all@1")
THERE_AND_BACK = request("refresh=all@1") | request("undo=all@1")
CONFINED = {"confined": True}

SLICES = {
    "a key": (KEYS | TYPES | OVERRIDE, {}),
    "a leaf": (LEAVES | TYPES, {}),
    "a key and a leaf": (ONE_KEY | ONE_LEAF | REFRESH, {}),
    "modes": (ONE_KEY | IMAGES | modes("Auto", "Recreate", "Withdraw", "Off") | OVERRIDE, {}),
    "a withdrawal": (ONE_KEY | ONE_LEAF | request("withdraw=all@1", in_manifest=True), {}),
    "an undo": (ONE_KEY | OVERRIDE | THERE_AND_BACK, {}),
    "a new name": (ONE_KEY | NAMES | TYPES, {}),
    "a damaged record": (ONE_KEY | at_shoot_level(LEAF, "1%") | TYPES | DAMAGE, {}),
    "a damaged record is replaced": (ONE_KEY | DAMAGE | OVERRIDE | REFRESH, {}),
    "an export and a key": (ONE_KEY | EXPORT | OVERRIDE, {}),
    "an export and a leaf": (in_pool(LEAF, "1%") | at_shoot_level(LEAF, "1%") | EXPORT, {}),
    "an export and a withdrawal": (in_pool(LEAF, "1%") | EXPORT | WITHDRAW | REFRESH, {}),
    "an export and a new name": (NAMES | TYPES | in_pool(KEY, "3Gi") | EXPORT, {}),
    "edits pile up": (TYPES | NAMES | OVERRIDE | ACT, CONFINED),
    "they pile up under Auto": (IMAGES | at_shoot_level(LEAF, "1%") | OVERRIDE | ACT, CONFINED | {"mode": "Auto"}),
    "they pile up under Withdraw": (IMAGES | in_pool(LEAF, "1%") | ACT, CONFINED | {"mode": "Withdraw"}),
    "they pile up with a key": (TYPES | ONE_KEY | ACT, CONFINED),
    "they pile up with requests": (TYPES | THERE_AND_BACK | WITHDRAW | ACT, CONFINED),
}


@pytest.mark.parametrize(
    ("name", "client"), [(name, each) for name in SLICES for each in CLIENTS if (each, "export") != ("edit", name[3:9])]
)
def test_a_slice(name, client, record_property):
    steps, options = SLICES[name]
    record_property("states", states := explore(steps, client, **options))
    assert states > len(steps)


def test_a_change_of_client(record_property):
    record_property("states", explore(in_pool(KEY, OURS) | clients(*CLIENTS) | OVERRIDE | REFRESH, "apply"))


def test_a_failure_has_the_shortest_history(monkeypatch):
    monkeypatch.setattr(undo, "taken_back", lambda outcome, _: outcome)
    with pytest.raises(AssertionError) as failure:
        explore(TYPES | OVERRIDE | ACT, "put", confined=True)
    assert str(failure.value).splitlines()[-3:] == [
        "  created in mode Off, with put",
        "  type = r6i.4xlarge",
        "  type = m6i.large",
    ]
