import random

import pytest

from tests.admission.test_promises import Landscape
from tests.support.garden import Garden
from tests.support.objects import LARGE, config, judge, pool, reserved, shoot, submission
from tests.support.twins import Twins, random_settings
from webhook.model.scopes import applied_scopes, for_shoot

AKS = {"reservation": {"formula": "aks"}}


def scoped(document, **keys):
    found = submission(document)
    return for_shoot(config(**keys), found.shoot, found.profile)


@pytest.mark.parametrize(
    ("match", "applies"),
    [
        ({}, True),
        (
            {"providers": ["gcp", "aws"], "namespaces": ["garden-d*"], "profiles": ["ex*"], "selector": "tier=prod"},
            True,
        ),
        ({"providers": ["aws"], "namespaces": ["garden-ml-*"]}, False),
        ({"providers": ["azure"]}, False),
        ({"profiles": ["aws"]}, False),
        ({"selector": "tier!=prod"}, False),
    ],
)
def test_all_conditions_must_hold(match, applies):
    stored = Garden(scopes=[{"match": match, **AKS}]).send(shoot(metadata={"labels": {"tier": "prod"}}))
    assert (reserved(stored) != LARGE) == applies


def test_scopes_apply_in_order_and_key_by_key():
    first = {
        "name": "first",
        "match": {},
        "reservation": {"formula": "aks", "mode": "Auto"},
        "rules": {"ha-zones": "warn"},
    }
    second = {"match": {}, "reservation": {"formula": "eks"}, "rules": {"ha-minimum": "audit"}}
    found = scoped(
        shoot(), reservation={"replaceGardenerDefault": True}, rules={"ha-zones": "off"}, scopes=[first, second]
    )
    assert (found.reservation.formula, found.reservation.mode, found.reservation.replace_gardener_default) == (
        "eks",
        "Auto",
        True,
    )
    assert (found.rules, applied_scopes(found)) == ({"ha-zones": "warn", "ha-minimum": "audit"}, ["first", "scopes[1]"])


def test_entering_a_stricter_scope_locks_nothing():
    scopes = [{"match": {"selector": "tier=prod"}, "policy": {"machineTypes": ["g5.*"]}}]
    inside = shoot(pool(maximum=9), metadata={"labels": {"tier": "prod"}})
    assert "policy-machine-type" in [each.rule for each in judge(inside, scopes=scopes)]
    assert judge(inside, shoot(), scopes=scopes) == []


class ScopedLandscape(Landscape):
    """`settings` are those in effect: the scope's for a Shoot with the label, else the top level's."""

    inside = False

    def reconfigure(self, settings):
        other = random_settings(random.Random(str(settings))) | {key: settings[key] for key in ("on", "pods")}
        self.settings, self.other = settings, other
        top, scope = (other, settings) if self.inside else (settings, other)
        scopes = [{"match": {"selector": "scope=in"}, **{key: scope[key] for key in ("reservation", "rules")}}]
        for garden in (self.ours, self.twin):
            garden.configure(**top | {"rules": top["rules"], "scopes": scopes})


class ScopedTwins(Twins):
    crossings = 0

    def do_enter_or_leave_a_scope(self):
        landscape = self.landscape
        if self.export is None:
            landscape.inside, self.crossings = not landscape.inside, self.crossings + 1
            landscape.reconfigure(landscape.other)
            self.manifest["metadata"]["labels"] = {"scope": "in" if landscape.inside else "out"}
            self.update(lambda _: None)


def test_the_twins_across_scopes():
    crossings = 0
    for seed in range(60):
        landscape = ScopedLandscape(seed)
        twins = ScopedTwins(seed, landscape.ours, landscape.twin, landscape)
        twins.run(steps=30)
        crossings += twins.crossings
    assert crossings > 50
