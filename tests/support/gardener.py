"""What gardener-apiserver does around the webhook, on plain objects. It shares no code with the product.

`tests/cluster/test_gardener.py` holds it to what the real one answered.
"""

import math
import re
from fractions import Fraction
from functools import cache

import msgspec

STAMP = {"cpu": "80m", "memory": "1Gi", "pid": "20k"}
_UNITS = {"": 1, "m": Fraction(1, 1000), "k": 1000, "Mi": 2**20, "Gi": 2**30, "Ti": 2**40}


def clone(value):
    return msgspec.json.decode(msgspec.json.encode(value))


@cache
def amount(text):
    number, unit = re.fullmatch(r"([\d.]+)(\w*)", str(text)).groups()
    return Fraction(number) * _UNITS[unit]


def _pools(shoot):
    return shoot["spec"]["provider"]["workers"]


def _own(worker):
    return (worker.get("kubernetes") or {}).get("kubelet")


def effective(shoot, worker):
    own = _own(worker)
    return shoot["spec"].get("kubernetes", {}).get("kubelet", {}) if own is None else own


def _below(tree, *path):
    for key in path:
        tree = tree.get(key) or {}
    return tree


def shoot_reserved(shoot):
    return _below(shoot, "spec", "kubernetes", "kubelet", "kubeReserved")


def managed_keys(shoot):
    """The keys of the Shoot's `kubeReserved` that any manager names."""
    path = "fieldsV1", "f:spec", "f:kubernetes", "f:kubelet", "f:kubeReserved"
    names = (name for each in _below(shoot, "metadata", "managedFields") for name in _below(each, *path))
    return {name.removeprefix("f:") for name in names} - {"."}


def add_defaults(shoot, stamp):
    kubernetes = shoot["spec"].setdefault("kubernetes", {})
    level = kubernetes.setdefault("kubelet", {})
    blocks = [block for block in map(_own, _pools(shoot)) if block is not None]
    for block in (level, *blocks):
        block.setdefault("failSwapOn", True)
    level.setdefault("imageGCHighThresholdPercent", 50)
    level.setdefault("imageGCLowThresholdPercent", 40)
    level.setdefault("serializeImagePulls", level.get("maxParallelImagePulls", 1) < 2)
    pods = max([level.get("maxPods", 110), *(block.get("maxPods", 0) for block in blocks)])
    kubernetes.setdefault("kubeControllerManager", {}).setdefault(
        "nodeCIDRMaskSize", 32 - math.ceil(math.log2(2 * pods))
    )
    if stamp:
        level["kubeReserved"] = STAMP | level.get("kubeReserved", {})


def refusals(shoot, stored, profile):
    """The names of the checks that fail."""
    machines = {each["name"]: each for each in profile["spec"]["machineTypes"]}
    kubernetes = shoot["spec"].get("kubernetes", {})
    carried, found = kubernetes.get("kubelet", {}), set()
    for worker in _pools(shoot):
        if "kubernetes" in worker:
            carried = carried if _own(worker) is None else _own(worker)
            machine, reserved = machines.get(worker["machine"]["type"]), carried.get("kubeReserved", {})
            if machine and any(amount(reserved.get(key, 0)) >= amount(machine[key]) for key in ("cpu", "memory")):
                found.add("capacity")
    blocks = [kubernetes.get("kubelet", {}), *(_own(worker) or {} for worker in _pools(shoot))]
    for block in blocks:
        if block.get("serializeImagePulls") and block.get("maxParallelImagePulls", 1) > 1:
            found.add("pulls")
        if block.get("imageGCLowThresholdPercent", -1) >= block.get("imageGCHighThresholdPercent", 101):
            found.add("image-gc")
    if mask := _mask(shoot):
        if (max(block.get("maxPods", 0) for block in blocks) or 110) > 2 ** (32 - mask) - 2:
            found.add("max-pods")
        if stored and _mask(stored) != mask:
            found.add("mask")
    before = {worker["name"]: worker for worker in _pools(stored)} if stored else {}
    pending = (stored or {}).get("status", {}).get("inPlaceUpdates", {}).get("pendingWorkerUpdates", {})
    for worker in _pools(shoot):
        if worker["name"] in pending.get("autoInPlaceUpdate", ()) and (old := before.get(worker["name"])):
            states = (
                (each, effective(owner, each), _minor(owner, each)) for owner, each in ((stored, old), (shoot, worker))
            )
            if next(states) != next(states):
                found.add("pending")
    return found


def _mask(shoot):
    return shoot["spec"].get("kubernetes", {}).get("kubeControllerManager", {}).get("nodeCIDRMaskSize")


def _minor(shoot, worker):
    version = (worker.get("kubernetes") or {}).get("version") or shoot["spec"].get("kubernetes", {}).get("version", "")
    return version.split(".")[:2]


def key_inputs(shoot, worker):
    """What Gardener's `Key` hashes."""
    dns = _below(shoot, "spec", "systemComponents", "nodeLocalDNS").get("enabled", False)
    proxy, kubelet = _below(shoot, "spec", "kubernetes", "kubeProxy"), effective(shoot, worker)
    ipvs = proxy.get("mode") == "IPVS" and proxy.get("enabled", True)
    reserved = kubelet.get("kubeReserved")
    return (
        worker["machine"]["type"],
        *(_below(worker, "machine", "image").get(key) for key in ("name", "version")),
        *(_below(worker, "volume").get(key) for key in ("type", "size")),
        _minor(shoot, worker),
        dns and (ipvs or _minor(shoot, worker) < ["1", "34"]),
        reserved and {key: (amount(text), str(text).endswith("i")) for key, text in reserved.items()},
        *(kubelet.get(key) for key in ("evictionHard", "cpuManagerPolicy")),
    )


def aws_inputs(shoot, worker):
    return key_inputs(shoot, worker), _below(worker, "volume").get("encrypted"), worker.get("dataVolumes")


def replaced(before, after, inputs=aws_inputs):
    old, new = ({each["name"]: inputs(shoot, each) for each in _pools(shoot)} for shoot in (before, after))
    return {name for name in old.keys() & new.keys() if old[name] != new[name]}
