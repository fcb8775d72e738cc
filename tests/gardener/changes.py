"""Stored Shoots from Kubernetes 1.32 to 1.36, and valid and invalid edits of every field of their pools."""

import json
from itertools import cycle
from typing import NamedTuple

from tests.support.gardener import clone
from tests.support.objects import A, B, C, pool, profile, real_shoot
from tests.support.twins import assign

PAST = "2020-01-01T00:00:00Z"
MINORS = ["1.32", "1.33", "1.34", "1.35", "1.36"]
KINDS = ["plain", "pinned", "in-place", "capable"]


def cloud_profiles(expired):
    def version(number, classification="deprecated", expires=False, **more):
        return {"version": number, "classification": classification, **more} | (
            {"expirationDate": PAST} if expires and expired else {}
        )

    gvisor = {"cri": [{"name": "containerd", "containerRuntimes": [{"type": "gvisor"}]}]}
    plain, both = {"cri": [{"name": "containerd"}]}, {"architectures": ["amd64", "arm64"], **gvisor}
    in_place = {"inPlaceUpdates": {"supported": True, "minVersionForUpdate": "7.1.0"}}
    versions = [version(f"{minor}.7", "preview") for minor in MINORS]
    versions += [version(f"{minor}.5", "supported") for minor in MINORS]
    versions += [version(f"{minor}.3", expires=minor != "1.36") for minor in MINORS]
    linux = [
        version("8.0.0", "preview", **both),
        version("7.3.0", kubeletVersionConstraint=">= 1.33, <= 1.35", **both, **in_place),
        version("7.2.0", **both, **in_place),
        version("7.1.0", **plain, **in_place),
        version("7.0.0", expires=True, **both),
    ]
    first = profile(
        {},
        kubernetes={"versions": versions},
        machineImages=[
            {"name": "linux", "versions": linux},
            {"name": "other", "versions": [version("7.2.0", **plain)]},
        ],
        volumeTypes=[
            {"name": "gp3", "class": "standard"},
            {"name": "io1", "class": "premium", "minSize": "100Gi"},
            {"name": "gone", "class": "standard", "usable": False},
            {"name": "local", "class": "standard"},
        ],
    )
    first["spec"]["regions"][0]["zones"][1]["unavailableVolumeTypes"] = ["local"]

    # Its one architecture is named nowhere else, and one image needs a capability that one machine type lacks.
    capable = clone(first)
    capable["metadata"]["name"], spec = "capable", capable["spec"]
    spec["machineCapabilities"] = [
        {"name": "architecture", "values": ["arm64"]},
        {"name": "boot", "values": ["a", "b"]},
    ]
    for each in (*spec["machineTypes"], *(one for image in spec["machineImages"] for one in image["versions"])):
        each.pop("architecture", None), each.pop("architectures", None)
    for each in spec["machineTypes"]:
        each["capabilities"] = {"boot": ["a"] if each["name"] in ("m6i.large", "r6i.4xlarge") else ["b"]}
    spec["machineImages"][0]["versions"][2]["capabilityFlavors"] = [{"boot": ["b"]}]
    spec["machineImages"][0]["versions"][3]["capabilityFlavors"] = [{"boot": ["a"]}]
    return clone([first, capable])


def worker(name, image="7.1.0", **more):
    machine = {"image": {"name": "linux", "version": image}}
    return pool(name, machine=machine, volume={"type": "gp3", "size": "50Gi"}, cri={"name": "containerd"}) | more


def stored_manifest(kind, minor):
    first, second, spec = worker("a"), worker("b"), {"kubernetes": {"version": f"{minor}.5"}}
    if kind == "pinned":
        first = worker("a", "7.0.0", zones=[A, B], machineControllerManager={"autoPreserveFailedMachineMax": 2})
        first["kubernetes"] = {
            "kubelet": {"kubeReserved": {"memory": "3Gi"}, "evictionHard": {"memoryAvailable": "1%"}}
        }
        second["kubernetes"] = {"version": f"{MINORS[max(MINORS.index(minor) - 1, 0)]}.3"}
        spec |= {"systemComponents": {"nodeLocalDNS": {"enabled": True}}}
    elif kind == "in-place":
        first["updateStrategy"], second["updateStrategy"] = "AutoInPlaceUpdate", "ManualInPlaceUpdate"
    elif kind == "capable":
        spec |= {"cloudProfile": {"name": "capable"}}
    manifest = real_shoot(first, second, name=f"{kind}-{minor[2:]}", **spec)
    if kind == "plain" and minor < "1.34":
        del manifest["spec"]["cloudProfile"]
        manifest["spec"]["cloudProfileName"] = "example"
    if kind == "pinned" and minor < "1.34":
        manifest["spec"]["secretBindingName"] = manifest["spec"].pop("credentialsBindingName")
    return manifest


STORED = {each["metadata"]["name"]: each for each in (stored_manifest(kind, at) for kind in KINDS for at in MINORS)}

_VERSIONS = [*(f"{minor}.{patch}" for minor in MINORS for patch in (3, 5)), "1.34.7", "1.33", "1.35", "1.99.0", "1.9"]
_KUBELET = {
    "containerLogMaxFiles": [5, 1],
    "containerLogMaxSize": ["50Mi", "-1"],
    "cpuCFSQuota": [False],
    "cpuManagerPolicy": ["static", "none"],
    "evictionHard": [None, {}],
    "evictionHard.memoryAvailable": ["200Mi", "1%", "-1Mi", "120%"],
    **{f"evictionHard.{each}": ["7%"] for each in ("imageFSAvailable", "imageFSInodesFree", "nodeFSInodesFree")},
    "evictionHard.nodeFSAvailable": ["7%", "some"],
    "evictionHard.memoryAvailble": ["1Gi"],
    "evictionMaxPodGracePeriod": [30, -1],
    "evictionMinimumReclaim.memoryAvailable": ["1Mi", "-1Mi"],
    "evictionPressureTransitionPeriod": ["1m", "-1m"],
    "evictionSoft.memoryAvailable": ["300Mi", "x"],
    "evictionSoftGracePeriod.memoryAvailable": ["1m", "-1m"],
    "failSwapOn": [False],
    "featureGates": [{"AllBeta": True}, {"NoSuchGate": True}],
    "imageGCHighThresholdPercent": [80, 30, 101],
    "imageGCLowThresholdPercent": [10, 90],
    "imageMaximumGCAge": ["24h", "-1h"],
    "imageMinimumGCAge": ["5m", "-5m"],
    "imagePullCredentialsVerificationPolicy": ["AlwaysVerify", "Maybe"],
    "kubeReserved": [None, {}],
    "kubeReserved.cpu": ["80m", "200m", "2", "-1"],
    "kubeReserved.memory": ["1024Mi", "1073741824", "2Gi", "3Gi", "8Gi", "-1Gi"],
    "kubeReserved.pid": ["20000", "30k"],
    "kubeReserved.ephemeralStorage": ["1Gi"],
    "kubeReserved.memroy": ["2Gi"],
    "maxParallelImagePulls": [1, 5, 0],
    "maxPod": [30],
    "maxPods": [30, 254, 255, -1],
    "memorySwap.swapBehavior": ["LimitedSwap"],
    "podPidsLimit": [1000, 10],
    "podPIDsLimit": [1000],
    "podsPerCore": [10],
    "preloadedImagesVerificationAllowlist": [["registry.example/a"]],
    "protectKernelDefaults": [True],
    "registryBurst": [20, -1],
    "registryPullQPS": [10, -1],
    "seccompDefault": [True],
    "serializeImagePulls": [False],
    "singleProcessOOMKill": [True],
    "streamingConnectionIdleTimeout": ["5m", "1s"],
}
_POOL = {
    "annotations": [{"team": "a"}, {"no key": "a"}, {"shoot-admission/ha": "false"}],
    "caBundle": ["no certificate"],
    "clusterAutoscaler": [
        {"scaleDownUnneededTime": "5m"},
        {"scaleDownUtilizationThreshold": 2},
        {"scaleDownUneededTime": "5m"},
    ],
    "controlPlane": [{}],
    "cri": [None, {"name": "docker"}],
    "cri.containerRuntimes": [[{"type": "gvisor"}], [{"type": "kata"}], [{"type": "gvisor"}] * 2],
    "dataVolumes": [
        [{"name": name, "size": size, "type": "gp3"}] for name, size in (("d", "9Gi"), ("d", "9G"), ("D!", "9Gi"))
    ],
    "kubeletDataVolumeName": ["none"],
    "kubernetes": [None, {}],
    "kubernetes.version": _VERSIONS,
    **{f"kubernetes.kubelet.{path}": values for path, values in _KUBELET.items()},
    "labels": [{"team": "a"}, {"team": "a b"}],
    "machine.architecture": ["amd64", "arm64", "riscv"],
    "machine.image": [
        None,
        {"name": "other"},
        {"name": "other", "version": "7.2.0"},
        {"name": "linus", "version": "7.1.0"},
    ],
    "machine.image.providerConfig": [{"apiVersion": "linux.example/v1", "kind": "Image"}],
    "machine.image.version": [None, "7", "7.2", "7.0.0", "7.1.0", "7.2.0", "7.3.0", "8.0.0", "9.9.9"],
    "machine.type": ["t3.small", "m6i.xlarge", "r6i.4xlarge", "m4.large", "m7g.xlarge", "g5.2xlarge", "m6i.lrage"],
    "machineControllerManager": [
        None,
        {"machineDrainTimeout": "1h"},
        {"maxEvictRetries": -1},
        {"disableHealthTimeout": True},
    ],
    "maxSurg": [2],
    "maxSurge": [0, 2, -1, "25%", "0%", "200%", "two"],
    "maxUnavailable": [0, 1, "100%", "101%"],
    "maximum": [0, 1, 2, 9, 900, -1],
    "minimum": [0, 3, 4, -1],
    "name": ["renamed", "a", "b", "Capital", "sixteen-letters-"],
    "priority": [10, -2],
    "providerConfig": [{"apiVersion": "aws.provider.extensions.gardener.cloud/v1alpha1", "kind": "WorkerConfig"}],
    "sysctls": [{"net.core.somaxconn": "4096"}, {"no key": ""}],
    "systemComponents.allow": [False],
    "taints": [[{"key": "a", "effect": each}] for each in ("NoSchedule", "NoSchedul")]
    + [[{"key": "a", "efect": "NoSchedule"}]],
    "updateStrategy": ["AutoRollingUpdate", "AutoInPlaceUpdate", "ManualInPlaceUpdate", "Never"],
    "volume": [None],
    "volume.encrypted": [True],
    "volume.name": ["root", "No Name"],
    "volume.size": ["20Gi", "200Gi", "50G", "1Ti", "51200Mi"],
    "volume.type": ["io1", "gone", "local", "gp9"],
    "zones": [[A, B], [A, B, C], [B], [A, A], [A, "eu-west-1x"], None],
}
_OPERATIONS = [
    *("reconcile", "rotate-ca-start", "rotate-ca-complete", "repaint", "reconcile;rollout-workers=a"),
    *(f"rollout-workers={names}" for names in ("a", "*", "a,b", "c", "a,a", "")),
    "rotate-rollout-workers=c",
]
_SHOOT = {
    "metadata.annotations": [
        {f"{prefix}gardener.cloud/operation": each} for prefix in ("", "maintenance.") for each in _OPERATIONS
    ],
    "metadata.labels": [{"tier": "prod"}, {"tier": "a b"}],
    "spec.cloudProfile": [{"name": "example"}, {"name": "capable"}, {"name": "none"}],
    "spec.cloudProfileName": ["example"],
    "spec.hibernation.enabled": [True],
    "spec.kubernetes.kubeControllerManager.nodeCIDRMaskSize": [23, 24],
    "spec.kubernetes.kubeProxy": [{"mode": "IPVS"}, {"mode": "IPVS", "enabled": False}],
    **{f"spec.kubernetes.kubelet.{path}": values for path, values in _KUBELET.items()},
    "spec.kubernetes.version": _VERSIONS,
    "spec.networking.type": ["cilium"],
    "spec.provider.type": ["gcp"],
    "spec.provider.workers": [
        [worker("a")],
        [worker("b"), worker("a")],
        [worker("a"), worker("b"), worker("c", "7.0.0")],
        [worker("a"), worker("b"), worker("c", kubernetes={"version": "1.33.3"})],
        [worker("a", minimum=0, maximum=0), worker("b", minimum=0, maximum=0)],
        [worker("a", minimum=300, maximum=300), worker("b", minimum=300, maximum=300)],
        None,
    ],
    "spec.purpose": ["production", "fun"],
    "spec.region": ["us-west-1"],
    "spec.secretBindingName": ["account"],
    "spec.systemComponents.nodeLocalDNS.enabled": [True, False],
}
_EVERYWHERE = ("version", "machine.type", "spec.kubernetes.kubeProxy", "nodeLocalDNS.enabled")
"""These go to all stored Shoots. The others go to one of each kind, and through the versions in turn."""


class Edit(NamedTuple):
    stored: str
    pool: int | None
    field: str
    value: object
    creates: bool = False

    def __str__(self):
        where = "" if self.pool is None else f"[{self.pool}]."
        value = json.dumps(self.value)
        if self.field == "spec.provider.workers":
            value = f"#{_SHOOT[self.field].index(self.value)}"
        return f"{'new ' * self.creates}{self.stored} {where}{self.field}={value}"

    @property
    def path(self):
        return self.field if self.pool is None else f"spec.provider.workers[{self.pool}].{self.field}"

    def manifests(self):
        """The earlier one, or None; and the new one."""
        old = STORED[self.stored]
        new = clone(old)
        *above, last = self.field.split(".")
        target = new if self.pool is None else new["spec"]["provider"]["workers"][self.pool]
        if self.value is None:
            assign(target, (*above, last), None)
        else:
            for key in above:
                target = target.setdefault(key, {})
            target[last] = clone(self.value)
        if self.creates:
            new["metadata"]["name"] = "new"
        return None if self.creates else old, new


def _edits():
    minors, pools = cycle(MINORS), cycle([0, 0, 1])
    for table in (_POOL, _SHOOT):
        for field, values in table.items():
            for value in values:
                kinds = KINDS[:2] if "kubelet." in field and "kubeReserved" not in field else KINDS
                for kind in kinds:
                    for minor in MINORS if field.endswith(_EVERYWHERE) else [next(minors)]:
                        yield Edit(f"{kind}-{minor[2:]}", next(pools) if table is _POOL else None, field, value)


EDITS = list(_edits())
EDITS += [each._replace(creates=True) for each in EDITS[::11]]
