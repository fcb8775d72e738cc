import pytest

from tests.support.objects import pool, shoot
from webhook.gardener.effects import Effects, is_hashed
from webhook.model.shoot import Shoot

REPLACED, MAY, IN_PLACE, KEPT = "replaced", "may be replaced", "updated in place", "kept"
WAITING = {"credentials": {"rotation": {"serviceAccountKey": {"pendingWorkersRollouts": [{"name": "b"}]}}}}
CA_WAITING = {"credentials": {"rotation": {"certificateAuthorities": {"pendingWorkersRollouts": [{"name": "b"}]}}}}


def state(version="1.34.3", image=("linux", "7.1.0"), dns=None, proxy=None, operation=None, status=None, **worker):
    machine = {"image": dict(zip(("name", "version"), image, strict=False))}
    document = shoot(
        pool(machine=machine, **worker),
        kubernetes={"version": version, "kubeProxy": proxy},
        systemComponents={"nodeLocalDNS": {"enabled": dns}},
        annotations=operation and {"gardener.cloud/operation": operation},
    )
    return Shoot.of(document | {"status": status})


def reserving(**values):
    return state(kubelet={"kubeReserved": values})


def evicting(**values):
    return state(kubelet={"evictionHard": values})


IPVS = {"mode": "IPVS"}
AUTO = {"updateStrategy": "AutoInPlaceUpdate"}


@pytest.mark.parametrize(
    ("old", "new", "effect", "reason"),
    [
        (state(), state(maximum=9), KEPT, None),
        (state(), state(type="x"), REPLACED, "machine.type changes from m6i.large to x"),
        (state(), state(volume={"size": "9Gi"}), REPLACED, "volume.size changes from unset to 9Gi"),
        (state(volume={"type": "a"}), state(), REPLACED, "volume.type changes from a to unset"),
        (state(), state(cri={"name": "containerd"}), KEPT, None),
        (state(), state(cri={"name": "x"}), REPLACED, "cri.name changes from containerd to x"),
        (state(), state(image=()), KEPT, None),
        (state(), state(image=("linux",)), KEPT, None),
        (state(), state(image=("other",)), REPLACED, "machine.image.name changes from linux to other"),
        (state(image=()), state(), MAY, "machine.image.name changes from unset to linux"),
        (state(), state(image=("linux", "7.1.1")), REPLACED, "machine.image.version changes from 7.1.0 to 7.1.1"),
        (state(), state(image=("linux", "7")), MAY, "machine.image.version changes from 7.1.0 to 7"),
        (state(image=("linux", "7")), state(), MAY, "machine.image.version changes from 7 to 7.1.0"),
        (state(image=("linux",)), state(), MAY, "machine.image.version changes from unset to 7.1.0"),
        (state(), state(image=("linux", "7.10")), REPLACED, "machine.image.version changes from 7.1.0 to 7.10"),
        (state(), state("1.34.4"), KEPT, None),
        (state(), state("1.34"), KEPT, None),
        (state(), state("1.35"), REPLACED, "the Kubernetes minor version changes from 1.34 to 1.35"),
        (state(), state(""), MAY, "the Kubernetes minor version changes from 1.34 to unset"),
        (state(), state("1.35.0", kubernetes={"version": "1.34.3"}), KEPT, None),
        (state(), state(dns=True), KEPT, None),
        (state("1.33.5"), state("1.33.5", dns=True), REPLACED, "node-local DNS changes from off to on"),
        (state("1.33.5", dns=True), state("1.33.5"), REPLACED, "node-local DNS changes from on to off"),
        (state("1.33.5", dns=True), state("1.33.5", dns=True, proxy=IPVS), KEPT, None),
        (state(""), state("", dns=True), MAY, "node-local DNS changes from off to on"),
        (state("1.x"), state("1.x", dns=True), MAY, "node-local DNS changes from off to on"),
        (state("", dns=True), state("", dns=True), KEPT, None),
        (state(proxy=IPVS), state(proxy=IPVS, dns=True), REPLACED, "node-local DNS changes from off to on"),
        (state(), state(proxy=IPVS), KEPT, None),
        (
            state(dns=True),
            state(dns=True, proxy=IPVS),
            REPLACED,
            "kube-proxy's mode changes while node-local DNS is on",
        ),
        (
            state("", dns=True),
            state("", dns=True, proxy=IPVS),
            MAY,
            "kube-proxy's mode changes while node-local DNS is on",
        ),
        (state(dns=True), state(dns=True, proxy={**IPVS, "enabled": False}), KEPT, None),
        (state("1.33.5", **AUTO), state("1.33.5", dns=True, **AUTO), KEPT, None),
        (state(**AUTO), state("1.35.0", **AUTO), IN_PLACE, "the Kubernetes minor version changes from 1.34 to 1.35"),
        (reserving(memory="1Gi"), reserving(memory="1024Mi"), KEPT, None),
        (
            reserving(memory="1Gi"),
            reserving(memory=2**30),
            REPLACED,
            "kubeReserved.memory changes from 1Gi to 1073741824",
        ),
        (reserving(pid=1), reserving(), REPLACED, "kubeReserved.pid changes from 1 to unset"),
        (state(), reserving(), REPLACED, "an empty kubeReserved comes or goes"),
        (evicting(), state(), REPLACED, "an empty evictionHard comes or goes"),
        (evicting(), evicting(future="1%", nodeFSAvailable=""), KEPT, None),
        (
            state(),
            evicting(imageFSInodesFree="1%"),
            REPLACED,
            "evictionHard.imageFSInodesFree changes from unset to 1%",
        ),
        (state(), state(kubelet={"cpuManagerPolicy": "none"}), REPLACED, "cpuManagerPolicy changes from unset to none"),
        (state(), state(kubelet={"maxPods": 9, "evictionSoft": {"memoryAvailable": "1%"}}), KEPT, None),
        (state(), state(volume={"encrypted": True}), MAY, "volume.encrypted changes, which the provider may count"),
        (state(), state(dataVolumes=[{"size": "1Gi"}]), MAY, "dataVolumes changes, which the provider may count"),
        (state(), state(providerConfig={"a": 1}), MAY, "providerConfig changes, which the provider may count"),
        (state(providerConfig=["x" * 2000]), state(providerConfig=["x" * 2000]), KEPT, None),
        (state(providerConfig={"a": 1, "b": 2}), state(providerConfig={"b": 2, "a": 1}), KEPT, None),
        (state(), state(type="x", providerConfig={}), REPLACED, "machine.type changes from m6i.large to x"),
        (state(), state(operation="reconcile; rotate-ca-start"), REPLACED, "a credentials rotation starts"),
        (state(operation="rotate-ca-start"), state(operation="rotate-ca-start;reconcile"), KEPT, None),
        (state(), state(operation="rotate-ca-start-without-workers-rollout"), KEPT, None),
        (state(), state(operation="rollout-workers=b,a"), REPLACED, "a rollout is requested"),
        (state(), state(operation="rollout-workers=*"), REPLACED, "a rollout is requested"),
        (state(), state(operation="rollout-workers=b;other=a"), KEPT, None),
        (state(), state(operation="rotate-rollout-workers=b,a"), REPLACED, "a credentials rotation reaches it"),
        (state(status=WAITING), state(operation="rotate-rollout-workers=b,a"), KEPT, None),
        (state(status=CA_WAITING), state(operation="rotate-rollout-workers=a"), KEPT, None),
        (
            state(name="b", status=WAITING),
            state(name="b", operation="rotate-rollout-workers=b"),
            REPLACED,
            "a credentials rotation reaches it",
        ),
    ],
)
def test_the_effect_on_a_pool(old, new, effect, reason):
    [found] = Effects(old, new).all()
    assert (found.name, found.effect, found.reasons) == (new.workers[0].name, effect, (reason,) if reason else ())
    assert found.rolls == (effect in (REPLACED, IN_PLACE))


def test_a_renamed_pool_is_removed_and_added():
    effects = Effects(Shoot.of(shoot(pool("a"), pool("b"), pool("c"))), Shoot.of(shoot(pool("d"), pool("b")))).all()
    assert [each[:2] for each in effects] == [("d", "added"), ("b", KEPT), ("a", "removed"), ("c", "removed")]
    assert [each.effect for each in Effects(None, state()).all()] == ["added"]


@pytest.mark.parametrize("rotation", ["rotate-credentials-start", "rotate-serviceaccount-key-start"])
def test_operations_add_up(rotation):
    pools = pool("a"), pool("b")
    for operations in (
        f"rollout-workers=a;{rotation}",
        "rollout-workers=a;rotate-rollout-workers=b",
        "rollout-workers=a;rollout-workers=b",
        "rotate-rollout-workers=a;rotate-rollout-workers=b",
        "rollout-workers=a;rollout-workers=*",
    ):
        new = Shoot.of(shoot(*pools, annotations={"gardener.cloud/operation": operations}))
        assert [each.effect for each in Effects(Shoot.of(shoot(*pools)), new).all()] == [REPLACED] * 2


def test_which_settings_are_hashed():
    paths = [("kubeReserved", "cpu"), ("evictionHard", "memoryAvailable"), ("cpuManagerPolicy",), ("maxPods",)]
    assert [is_hashed(path) for path in paths] == [True, True, True, False]
