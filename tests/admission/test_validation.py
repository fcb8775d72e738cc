"""What holds across rules: the ratchet, actions, exceptions and unreadable fields."""

import pytest

from tests.support.garden import Garden
from tests.support.objects import (
    HA,
    TODAY,
    ZONES,
    A,
    config,
    judge,
    namespaced_profile,
    pool,
    profile,
    shoot,
    submission,
)
from webhook.admission.validation import Validator
from webhook.model.config import Config
from webhook.model.profile_reader import read_profile

QUIET = {"reservation-low": "off"}


def rules(new, old=None, **keys):
    return [ruling.rule for ruling in judge(new, old, **{"rules": QUIET, **keys})]


def with_batch(minimum, name="batch", **changes):
    return shoot(pool(), pool(name, minimum=minimum, zones=ZONES, **changes))


def test_all_findings_come_at_once():
    found = rules(shoot(pool("A", "nope", zones=["x"]), pool("b", minimum=0, zones=ZONES)))
    assert sorted(found) == ["ha-scale-to-zero", "machine-type-unknown", "pool-name", "zone-unknown"]


def test_a_bad_ha_annotation_hides_the_ha_rules():
    assert rules(with_batch(0, ha="ja")) == ["ha-annotation"]


def test_ha_inference_can_be_turned_off():
    assert rules(with_batch(0), pools={"inferHA": False}) == []


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (with_batch(0), with_batch(0, maximum=9), []),
        (with_batch(0), shoot(pool("batch", minimum=0, zones=ZONES), pool()), []),
        (with_batch(0), with_batch(2), []),
        (with_batch(-1), with_batch(0), []),
        (with_batch(1, ha="ja"), with_batch(1, ha="true"), []),
        (with_batch(2, maximum=1, ha="false"), with_batch(2, maximum=2, ha="false"), []),
        (with_batch(2), with_batch(1), ["ha-minimum"]),
        (with_batch(1), with_batch(0), ["ha-scale-to-zero"]),
        (with_batch(0), with_batch(0, "other"), ["ha-scale-to-zero"]),
        (shoot(pool(type="gone")), shoot(pool(type="gone", maximum=9)), []),
        (shoot(pool(type="gone")), shoot(pool(type="gone-too")), ["machine-type-unknown"]),
        (shoot(pool(zones=["x"])), shoot(pool(zones=["x", "y"], maximum=6)), ["zone-unknown"]),
        (shoot(pool(zones=[A, A])), shoot(pool(zones=[A, A, A], maximum=6)), ["zone-duplicate"]),
        (shoot(pool(minimum=600, maximum=900)), shoot(pool(minimum=550, maximum=900)), []),
        (shoot(pool(minimum=600, maximum=900)), shoot(pool(minimum=601, maximum=900)), ["nodes-limit"]),
        (shoot(pool(zones=[1])), shoot(pool("b"), pool(zones=[1])), []),
        (shoot(pool(zones=[1])), shoot(pool("b", zones=[1]), pool(zones=[1])), ["field-invalid"]),
        (shoot(), shoot(pool(minimum=-1), metadata={"deletionTimestamp": "2027-01-01T00:00:00Z"}), []),
    ],
)
def test_the_ratchet(old, new, expected):
    assert rules(new, old) == expected


def test_a_shoot_whose_profile_is_gone_can_be_edited():
    assert rules(shoot(pool(maximum=9)), shoot(), cloud_profile=None) == []


def test_moving_to_a_profile_without_the_machine_type_brings_a_violation_in():
    moved = submission(shoot(cloudProfile={"name": "other"}), shoot())
    moved.profile = submission(shoot(), cloud_profile=profile(name="other", machineTypes=[])).profile
    assert [ruling.rule for ruling in Validator(config()).judge_shoot(moved, TODAY)] == ["machine-type-unknown"]


def test_repairing_the_profile_reference_does_not_bring_in_what_it_hid():
    repaired = submission(shoot(pool(zones=["x"])), shoot(pool(zones=["x"]), cloudProfile={"name": "gone"}))
    repaired.old_profile = None
    assert Validator(config()).judge_shoot(repaired, TODAY) == []


def imaged(*images):
    pools = (
        pool(name, machine={"image": {"name": image[0], "version": image[1:]}})
        for name, image in zip("abc", images, strict=False)
    )
    return shoot(*pools)


def ranged(**ranges):
    return shoot(pool(minimum=3), networking=ranges)


@pytest.mark.parametrize(
    ("old", "new", "action"),
    [
        (imaged("a1", "a1"), imaged("a2", "a1"), "warn"),
        (imaged("a2", "a2"), imaged("a2", "a2", "a1"), "warn"),
        (imaged("a2", "a2"), imaged("a2", "a2", "b2"), "deny"),
        (None, imaged("a2", "a1"), "deny"),
        (ranged(), ranged(nodes="10.0.0.0/30"), "warn"),
        (ranged(), ranged(pods="10.0.0.0/23"), "warn"),
        (ranged(nodes="10.0.0.0/16"), ranged(nodes="10.0.0.0/30"), "deny"),
        (None, ranged(nodes="10.0.0.0/30"), "deny"),
    ],
)
def test_what_controllers_must_send_is_warned_about_at_most(old, new, action):
    assert [each.action for each in judge(new, old, rules=QUIET, policy={"sameImage": True})] == [action]


def test_the_gate_turns_validation_off():
    off = Config.read({"featureGates": {"WorkerPoolValidation": False}})
    assert Validator(off).judge_shoot(submission(with_batch(0)), TODAY) == []


@pytest.mark.parametrize(
    ("setting", "actions"), [("deny", ["deny"]), ("warn", ["warn"]), ("audit", ["audit"]), (False, [])]
)
def test_each_rule_takes_an_action(setting, actions):
    assert [each.action for each in judge(with_batch(1), rules={**QUIET, "ha-minimum": setting})] == actions


def test_too_many_nodes_at_the_maximum_only_ever_warn():
    tight = shoot(networking={"nodes": "10.0.0.0/30"})
    assert [each.action for each in judge(tight, rules={**QUIET, "network-capacity": "deny"})] == ["warn"]


@pytest.mark.parametrize(
    ("exception", "action"),
    [
        ({"namespace": "garden-*", "name": "s", "expires": "2027-01-15"}, "audit"),
        ({}, "audit"),
        ({"expires": "2027-01-14"}, "deny"),
        ({"namespace": "garden"}, "deny"),
        ({"name": "t*"}, "deny"),
        ({"rules": ["ha-zones"]}, "deny"),
    ],
)
def test_exceptions(exception, action):
    [ruling] = judge(with_batch(1), rules=QUIET, exceptions=[{"rules": ["ha-minimum"], **exception}])
    assert (ruling.action, bool(ruling.exemption)) == (action, action == "audit")


def test_our_copy_of_a_shoot_level_value_is_reported_there():
    stored = Garden().send(shoot(pool(kubelet={}), kubelet={"kubeReserved": {"cpu": "2"}}))
    assert [each.field for each in judge(stored)] == ["spec.kubernetes.kubelet.kubeReserved.cpu"]


@pytest.mark.parametrize(
    ("document", "field", "says"),
    [
        (shoot(pool(zones=[A, 1])), "spec.provider.workers[0].zones[1]", "got the number 1; put it in quotes"),
        (shoot(pool(zones=[None])), "spec.provider.workers[0].zones[0]", "got null"),
        (shoot(pool(minimum=True)), "spec.provider.workers[0].minimum", "got the boolean true"),
        (shoot(pool(minimum=1.5)), "spec.provider.workers[0].minimum", "expected a whole number"),
        (shoot(pool(maximum=2**31)), "spec.provider.workers[0].maximum", "out of range"),
        (shoot(pool(ha=False)), f"spec.provider.workers[0].annotations[{HA}]", "put it in quotes"),
        (shoot("a"), "spec.provider.workers[0]", 'expected a map, got the string "a"'),
        (shoot(provider={"workers": {}}), "spec.provider.workers", "expected a list"),
        (shoot(kubelet=[]), "spec.kubernetes.kubelet", "expected a map"),
        (shoot(kubelet={"maxPods": "9"}), "spec.kubernetes.kubelet.maxPods", "without quotes"),
        (
            shoot(kubelet={"kubeReserved": {"cpu": "1e999999999"}}),
            "spec.kubernetes.kubelet.kubeReserved.cpu",
            "out of range",
        ),
        (
            shoot(kubelet={"kubeReserved": {"cpu": "9" * 10**6}}),
            "spec.kubernetes.kubelet.kubeReserved.cpu",
            '999..." is not',
        ),
        (
            shoot(kubelet={"evictionHard": {"memoryAvailable": "5 %"}}),
            "spec.kubernetes.kubelet.evictionHard.memoryAvailable",
            "like 100Mi or 5%",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_field_is_named(document, field, says):
    [ruling] = judge(document)
    assert (ruling.rule, ruling.action, ruling.field) == ("field-invalid", "deny", field)
    assert says in ruling.message


def test_unreadable_fields_are_all_named():
    assert rules(shoot(pool(minimum="1", zones=[1]), region=1)) == ["field-invalid"] * 3


def test_names_that_look_alike_still_get_the_closest():
    names = [f"{index:064b}".replace("0", "a").replace("1", "b") for index in range(2000)]
    own = profile(machineTypes=[{"name": name, "cpu": 2, "memory": "8Gi"} for name in [*names, "standard-8-highmem"]])
    [ruling] = judge(shoot(pool(type="Xtandard-8-highmeX")), cloud_profile=own)
    assert ruling.message.endswith('did you mean "standard-8-highmem"?')


@pytest.mark.parametrize(("name", "action"), [("own", "audit"), ("other", "deny")])
def test_an_exception_can_name_a_profile(name, action):
    exception = {"namespace": "garden-demo", "name": name, "rules": ["profile-override"], "expires": "2027-01-15"}
    own = read_profile(namespaced_profile({"*": {"memory": "-1"}}))
    [ruling] = Validator(config(exceptions=[exception])).judge_profile(own, lambda: None, TODAY)
    assert ruling.action == action


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, []),
        ({"rules": {**QUIET, "ha-annotation": "warn"}}, ["ha-scale-to-zero"]),
        ({"exceptions": [{"rules": ["ha-annotation"]}]}, ["ha-scale-to-zero"]),
    ],
)
def test_a_hidden_finding_is_tolerated_only_behind_one_that_denies(settings, expected):
    assert rules(with_batch(0, ha="true"), with_batch(0, ha="yes"), **settings) == expected
    assert rules(with_batch(0, ha="yes", maximum=9), with_batch(0, ha="yes"), **settings) == []
