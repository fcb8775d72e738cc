"""`plan`'s model of Gardener, held to what a real gardener-apiserver answered to generated changes.

With `GARDENER_APISERVER` set, the fixture is compared with that server too, and with `RECORD=1` written anew.
"""

import json
import os
import random
import time
from datetime import UTC, datetime

import pytest

from dev import ROOT, gardener
from dev.control_plane import ControlPlane
from tests.support.gardener import clone
from tests.support.objects import A, B, config, pool, profile, shoot, submission
from webhook.planning.landscape import Landscape

FIXTURE = ROOT / "tests/fixtures/gardener-verdicts-v1.84.json"
SEEDS = range(400)
PAST = "2020-01-01T00:00:00Z"
CONTAINERD = [{"name": "containerd"}]
VERSIONS = [
    "1.24.9",
    "1.26.1",
    "1.26.5",
    "1.27.2",
    "1.27.4",
    "1.27.6",
    "1.28.2",
    "1.28.3",
    "1.99.0",
    "1.27",
    "1.28",
    "1.9",
]
IMAGES = [
    {"name": name, "version": version}
    for name in ("linux", "other")
    for version in ("7.0.0", "7.1.0", "7.2.0", "8.0.0")
]
IMAGES += [
    {"name": "linux"},
    {"name": "other"},
    {"name": "linus", "version": "7.1.0"},
    {"name": "linux", "version": "9.9.9"},
]


def cloud_profile(expired):
    def version(number, classification=None, expires=False, **more):
        found = {"version": number, **more, **({"classification": classification} if classification else {})}
        return found | ({"expirationDate": PAST} if expires and expired else {})

    both = {
        "architectures": ["amd64", "arm64"],
        "cri": [{"name": "containerd", "containerRuntimes": [{"type": "gvisor"}]}],
    }
    versions = [version("1.28.3", "preview"), version("1.28.2", "supported"), version("1.27.6", "supported")]
    versions += [version(each, "deprecated", expires=True) for each in ("1.27.4", "1.26.1")]
    linux = [version("8.0.0", "preview", **both), version("7.2.0", **both), version("7.1.0", cri=CONTAINERD)]
    found = profile(
        kubernetes={"versions": [*versions, version("1.26.5"), version("1.24.9")]},
        machineImages=[
            {"name": "linux", "versions": [*linux, version("7.0.0", "deprecated", expires=True, **both)]},
            {"name": "other", "versions": [version("7.2.0", cri=CONTAINERD)]},
        ],
        volumeTypes=[
            {"name": "gp3", "class": "standard"},
            {"name": "io1", "class": "premium", "minSize": "100Gi"},
            {"name": "gone", "class": "standard", "usable": False},
            {"name": "local", "class": "standard"},
        ],
    )
    found["spec"]["regions"][0]["zones"][1]["unavailableVolumeTypes"] = ["local"]
    return clone(found)


def worker(name, **more):
    machine = {"architecture": "amd64", "image": {"name": "linux", "version": "7.1.0"}}
    return pool(name, machine=machine, volume={"type": "gp3", "size": "50Gi"}, cri={"name": "containerd"}) | more


def stored_manifest(index):
    first = worker("a", zones=[A, B][: 1 + index % 2])
    first["machine"]["image"]["version"] = ["7.1.0", "7.0.0", "7.2.0"][index % 3]
    second = worker("b", **({"kubernetes": {"version": "1.26.1"}} if index % 4 == 1 else {}))
    return shoot(first, second, name=f"s{index}", kubernetes={"version": ["1.27.6", "1.27.4", "1.26.5"][index // 4]})


def change(seed):
    """The earlier manifest, or None; and the new one."""
    rng = random.Random(seed)
    old = stored_manifest(seed % 12)
    new = clone(old)
    spec = new["spec"]
    if rng.random() < 0.25:
        spec["provider"]["workers"].append(worker("c"))
    for _ in range(rng.choice([1, 1, 2])):
        one = rng.choice(spec["provider"]["workers"][-1:] * 2 + spec["provider"]["workers"])
        target, key, values = rng.choice(
            [
                (spec["kubernetes"], "version", VERSIONS),
                (spec["kubernetes"], "version", VERSIONS),
                (one, "kubernetes", [{"version": each} for each in VERSIONS]),
                (one["machine"], "image", IMAGES),
                (one["machine"], "image", IMAGES),
                (one, "machine", [{"type": "m7g.xlarge", "architecture": "arm64", "image": each} for each in IMAGES]),
                (
                    one,
                    "cri",
                    [{"name": "containerd", "containerRuntimes": [{"type": each}]} for each in ("gvisor", "kata")],
                ),
                (one["volume"], "type", ["gp3", "io1", "gone", "local", "gp9"]),
                (one["volume"], "size", ["20Gi", "200Gi", "50G", "1Ti", "51200Mi"]),
                (one, "maxSurge", [0, 2, -1, "25%", "0%", "200%", "two"]),
                (one, "maxUnavailable", [0, 1, "100%", "101%"]),
                (spec["kubernetes"], "kubelet", [{"maxPods": each} for each in (30, 100, 128, 200, 300)]),
                (spec["kubernetes"], "kubeControllerManager", [{"nodeCIDRMaskSize": each} for each in (23, 24, 26)]),
                (spec["provider"], "type", ["aws", "gcp"]),
            ]
        )
        target[key] = clone(rng.choice(values))
    if rng.random() < 0.3:
        new["metadata"]["name"], old = "new", None
    return old, new


def outcome(document):
    """What was completed, or None for a refusal."""
    if document is None:
        return None
    kubernetes, pools = document["spec"]["kubernetes"], document["spec"]["provider"]["workers"]
    images = [" ".join(each["machine"]["image"][key] for key in ("name", "version")) for each in pools]
    versions = [each.get("kubernetes", {}).get("version", "-") for each in pools]
    return ", ".join(
        [kubernetes["version"], f"/{kubernetes['kubeControllerManager']['nodeCIDRMaskSize']}", *images, *versions]
    )


def modelled(seed):
    old, new = change(seed)
    landscape = Landscape(config(featureGates={"WorkerPoolValidation": False}), datetime(2027, 1, 1, tzinfo=UTC))
    preview = landscape.apply(submission(new, old, cloud_profile(expired=True)))
    return outcome(None if preview.rulings else preview.mutated.shoot.document()), preview.rulings


DIFFERENT_SINCE = (76, 80, 140, 203)
"""An expired image for a new pool, or as a downgrade. v1.84 admits both; `validateMachineImagesConstraints` no more."""


@pytest.mark.parametrize("seed", SEEDS)
def test_the_model_answers_as_gardener_did(seed):
    found, rulings = modelled(seed)
    assert (found == json.loads(FIXTURE.read_text())[str(seed)]) == (seed not in DIFFERENT_SINCE), (found, rulings)


if gardener.program():

    def test_the_fixture_is_what_gardener_answers(tmp_path):
        def apply(document, *flags):
            done = plane.kubectl("apply", *flags, "-o", "json", "-f", "-", stdin=document, check=not flags)
            return None if done.returncode else json.loads(done.stdout)

        with ControlPlane(tmp_path, with_gardener=True) as plane:
            apply(cloud_profile(expired=False))
            time.sleep(1)  # Its plugins read profiles from a cache.
            for index in range(12):
                apply(stored_manifest(index))
            apply(cloud_profile(expired=True))
            time.sleep(1)
            found = {str(seed): outcome(apply(change(seed)[1], "--dry-run=server")) for seed in SEEDS}
        if os.environ.get("RECORD"):
            FIXTURE.write_text(json.dumps(found, indent=0) + "\n")
        assert found == json.loads(FIXTURE.read_text())
