"""Advice is wrong if following it leads to another denial."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.garden import CLIENTS, Garden
from tests.support.gardener import clone
from tests.support.objects import HA, REFRESH, STATIC, ZONES, judge, pool, profile, shoot, workers
from tests.support.twins import assign

POOLS = st.fixed_dictionaries(
    {
        "type": st.sampled_from(["t3.small", "m6i.large", "r6i.4xlarge", "m6i.lrage"]),
        "minimum": st.integers(-1, 4),
        "maximum": st.integers(0, 4),
        "zones": st.sampled_from([ZONES[:1], ZONES[:2], ZONES]),
        "ha": st.sampled_from([None, None, "false"]),
        "systemComponents": st.fixed_dictionaries({"allow": st.booleans()}),
    }
)
STEPS = {
    r"minimum to (\d+)": lambda size: (("minimum",), int(size)),
    r"maximum to (\d+)": lambda size: (("maximum",), int(size)),
    r"list at least (\d)": lambda size: (("zones",), ZONES[: int(size)]),
    r"maxSurge to (\d+)": lambda size: (("maxSurge",), int(size)),
    r"systemComponents.allow: (\w+)": lambda word: (("systemComponents", "allow"), word == "true"),
    rf'{HA}: "(\w+)"': lambda word: (("annotations", HA), word),
    r'did you mean "(.+)"': lambda name: (("machine", "type"), name),
    r"set (\w+) in spec\S+memory": lambda size: (("kubernetes", "kubelet", "kubeReserved", "memory"), size),
}


def findings(manifest, config):
    stored = Garden(**config).send(manifest)
    return {(each.rule, _pool_of(each, manifest)): each for each in judge(stored, **config)}


def _pool_of(ruling, manifest):
    index = re.search(r"workers\[(\d+)]", f"{ruling.field} {ruling.message}")
    return list(workers(manifest))[int(index[1])] if index else None


@settings(max_examples=400)
@given(st.lists(POOLS, min_size=1, max_size=3), st.sampled_from([None, "1Gi"]), st.sampled_from([None, "a"]))
def test_following_any_advice_removes_its_finding_and_brings_no_denial_in(pools, memory, system_pool):
    manifest = shoot(*(pool(name, **each) for name, each in zip("abc", pools, strict=False)))
    assign(manifest["spec"], ("kubernetes", "kubelet", "kubeReserved", "memory"), memory)
    config = {"policy": {"systemPool": system_pool}}
    before = findings(manifest, config)
    for (rule, name), ruling in before.items():
        advice = ruling.message.rpartition("; ")[2]
        for way in advice.split(", or ") if rule != "policy-system-pool" else ():
            followed, steps = (
                clone(manifest),
                [step(m[1]) for pattern, step in STEPS.items() if (m := re.search(pattern, way))],
            )
            assert steps, f"no way to follow: {way}"
            for path, value in steps:
                assign(workers(followed)[name or re.search(r'in pool "(\w)"', way)[1]], path, value)
            after = findings(followed, config)
            assert (rule, name) not in after, way
            assert [each.text for key, each in after.items() if key not in before and each.action == "deny"] == [], way


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize(
    ("first", "manifest", "then", "is_a_refresh"),
    [
        ({"on": False}, shoot(), {}, True),
        ({"on": False}, shoot(pool(kubelet={"maxPods": 50})), {}, True),
        ({"on": False}, shoot(annotations={REFRESH: "a"}), {}, True),
        ({"reservation": {"formula": "eks"}}, shoot(), {}, True),
        (
            {"on": False},
            shoot(kubelet={"kubeReserved": STATIC}),
            {"reservation": {"replaceGardenerDefault": True}},
            True,
        ),
        ({"on": False}, shoot(kubelet={"kubeReserved": STATIC}), {}, False),
        ({"on": False}, shoot(), {"on": False}, False),
        ({"on": False}, shoot(), {"reservation": {"mode": "Off"}}, False),
        ({}, shoot(pool(kubelet={"kubeReserved": {"memory": "1Gi"}})), {}, False),
        ({}, shoot(pool(kubelet={}), kubelet={"kubeReserved": {"memory": "1100Mi"}}), {}, False),
    ],
)
def test_a_stored_pool_is_told_to_refresh_exactly_where_that_helps(client, first, manifest, then, is_a_refresh):
    garden = Garden(client, gardener_defaults=True, stamp=True, **first)
    [finding] = judge(garden.send(manifest), **then)
    request = re.search(rf"for 1.8Gi, annotate the Shoot with {REFRESH}=(\S+)", finding.message)
    garden.configure(**then)
    assert garden.annotate(REFRESH, request[1] if request else "a@new")
    assert (bool(request), not judge(garden.stored, **then)) == (is_a_refresh, is_a_refresh)


def test_nor_is_it_told_to_where_a_refresh_would_wait():
    pending = shoot() | {"status": {"inPlaceUpdates": {"pendingWorkerUpdates": {"autoInPlaceUpdate": ["a"]}}}}
    for [finding] in (judge(pending), judge(shoot(), cloud_profile=profile({"m6i.*": {"memroy": "3Gi"}}))):
        assert "set 1844Mi" in finding.message
