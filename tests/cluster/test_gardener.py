"""The simulation in `tests/support`, held to what a real gardener-apiserver stored and admitted."""

import pytest

from tests.support.garden import Garden
from tests.support.gardener import clone, managed_keys
from tests.support.kubectl import VERBS, RealShoot
from tests.support.objects import LARGE, STATIC, block, pool, workers
from tests.support.objects import real_shoot as shoot
from tests.support.recorded import assert_recorded, needs_gardener, recorded
from webhook.admission.mutation import Mutation

SIMULATED = {"failSwapOn", "imageGCHighThresholdPercent", "imageGCLowThresholdPercent", "serializeImagePulls"}
SIMULATED |= {"kubeReserved", "maxPods", "registryBurst", "evictionHard", "maxParallelImagePulls"}
INJECT = "inject"
"""A step in which someone else gives the first pool a block, as the webhook does."""
INJECTED = {"registryBurst": 3, "kubeReserved": LARGE}
BIG = {"kubeReserved": {"memory": "9Gi"}}
PINNED = {"kubernetes": {"version": "1.33.5"}}


def own(**kubelet):
    return shoot(pool(kubelet=kubelet))


HISTORIES = {
    "defaults": [shoot(), own()],
    "stamp": [shoot(kubelet={"kubeReserved": {"pid": "40k"}}), shoot(kubelet={"kubeReserved": {"cpu": "1"}}), shoot()],
    "writers": [
        shoot(kubelet=each and {"kubeReserved": each})
        for each in (STATIC, STATIC, None, {"memory": "1Gi"}, {"memory": "2Gi"}, {"memory": "1Gi"}, {"cpu": "1"}, None)
    ],
    "mask-64": [shoot(kubelet={"maxPods": 64}), shoot(kubelet={"maxPods": 65}), shoot(kubelet={"maxPods": 127})],
    "mask-250": [own(maxPods=250), own(maxPods=511), shoot()],
    "capacity": [own(**BIG), own(kubeReserved={"cpu": "2"}), own(kubeReserved={"cpu": "1999m"}), shoot(kubelet=BIG)],
    "carried": [
        shoot(pool("a", "r6i.4xlarge", kubelet=BIG), pool("b", **PINNED)),
        shoot(pool("b", **PINNED), pool("a", "r6i.4xlarge", kubelet=BIG)),
        shoot(pool("a", "r6i.4xlarge", kubelet=BIG), pool("b", **PINNED)),
    ],
    "unpinned": [shoot(pool("a", "r6i.4xlarge", kubelet=BIG), pool("b"))],
    "image-gc": [
        own(imageGCLowThresholdPercent=60),
        own(imageGCLowThresholdPercent=50, imageGCHighThresholdPercent=50),
    ],
    "pulls": [own(maxParallelImagePulls=5), own(maxParallelImagePulls=5, serializeImagePulls=True)],
    "kept": [shoot(), INJECT, shoot(pool(maximum=9)), own(maxPods=9)],
    "merged": [own(maxPods=9), INJECT, own(maxPods=9, kubeReserved={"cpu": "1"}), own(maxPods=9), shoot()],
    "reordered": [shoot(pool("a"), pool("b")), INJECT, shoot(pool("b"), pool("a"))],
}


def observed(subject, admitted):
    if not admitted:
        return None
    kubernetes = subject.stored["spec"]["kubernetes"]
    blocks = {"": kubernetes["kubelet"]} | {name: block(subject.stored, name) for name in workers(subject.stored)}
    values = {name: each and {key: each[key] for key in each.keys() & SIMULATED} for name, each in blocks.items()}
    mask = kubernetes["kubeControllerManager"]["nodeCIDRMaskSize"]
    return {"mask": mask, "blocks": values, "managed": sorted(managed_keys(subject.stored))}


def play(name, subject, inject):
    results = []
    for step in HISTORIES[name]:
        if step == INJECT:
            worker = subject.stored["spec"]["provider"]["workers"][0]
            inject({"kubelet": {**worker.get("kubernetes", {}).get("kubelet", {}), **clone(INJECTED)}})
        else:
            results.append(observed(subject, subject.offer(step)))
    return results


@pytest.mark.parametrize("client", VERBS)
@pytest.mark.parametrize("name", HISTORIES)
def test_the_simulation_answers_as_gardener_did(name, client):
    def inject(kubernetes):
        garden.stored["spec"]["provider"]["workers"][0]["kubernetes"] = kubernetes

    garden = Garden(client, gardener_defaults=True, stamp=True, featureGates={"WorkerPoolValidation": False})
    garden.mutate = lambda *_: Mutation()
    assert play(name, garden, inject) == recorded("histories")[f"{name}/{client}"]


@needs_gardener
def test_the_fixture_is_what_gardener_answers(landscape_plane):
    def results(name, client):
        subject = RealShoot(landscape_plane, client, f"{name}-{client[0]}")
        path = "/spec/provider/workers/0/kubernetes"
        return play(name, subject, lambda value: subject.patch({"op": "add", "path": path, "value": value}))

    assert_recorded("histories", {f"{name}/{client}": results(name, client) for name in HISTORIES for client in VERBS})
