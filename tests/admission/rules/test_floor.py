"""A tenant's NamespacedCloudProfile can raise a reservation, but not lower the operator's floor."""

import json

import pytest

from tests.support.garden import Garden
from tests.support.objects import (
    LARGE,
    RECORD,
    ROLLOUT,
    TODAY,
    block,
    judge,
    namespaced_profile,
    pool,
    profile,
    reserved,
    shoot,
)
from webhook.features.audit.shoot import Auditor
from webhook.fleet.impact.loss import Forecast
from webhook.fleet.lifecycle import Lifecycle
from webhook.fleet.prices import PriceList
from webhook.model.profile_reader import read_profile
from webhook.model.shoot import Shoot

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
    auditor = Auditor(garden.config, PriceList(()), TODAY)
    found = auditor.audit(auditor.examine(stored, garden.profile, Lifecycle()), Forecast())
    assert ([(each.rule, each.action) for each in found.rulings], [each.adoption for each in found.pools]) == (
        [("reservation-low", "deny")],
        ["stale"],
    )


@pytest.mark.parametrize(
    ("memory", "settings", "written", "actions"),
    [
        ("4Gi", {}, "1Gi", ["warn"]),
        ("64Gi", DENY, "10007273794", []),
        ("4Gi", DENY, None, ["deny"]),
        ("256Gi", DENY, "12756052862", []),
    ],
)
def test_describing_the_parents_machine_type_as_smaller_does_not_lower_it(memory, settings, written, actions):
    garden = Garden(**settings)
    own = read_profile(namespaced_profile(machineTypes=[{"name": "r6i.4xlarge", "cpu": "16", "memory": memory}]))
    garden.profile = own.merged_with(read_profile(profile()))
    stored = garden.send(shoot(pool(type="r6i.4xlarge")))
    assert (reserved(stored) or {}).get("memory") == written
    assert [each.action for each in judge(stored, None, garden.profile, **settings)] == actions


def by_pods():
    """`eks` wants 11Mi for each pod and 255Mi: 409Mi for 14, 1465Mi for the default of 110, and 1487Mi for 112."""
    return Garden(pods=True, maxPods={"podsPerCore": 7}, reservation={"formula": "eks"}, **DENY)


def sized(type, memory, **kubelet):
    return shoot(pool(type=type, kubelet={"kubeReserved": {"memory": memory}, **kubelet}))


@pytest.mark.parametrize(
    ("history", "admitted"),
    [
        ([sized("r6i.4xlarge", "1465Mi")], True),
        ([sized("r6i.4xlarge", "1464Mi")], False),
        ([sized("r6i.4xlarge", "1465Mi", maxPods=112)], False),
        ([sized("m6i.large", "500Mi"), sized("r6i.4xlarge", "500Mi")], True),
        ([sized("m6i.large", "500Mi"), sized("r6i.4xlarge", "499Mi")], False),
        ([sized("m6i.large", "500Mi"), sized("m6i.large", "500Mi", maxPods=110)], False),
        ([sized("r6i.4xlarge", "500Mi", maxPods=14), sized("r6i.4xlarge", "500Mi")], False),
    ],
)
def test_a_computed_max_pods_gets_no_memory_of_the_users_denied(history, admitted):
    garden = by_pods()
    assert [garden.offer(each) for each in history] == [True] * (len(history) - 1) + [admitted]


def test_nor_does_taking_it_away():
    garden = by_pods()
    assert garden.offer(sized("m6i.large", "500Mi"))
    garden.configure(reservation={"formula": "eks"}, **DENY)
    assert garden.offer(sized("m6i.xlarge", "500Mi"))
    assert "maxPods" not in block(garden.stored)


def test_a_record_cannot_pass_the_users_max_pods_off_as_computed():
    forged = sized("r6i.4xlarge", "1465Mi", maxPods=250)
    entry = {"type": "r6i.4xlarge", "owned": {"maxPods": ["250", "formula"]}}
    forged["metadata"]["annotations"] = {RECORD: json.dumps({"v": 1, "pools": {"a": entry}})}
    garden = by_pods()
    assert (garden.offer(forged), garden.warnings) == (False, ["reservation-low"])


@pytest.mark.parametrize("verb", ["withdraw", "undo"])
@pytest.mark.parametrize(
    ("by_operator", "mode", "goes"), [(False, "Initial", False), (True, "Initial", True), (False, "Withdraw", True)]
)
def test_only_an_operator_or_the_mode_takes_a_pool_below_it(verb, by_operator, mode, goes):
    garden = Garden(on=False)
    garden.send(shoot(pool("large"), pool("small", "t3.small")))
    garden.configure(**DENY)
    assert garden.annotate(ROLLOUT, "refresh=all@1")
    garden.configure(reservation={"mode": mode}, **DENY)
    garden.by_operator = by_operator
    assert garden.annotate(ROLLOUT, f"{verb}=all@2")
    assert (block(garden.stored, "large") is None, block(garden.stored, "small")) == (goes, None)
    assert ("only one of the operators" in str(garden.warnings)) != goes


def test_the_validator_does_not_take_a_members_word_for_a_withdrawal():
    garden = Garden()
    before, after = garden.send(shoot()), garden.send(shoot(annotations={ROLLOUT: "withdraw=all"}))
    rulings = (judge(after, before, by_operator=each, **DENY) for each in (False, True))
    assert [each.action for [each] in rulings] == ["deny", "warn"]


def test_leaving_the_selector_with_a_new_machine_type_does_not_go_below_it():
    garden = Garden(selector="!out", **DENY)
    garden.send(shoot(pool(type="r6i.4xlarge")))
    assert garden.offer(shoot(metadata={"labels": {"out": "1"}}))
    assert reserved(garden.stored) == LARGE


@pytest.mark.parametrize(("memory", "actions"), [("1Mi", ["deny"]), ("1023Mi", ["deny"]), ("1Gi", []), ("1100Mi", [])])
def test_a_shortfall_that_shrinks_with_the_machine_is_no_improvement(memory, actions):
    assert [each.action for each in judge(sized("m6i.large", memory), sized("r6i.4xlarge", "1Gi"), **DENY)] == actions


def test_a_users_threshold_does_not_hide_it():
    [ruling] = judge(sized("r6i.4xlarge", "10Mi", evictionHard={"memoryAvailable": "95%"}), **DENY)
    assert (ruling.action, "lower evictionHard" in ruling.message) == ("deny", True)


def test_a_shortfall_beside_our_memory_does_not_come_along_to_another_machine():
    garden = Garden(reservation={"formula": "eks"}, **DENY)
    assert [garden.offer(shoot(pool(kubelet={"maxPods": each}))) for each in (1, 250)] == [True, True]
    assert not garden.offer(sized("r6i.4xlarge", "267Mi", maxPods=250))


def test_one_that_the_operator_has_caused_can_still_be_reduced_on_another():
    garden, level = Garden("apply", **DENY), {"kubeReserved": {"memory": "1Gi"}}
    garden.send(shoot(pool(type="t3.small", kubelet={"maxPods": 30})))
    garden.set_overrides({"*": {"memory": "1100Mi"}})
    assert garden.offer(shoot(pool(kubelet={"maxPods": 30}), kubelet=level))
    assert reserved(garden.stored)["memory"] == "1Gi"
