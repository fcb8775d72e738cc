"""A tenant's NamespacedCloudProfile can raise a reservation, but not lower the operator's floor."""

import pytest

from tests.support.garden import Garden
from tests.support.objects import LARGE, TODAY, judge, namespaced_profile, profile, reserved, shoot
from webhook.model.profile_reader import read_profile
from webhook.model.shoot import Shoot
from webhook.planning.audit import audit

DENY = {"rules": {"reservation-low": "deny"}}
EXCEPTED = {**DENY, "exceptions": [{"rules": ["reservation-low"], "namespace": "garden-demo", "name": "s"}]}


def garden_with(memory, parent=None, **settings):
    garden = Garden(**settings)
    own = read_profile(namespaced_profile({"*": {"memory": memory, "cpu": "1m"}}))
    garden.profile = own.merged_with(read_profile(profile(parent and {"m6i.*": {"memory": parent}})))
    return garden


@pytest.mark.parametrize(
    ("memory", "parent", "settings", "written", "actions"),
    [
        ("100Mi", None, {}, "100Mi", ["warn"]),
        ("100Mi", None, EXCEPTED, "100Mi", ["audit"]),
        ("100Mi", None, DENY, LARGE["memory"], []),
        ("2Gi", "3Gi", DENY, "3Gi", []),
        ("1Gi", "1Gi", DENY, "1Gi", []),
        ("4Gi", "3Gi", DENY, "4Gi", []),
    ],
)
def test_the_floor(memory, parent, settings, written, actions):
    garden = garden_with(memory, parent, **settings)
    stored = garden.send(shoot())
    assert reserved(stored) == {"cpu": "1m", "memory": written, "pid": "20k"}
    assert [f"memory {memory} is below the landscape's" in each for each in garden.warnings] == [True] * (
        written != memory
    )
    assert [each.action for each in judge(stored, None, garden.profile, **settings)] == actions


def test_with_validation_off_nothing_is_passed_over():
    garden = garden_with("100Mi", featureGates={"KubeReservedDefaults": True, "WorkerPoolValidation": False}, **DENY)
    assert reserved(garden.send(shoot()))["memory"] == "100Mi"


def test_audit_finds_what_slipped_under_before():
    garden = garden_with("100Mi")
    stored = Shoot.of(garden.send(shoot()))
    garden.configure(**DENY)
    found = audit(stored, garden.profile, garden.config, garden.validator, TODAY)
    assert ([(each.rule, each.action) for each in found.rulings], found.stale_pools) == (
        [("reservation-low", "deny")],
        ["a"],
    )
