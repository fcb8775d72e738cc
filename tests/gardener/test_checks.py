"""Each of Gardener's refusals with its field and its advice, beside the nearest change that it admits."""

from datetime import UTC, datetime

import pytest

from tests.support.objects import A, B, pool, profile, shoot
from webhook.gardener.checks import refusals
from webhook.gardener.checks.change import Change
from webhook.model.offer import Offer, offer_of
from webhook.model.profile_reader import read_profile
from webhook.model.shoot import Shoot

NOW, PAST = datetime(2027, 1, 1, tzinfo=UTC), {"expirationDate": "2020-01-01T00:00:00Z"}
IN_PLACE = {"inPlaceUpdates": {"supported": True, "minVersionForUpdate": "9.0.0"}}
PROFILE = profile(
    kubernetes={
        "versions": [{"version": f"1.{minor}.0"} for minor in (9, 10, 11, 13)] + [{"version": "1.12.0", **PAST}]
    },
    machineImages=[
        {
            "name": "linux",
            "versions": [
                {"version": "8.0.0", **PAST},
                {"version": "9.0.0", "cri": [{"name": "containerd", "containerRuntimes": [{"type": "gvisor"}]}]},
                {"version": "10.0.0", **IN_PLACE},
                {"version": "11.0.0", **IN_PLACE, **PAST},
            ],
        }
    ],
    volumeTypes=[{"name": "io1", "minSize": "100G"}, {"name": "gp2"}, {"name": "local"}],
    regions=[{"name": "eu-west-1", "zones": [{"name": A, "unavailableVolumeTypes": ["local"]}, {"name": B}]}],
)
OFFER = offer_of(read_profile(PROFILE))
AUTO, MANUAL = {"updateStrategy": "AutoInPlaceUpdate"}, {"updateStrategy": "ManualInPlaceUpdate", "maxSurge": None}
PENDING = {"status": {"inPlaceUpdates": {"pendingWorkerUpdates": {"autoInPlaceUpdate": ["a"]}}}}
FORCED = {"gardener.cloud/operation": "force-in-place-update"}
MASK = "spec.kubernetes.kubeControllerManager.nodeCIDRMaskSize"


def state(version="1.11.0", own="", image="linux 9.0.0", arch="amd64", provider=(), level=(), annotations=None, **more):
    machine = {"architecture": arch, "image": dict(zip(("name", "version"), image.split(), strict=False))}
    worker = pool(machine=machine) | {"volume": {"type": "gp2", "size": "50Gi"}, "maxSurge": 1} | more
    worker |= {"kubernetes": {"version": own}} if own else {}
    document = shoot(worker, kubernetes={"version": version, **dict(level)}, annotations=annotations)
    document["spec"]["provider"] |= dict(provider)
    return document


def mask(size, pods=None):
    return {"kubeControllerManager": {"nodeCIDRMaskSize": size}, "kubelet": {"maxPods": pods} if pods else {}}


def zones(*names):
    return {"infrastructureConfig": {"networks": {"zones": [{"name": name} for name in names]}}}


def found(old, new, offer=OFFER):
    def short(each):
        field = each.field.replace("spec.provider.workers[0]", "pool")
        return f"{each.rule.removeprefix('gardener-')} {field}: {each.message}".replace(': pool "a": ', ": ")

    return [short(each) for each in refusals(Change(Shoot.of(new), old and Shoot.of(old), offer, None, NOW))]


USE = "use 1.13.0, 1.11.0, 1.10.0, 1.9.0"
VERSION, OWN, IMAGE = "spec.kubernetes.version", "pool.kubernetes.version", "pool.machine.image.version"
NO_POOL = state(name="other")
REFUSED = [
    (None, state("1.99.0"), f'version-unknown {VERSION}: the profile has no Kubernetes version "1.99.0"; {USE}'),
    (
        None,
        state("1.99"),
        f'version-unknown {VERSION}: the profile has no Kubernetes supported version for "1.99"; {USE}',
    ),
    (None, state("1.12.0"), f"version-expired {VERSION}: Kubernetes 1.12.0 has expired; {USE}"),
    (
        state(),
        state("1.10.0"),
        f"version-downgrade {VERSION}: Kubernetes cannot go back from 1.11.0 to 1.10.0; keep 1.11.0",
    ),
    (
        state(),
        state("1.13.0"),
        f"version-skip {VERSION}: Kubernetes cannot skip a minor version from 1.11.0 to 1.13.0; go to 1.12 first",
    ),
    (
        state(),
        state(own="1.10.0"),
        f"version-downgrade {OWN}: Kubernetes cannot go back from 1.11.0 to 1.10.0; keep 1.11.0",
    ),
    (
        state(own="1.9.0", **AUTO),
        state(**AUTO),
        f"version-skip {OWN}: Kubernetes cannot skip a minor version from 1.9.0 to 1.11.0; go to 1.10 first",
    ),
    (
        None,
        state(own="1.13.0"),
        f"version-skew {OWN}: Kubernetes 1.13.0 is newer than the control plane's 1.11.0; upgrade that first",
    ),
    (
        None,
        state("1.13.0", "1.9.0"),
        f"version-skew {OWN}: Kubernetes 1.9.0 is over 3 minors behind the control plane's 1.13.0; upgrade the pool",
    ),
    (
        state("1.13.0", name="other"),
        state("1.13.0", "1.12.0"),
        f"version-expired {OWN}: Kubernetes 1.12.0 has expired; {USE}",
    ),
    (None, state(image=""), 'image-architecture pool.machine: no image of the profile runs on "amd64"'),
    (
        None,
        state(image="linus"),
        'image-unknown pool.machine.image.name: the profile has no image "linus"; did you mean "linux"?',
    ),
    (None, state(image="bsd"), 'image-unknown pool.machine.image.name: the profile has no image "bsd"; use linux'),
    (None, state(image="linux 7"), f"image-version {IMAGE}: image linux 7 is not in the profile; use 10.0.0, 9.0.0"),
    (
        None,
        state(image="linux", arch="arm64"),
        f"image-version {IMAGE}: image linux for arm64 is not in the profile; use another image",
    ),
    (
        state(),
        state(arch="arm64"),
        f'image-architecture {IMAGE}: image linux 9.0.0 does not run on "arm64"; use another image',
    ),
    (
        state(),
        state(image="linux 8.0.0"),
        f"image-expired {IMAGE}: image linux 8.0.0 is expired; use 11.0.0, 10.0.0, 9.0.0",
    ),
    (None, state(**AUTO), f"in-place {IMAGE}: image linux 9.0.0 cannot be updated in place; use 10.0.0"),
    (
        state(image="linux 8.0.0", **AUTO),
        state(image="linux 10.0.0", **AUTO),
        f"in-place {IMAGE}: image linux 10.0.0 cannot be reached in place from the stored version; use another image",
    ),
    (
        state(image="linux 11.0.0", **AUTO),
        state(image="linux 10.0.0", **AUTO),
        f"in-place {IMAGE}: image linux 10.0.0 cannot be reached in place from the stored version; use 11.0.0",
    ),
    (
        state(),
        state(cri={"name": "docker"}),
        'cri pool.cri.name: image linux 9.0.0 has no CRI "docker"; use containerd',
    ),
    (
        None,
        state(cri={"containerRuntimes": [{"type": "gvisor"}, {"type": "kata"}]}),
        'cri pool.cri.containerRuntimes[1].type: image linux 9.0.0 has no runtime "kata"; it has gvisor',
    ),
    (
        state(cri={"containerRuntimes": [{"type": "gvisor"}]}),
        state(image="linux 10.0.0", cri={"containerRuntimes": [{"type": "gvisor"}]}),
        'cri pool.cri.containerRuntimes[0].type: image linux 10.0.0 has no runtime "gvisor"; it has none',
    ),
    (
        None,
        state(volume={"type": "io1", "size": "1G"}),
        'volume-unit pool.volume.size: size "1G" must be whole Gi, like 50Gi',
    ),
    (
        None,
        state(dataVolumes=[{"size": "1Ti"}]),
        'volume-unit pool.dataVolumes[0].size: size "1Ti" must be whole Gi, like 50Gi',
    ),
    (
        None,
        state(volume={"type": "io1", "size": "93Gi"}),
        'volume-size pool.volume.size: 93Gi is too small for "io1"; use 94Gi or more',
    ),
    (
        state(),
        state(volume={"type": "local", "size": "1Gi"}),
        'volume-type pool.volume.type: volume type "local" is not usable in its zones; use io1, gp2',
    ),
    (
        None,
        state(volume={"type": "gp9", "size": "1Gi"}, zones=[B]),
        'volume-type pool.volume.type: volume type "gp9" is not in the profile; use io1, gp2, local',
    ),
    (
        state(),
        state(volume=None),
        "aws-volume pool.volume: AWS needs a volume with a type; set volume: {type: io1, size: 50Gi}",
    ),
    (
        None,
        state(zones=[A, B], provider=zones(A)),
        f'aws-zone pool.zones[1]: infrastructureConfig has no zone "{B}"; add it there, or use {A}',
    ),
    (
        None,
        state(provider={"infrastructureConfig": {}}),
        f'aws-zone pool.zones[0]: infrastructureConfig has no zone "{A}"; add it there, or use none',
    ),
    (None, state(provider={"type": "gcp"}), 'provider-type spec.provider.type: "gcp" is not the profile\'s; use "aws"'),
    (
        state(provider={"type": "gcp"}),
        state(),
        'provider-type spec.provider.type: "aws" is not the stored Shoot\'s; use "gcp"',
    ),
    (state(), state(level=mask(23)), f"max-pods {MASK}: the mask cannot change to /23; set it to the stored 24"),
    (
        None,
        state(level=mask(26)),
        f"max-pods {MASK}: a node's /26 has 62 addresses, too few for maxPods 110; lower maxPods",
    ),
    (
        None,
        state(level=mask(26, 62), kubernetes={"kubelet": {"maxPods": 63}}),
        f"max-pods {MASK}: a node's /26 has 62 addresses, too few for maxPods 63; lower maxPods",
    ),
    (None, state(maxSurge=-1), 'surge pool.maxSurge: "-1" must be 0 or more, or like 25%'),
    (None, state(maxSurge=None, maxUnavailable="101%"), "surge pool.maxUnavailable: 101% must be at most 100%"),
    (None, state(maxSurge="0%"), "surge pool.maxUnavailable: maxSurge and maxUnavailable are both 0; raise one"),
    (
        state(**MANUAL),
        state(maxUnavailable=0, **MANUAL),
        "surge pool.maxUnavailable: ManualInPlaceUpdate takes no maxUnavailable; remove it",
    ),
    (
        state(**AUTO),
        state(),
        "in-place pool.updateStrategy: it cannot switch between rolling and in-place updates; add a new pool instead",
    ),
    (
        state(**AUTO),
        state(volume={"type": "gp2", "size": "51Gi"}, **AUTO),
        "in-place pool.volume: volume cannot change in place; add a new pool instead",
    ),
    (
        state(**AUTO),
        state(cri={"name": "containerd"}, **AUTO),
        "in-place pool.cri.name: cri.name cannot change in place; add a new pool instead",
    ),
    (
        state(**AUTO),
        state(providerConfig={}, **MANUAL),
        "in-place pool.providerConfig: providerConfig cannot change in place; add a new pool instead",
    ),
    *(
        (state(**AUTO) | PENDING, new, "in-place pool: it cannot change while its in-place update is pending; wait")
        for new in (state(maximum=9, **AUTO), state("1.12.0", **AUTO), state(level={"kubelet": {"x": 1}}, **AUTO))
    ),
]
GCP = {"provider": {"type": "gcp", **zones()}}
ADMITTED = [
    (state("1.99.0"), state("1.99.0")),
    (state("1.99.0", name="other"), state("1.99.0", "1.99.0")),
    (state(), state("1.12.0")),
    (state("1.12.0", "1.9.0"), state("1.12.0", "1.12.0")),
    (state("1.12.0", "1.9.0"), state("1.12.0", "1.9.0")),
    (NO_POOL, state(own="1.10.0")),
    (state(image="gone 1"), state(image="gone 1")),
    (state(), state(image="linux 11.0.0")),
    (state(**AUTO), state(image="linux 10.0.0", **AUTO)),
    (state(cri={"name": "docker"}), state(cri={"name": "docker"})),
    (None, state(volume={"type": "io1", "size": "94Gi"}, provider=zones(B, A))),
    (state(volume={"type": "gp9", "size": "1Gi"}), state(volume={"type": "gp9", "size": "2Gi"})),
    (state(volume=None), state(volume=None)),
    (state(**GCP), state(volume=None, **GCP)),
    (None, state(level=mask(26, 62))),
    (None, state(maxSurge="200%", maxUnavailable="100%")),
    (None, state(maxSurge=0, maxUnavailable=101)),
    (state(**AUTO), state(volume={"type": "gp2", "size": "51Gi"}, **MANUAL)),
    (state(**AUTO, **GCP), state(providerConfig={}, **AUTO, **GCP)),
    (state(**AUTO) | PENDING, state(**AUTO)),
    (state(**AUTO) | PENDING, state(maximum=9, annotations=FORCED, **AUTO)),
    (None, state("1.99.0") | {"metadata": {"deletionTimestamp": "2027-01-01T00:00:00Z"}}),
    (None, state("1.99.0", minimum="1")),
]


@pytest.mark.parametrize(("old", "new", "expected"), REFUSED, ids=[each[2].partition(" ")[0] for each in REFUSED])
def test_refused(old, new, expected):
    assert found(old, new) == [expected]


@pytest.mark.parametrize(("old", "new"), ADMITTED)
def test_admitted(old, new):
    assert found(old, new) == []


def test_without_an_offer_nothing_is_held_against_one():
    assert found(None, state("1.99.0", image="gone 1", volume={"type": "gp9", "size": "1Gi"}), Offer()) == []
