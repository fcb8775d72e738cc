"""What Gardener fills in before any webhook."""

import pytest

from tests.gardener.test_checks import NOW
from tests.support.objects import STATIC, pool, profile, shoot, workers
from webhook.gardener.completion import completed
from webhook.model.profile_reader import read_profile
from webhook.model.shoot import Shoot

PREVIEW, DEPRECATED = {"classification": "preview"}, {"classification": "deprecated"}
LINUX = [{"version": "9.1.0", "inPlaceUpdates": {"supported": True}}, {"version": "9.10.0"}, {"version": "9.2.0"}]
LINUX += [{"version": "11.0.0", **PREVIEW}, {"version": "10.0.0", **DEPRECATED}, {"version": "9", **DEPRECATED}]
PROFILE = profile(
    kubernetes={"versions": [{"version": "1.9.1"}, {"version": "1.10.1"}, {"version": "1.10.2", **DEPRECATED}]},
    machineImages=[
        {"name": "linux", "versions": LINUX},
        {"name": "arm", "versions": [{"version": "1.0.0", "architectures": ["arm64"]}, {"version": "2.0.0"}]},
    ],
)
KUBELET = {"failSwapOn": True, "imageMinimumGCAge": "2m0s", "imageMaximumGCAge": "0s", "serializeImagePulls": True}
KUBELET |= {"imageGCHighThresholdPercent": 50, "imageGCLowThresholdPercent": 40}


def complete(new, old=None, stamp=False):
    return completed(Shoot.of(new), old and Shoot.of(old), read_profile(PROFILE), NOW, stamp=stamp).document()


def running(image, **more):
    named = {"image": dict(zip(("name", "version"), image.split(), strict=False))} if image else {}
    return shoot(pool(machine=named, **more))


@pytest.mark.parametrize(
    ("given", "expected"),
    [("", "1.10.1"), ("1", "1.10.1"), ("v1.9", "1.9.1"), ("1.1", "1.1"), ("1.10.2", "1.10.2"), ("1.9.", "1.9.")],
)
def test_a_kubernetes_version(given, expected):
    found = complete(shoot(pool(kubernetes={"version": given or "1"}), kubernetes={"version": given}))
    assert [each["kubernetes"]["version"] for each in (found["spec"], workers(found)["a"])] == [expected] * 2


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (None, running(""), "linux 9.10.0"),
        (None, running("", type="m7g.xlarge"), "arm 1.0.0"),
        (None, running("", updateStrategy="AutoInPlaceUpdate"), "linux 9.1.0"),
        (None, running("linux 9.2"), "linux 9.2.0"),
        (None, running("linux 10"), "linux 10.0.0"),
        (None, running("linux 11"), "linux 11"),
        (None, running("linux 9"), "linux 9"),
        (None, running("gone"), "gone"),
        (running("linux 9.1.0"), running(""), "linux 9.1.0"),
        (running("linux 9.1.0"), running("linux"), "linux 9.1.0"),
        (running("linux 9.1.0"), running("linux 9.2"), "linux 9.2.0"),
        (running("linux 9.1.0"), running("arm"), "arm 2.0.0"),
    ],
)
def test_an_image(old, new, expected):
    assert " ".join(workers(complete(new, old))["a"]["machine"]["image"].values()) == expected


@pytest.mark.parametrize(
    ("given", "added"),
    [
        ({}, {"updateStrategy": "AutoRollingUpdate", "maxSurge": 1, "maxUnavailable": 0}),
        ({"updateStrategy": "AutoInPlaceUpdate"}, {"maxSurge": 0, "maxUnavailable": 1}),
        ({"updateStrategy": "ManualInPlaceUpdate"}, {}),
    ],
)
def test_a_pools_defaults(given, added):
    sent = pool(type="unknown", machine={"image": {"name": "gone"}}, kubelet={}, **given)
    assert workers(complete(shoot(sent)))["a"] == sent | added | {
        "machine": sent["machine"] | {"architecture": "amd64"},
        "systemComponents": {"allow": True},
        "cri": {"name": "containerd"},
        "kubernetes": {"kubelet": {"failSwapOn": True}},
    }


@pytest.mark.parametrize(
    ("given", "stamp", "changes"),
    [
        ({"maxParallelImagePulls": 1}, False, {}),
        ({"maxParallelImagePulls": 2}, False, {"serializeImagePulls": False}),
        ({"kubeReserved": {"cpu": "1"}}, True, {"kubeReserved": STATIC | {"cpu": "1"}}),
    ],
)
def test_the_shoots_kubelet(given, stamp, changes):
    assert complete(shoot(kubelet=given), stamp=stamp)["spec"]["kubernetes"]["kubelet"] == KUBELET | given | changes


@pytest.mark.parametrize(("family", "expected"), [("IPv4", {"nodeCIDRMaskSize": 23}), ("IPv6", None)])
def test_the_mask_follows_the_pools(family, expected):
    found = complete(shoot(pool(kubelet={"maxPods": 250}), networking={"ipFamilies": [family]}))
    assert found["spec"]["kubernetes"].get("kubeControllerManager") == expected


def test_a_workerless_shoot_gets_only_its_version_and_an_unreadable_one_nothing():
    assert complete(shoot(provider={}))["spec"]["kubernetes"] == {"version": "1.10.1"}
    assert complete(shoot(region=1)) == shoot(region=1)
