"""Fields that the API server does not know, and so kubectl refuses."""

from collections.abc import Iterator, Mapping
from typing import Any

from webhook.gardener.checks.change import Change, Pool, Refusal
from webhook.model.keys import RESERVED_KEYS
from webhook.model.schema import meant_field
from webhook.model.settings import dig
from webhook.model.text import quote, shorten

UNKNOWN_FIELD = "gardener-unknown-field"


def _fields(names: str, **nested: Mapping[str, Any]) -> dict[str, Any]:
    return {name: {} for name in names.split()} | nested


_SIGNALS = _fields("memoryAvailable imageFSAvailable imageFSInodesFree nodeFSAvailable nodeFSInodesFree")
_VOLUME = _fields("name type size encrypted")
KUBELET = _fields(
    """containerLogMaxFiles containerLogMaxSize cpuCFSQuota cpuManagerPolicy evictionMaxPodGracePeriod
    evictionPressureTransitionPeriod failSwapOn featureGates imageGCHighThresholdPercent imageGCLowThresholdPercent
    imageMaximumGCAge imageMinimumGCAge imagePullCredentialsVerificationPolicy maxParallelImagePulls maxPods
    podPidsLimit preloadedImagesVerificationAllowlist protectKernelDefaults registryBurst registryPullQPS
    seccompDefault serializeImagePulls singleProcessOOMKill streamingConnectionIdleTimeout""",
    **dict.fromkeys(("evictionHard", "evictionMinimumReclaim", "evictionSoft", "evictionSoftGracePeriod"), _SIGNALS),
    kubeReserved=_fields(" ".join(RESERVED_KEYS)),
    memorySwap=_fields("swapBehavior"),
)
POOL = _fields(
    """annotations caBundle controlPlane kubeletDataVolumeName labels maxSurge maxUnavailable maximum minimum name
    priority providerConfig sysctls updateStrategy zones""",
    clusterAutoscaler=_fields(
        """maxNodeProvisionTime scaleDownGpuUtilizationThreshold scaleDownUnneededTime scaleDownUnreadyTime
        scaleDownUtilizationThreshold"""
    ),
    cri=_fields("name", containerRuntimes=_fields("providerConfig type")),
    dataVolumes=_VOLUME,
    kubernetes=_fields("version", kubelet=KUBELET),
    machine=_fields("architecture type", image=_fields("name providerConfig version")),
    machineControllerManager=_fields(
        """autoPreserveFailedMachineMax disableHealthTimeout inPlaceUpdateTimeout machineCreationTimeout
        machineDrainTimeout machineHealthTimeout machinePreserveTimeout maxEvictRetries nodeConditions"""
    ),
    systemComponents=_fields("allow"),
    taints=_fields("effect key timeAdded value"),
    volume=_VOLUME,
)
"""`KubeletConfig` and `Worker`. What stands below a field without fields is not looked at."""


def of_shoot_level(change: Change) -> Iterator[Refusal]:
    path = ("spec", "kubernetes", "kubelet")
    for field, message in _slips(dig(change.document, *path), dig(change.stored_document, *path), KUBELET):
        yield Refusal(UNKNOWN_FIELD, f"{'.'.join(path)}.{field}", message)


def of_pool(pool: Pool, change: Change) -> Iterator[Refusal]:
    """Without our copies of a slip at Shoot level."""
    copies = {f"kubernetes.kubelet.{field}" for field, _ in _slips(change.shoot.kubelet.settings, None, KUBELET)}
    for field, message in _slips(pool.document, pool.stored_document, POOL):
        if field not in copies:
            yield pool.refuse(UNKNOWN_FIELD, field, message)


def _slips(value: Any, stored: Any, known: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """A name that is close to none, or that is stored already, may be a newer Gardener's."""
    for name, child in value.items() if known and isinstance(value, dict) else ():
        if name in known:
            items = enumerate(child) if isinstance(child, list) else ()
            for step, each in [(f"{name}[{index}]", item) for index, item in items] or [(name, child)]:
                yield from ((f"{step}.{field}", text) for field, text in _slips(each, dig(stored, name), known[name]))
        elif dig(stored, name) is None and (meant := meant_field(name, tuple(known))):
            yield shorten(name), f"unknown field; did you mean {quote(meant)}?"
