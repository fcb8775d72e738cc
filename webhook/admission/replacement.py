"""Which updates replace a pool's nodes: the inputs of Gardener's worker pool hash."""

from collections.abc import Iterator
from typing import Any

from webhook.model.kubelet import RESERVED_KEYS, Kubelet
from webhook.model.shoot import Shoot, Worker
from webhook.model.text import shorten

_OPERATION = "gardener.cloud/operation"
_ROTATIONS = ("rotate-credentials-start", "rotate-ca-start", "rotate-serviceaccount-key-start")


def replacement_reasons(old: Shoot, stored: Worker, shoot: Shoot, worker: Worker, kubelet: Kubelet) -> list[str]:
    """Why the pool's nodes are replaced if it is stored as `worker`, with `kubelet` in effect."""
    reasons = [
        f"{what} changes from {shorten(str(before or 'unset'))} to {shorten(str(after or 'unset'))}"
        for what, before, after in (
            *_machine_inputs(stored, worker),
            *_kubelet_inputs(old.kubelet_of(stored), kubelet),
            *_shoot_inputs(old, stored, shoot, worker),
        )
        if before != after
    ]
    operation = shoot.metadata.annotations.get(_OPERATION)
    if operation in _ROTATIONS and operation != old.metadata.annotations.get(_OPERATION):
        reasons.append("a credentials rotation starts")
    return reasons


def _machine_inputs(stored: Worker, worker: Worker) -> Iterator[tuple[str, Any, Any]]:
    before, after = stored.machine.image, worker.machine.image
    yield "machine.type", stored.machine.type, worker.machine.type
    yield "machine.image.name", before.name, after.name or before.name
    yield "machine.image.version", before.version, _completed(after.version, before.version)
    yield "volume.type", stored.volume.type, worker.volume.type
    yield "volume.size", stored.volume.size, worker.volume.size
    yield "cri.name", stored.cri.name, worker.cri.name


def _kubelet_inputs(before: Kubelet, after: Kubelet) -> Iterator[tuple[str, Any, Any]]:
    for key in RESERVED_KEYS:
        yield f"kubeReserved.{key}", str(before.values.get(key, "")), str(after.values.get(key, ""))
    old, new = (kubelet.settings.get("evictionHard") or {} for kubelet in (before, after))
    for key in old | new:
        yield f"evictionHard.{shorten(key)}", old.get(key), new.get(key)
    yield "cpuManagerPolicy", before.settings.get("cpuManagerPolicy"), after.settings.get("cpuManagerPolicy")


def _shoot_inputs(old: Shoot, stored: Worker, shoot: Shoot, worker: Worker) -> Iterator[tuple[str, Any, Any]]:
    before = _minor(old, stored)
    yield "the Kubernetes minor version", before, _completed(_minor(shoot, worker), before)
    dns = ("on" if each.spec.system_components.node_local_dns.enabled else "off" for each in (old, shoot))
    yield "node-local DNS", next(dns), next(dns)


def _minor(shoot: Shoot, worker: Worker) -> str:
    version = (worker.kubernetes and worker.kubernetes.version) or shoot.spec.kubernetes.version
    return ".".join(version.split(".")[:2])


def _completed(version: str, stored: str) -> str:
    """Gardener completes an absent or partial version, so only one that contradicts the stored one is new."""
    return stored if not version or stored.startswith(f"{version}.") else version
