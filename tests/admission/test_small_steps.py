"""From a valid Shoot, no three admitted updates by a member end in one that would be denied as a create.

Each slice has the fields that a few rules read, and runs with every mix of `warn` and `deny` for those rules.
"""

from itertools import product

import pytest

from tests.support.objects import HA, LARGE, ROLLOUT, ZONES, A, B, pool, shoot
from tests.support.sequences import pools, shoots, ways_past_a_rule
from webhook.admission import validation
from webhook.admission.registry import RULES
from webhook.gardener.defaults import reserved_memory
from webhook.model.record import NO_ENTRY
from webhook.model.shoot import Shoot

MEMORY, THRESHOLD = "kubernetes.kubelet.kubeReserved.memory", "kubernetes.kubelet.evictionHard.memoryAvailable"
TYPES = pools("machine.type", "m6i.large", "r6i.4xlarge")
REQUESTS = ("metadata", "annotations", ROLLOUT), ("withdraw=all@1", "refresh=all@1", "undo=all@1")
ANNOTATED = (*pools("annotations")[0], HA), (None, "true", "yes")
OWN = {"kind": "NamespacedCloudProfile", "name": "own"}
ANOTHER = shoot(pool(), pool("system"))
BY_PODS = {"reservation": {"formula": "eks"}, "pods": True, "maxPods": {"podsPerCore": 7}}

SLICES = {
    "HA": (
        ["ha-annotation", "ha-zones", "ha-scale-to-zero"],
        [ANNOTATED, pools("minimum", 0, 3), pools("zones", [A], ZONES)],
        {},
    ),
    "HA sizes": (
        ["pool-size", "ha-minimum", "ha-scale-to-zero"],
        [pools("minimum", -1, 0, 2), pools("maximum", 0, 3), pools("zones", [A], ZONES)],
        {},
    ),
    "surge": (
        ["ha-zones", "ha-surge"],
        [ANNOTATED, pools("minimum", 3), pools("zones", [A, B], ZONES), pools("maxSurge", 1, 3)],
        {},
    ),
    "zones and sizes": (
        ["pool-size", "pool-maximum-zones", "zone-without-nodes"],
        [
            pools("minimum", 1, 2),
            pools("maximum", 1, 2),
            pools("zones", [A, B]),
            pools("systemComponents.allow", True, False),
        ],
        {},
    ),
    "places": (
        ["profile-unknown", "region-unknown", "region-immutable", "zone-unknown"],
        [
            shoots("spec.cloudProfile.name", "example", "gone"),
            shoots("spec.region", "eu-west-1", "x"),
            pools("zones", [A], ["x"]),
        ],
        {},
    ),
    "a missing profile": (
        ["profile-unknown", "machine-type-unknown", "reservation-low"],
        [
            shoots("spec.cloudProfile.name", "example", "gone"),
            pools("machine.type", "m6i.large", "x"),
            pools(MEMORY, "1Mi"),
        ],
        {},
    ),
    "names": (
        ["pool-name", "pool-size"],
        [pools("name", "a", "system"), pools("minimum", 1, 9), pools("minimum", 1, 9, index=1)],
        {},
    ),
    "thresholds": (
        ["reservation-low", "reservation-capacity"],
        [TYPES, pools(MEMORY, None, "10Mi"), pools(THRESHOLD, None, "95%", "100%")],
        {},
    ),
    "requests": (["reservation-low"], [TYPES, REQUESTS, shoots(f"spec.{MEMORY}", None, "1Gi")], {}),
    "a project's own profile": (
        ["reservation-low"],
        [TYPES, pools(MEMORY, None, "1Mi", "2Gi"), shoots("spec.cloudProfile", {"name": "example"}, OWN)],
        {},
    ),
    "a withdrawal and a block": (
        ["pool-kubelet-hides-shoot"],
        [
            REQUESTS,
            pools("kubernetes.kubelet.maxPods", None, 50),
            shoots("spec.kubernetes.kubelet.registryBurst", None, 1),
        ],
        {},
    ),
    "totals": (
        ["system-pool", "nodes-limit", "policy-pool-maximum"],
        [pools("minimum", 0, 1, 600), pools("minimum", 0, 1, index=1), pools("maximum", 3, 600)],
        {"policy": {"maxNodesPerPool": 300}},
    ),
    "machines": (
        ["machine-type-unknown", "machine-type-zone", "policy-machine-type"],
        [pools("machine.type", "m6i.large", "g5.2xlarge", "x"), pools("zones", [A], ZONES)],
        {"policy": {"machineTypes": ["m6i.*"]}},
    ),
    "the selector": (
        ["reservation-low"],
        [TYPES, REQUESTS, shoots("metadata.labels.out", None, "1")],
        {"selector": "!out"},
    ),
    "pods": (
        ["reservation-low"],
        [TYPES, pools(MEMORY, None, "1Mi", "500Mi"), pools("kubernetes.kubelet.maxPods", None, 250, 9000)],
        BY_PODS,
    ),
}


def holes(name, client="put"):
    rules, fields, settings = SLICES[name]
    for actions in product(("warn", "deny"), repeat=len(rules)):
        mix = dict.fromkeys(RULES, "off") | dict(zip(rules, actions, strict=True))
        for member, broken, history in ways_past_a_rule(ANOTHER, fields, settings | {"rules": mix}, client):
            if not is_listed(broken, member.stored, settings, history):
                yield sorted(broken), dict(zip(rules, actions, strict=True)), history


def is_listed(broken, stored, settings, history):
    """Among the exceptions in docs/rules.md."""
    if broken == {"pool-kubelet-hides-shoot"}:
        return any(verb in step for step in history[1:] for verb in ("withdraw=", "undo="))
    parsed = Shoot.of(stored)
    worker, ours = parsed.workers[0], parsed.record().pools.get("a", NO_ENTRY).owned.get("memory")
    memory = reserved_memory(parsed.kubelet_of(worker)).value
    if settings is BY_PODS:
        is_kept_or_raised = memory >= 409 * 2**20  # What we compute for the 14 pods at the start.
    else:
        is_kept_or_raised = worker.machine.type == "m6i.large" and memory >= int(LARGE["memory"])
    return broken == {"reservation-low"} and (is_kept_or_raised or bool(ours and ours.computed))


@pytest.mark.parametrize("name", SLICES)
def test_a_slice(name):
    assert next(holes(name), None) is None


def test_a_client_that_sends_our_values_back():
    assert next(holes("requests", "apply"), None) is None


def test_it_finds_a_hole_with_its_shortest_history(monkeypatch):
    monkeypatch.setattr(validation, "_excuses", lambda *_: True)
    broken, mix, history = next(holes("HA"))
    assert (mix["ha-annotation"], history[-1], len(history)) == ("warn", f"{HA} = true", 2), broken
