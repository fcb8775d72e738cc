"""What a node has left for pods. Every command and warning takes its figure from here."""

from typing import NamedTuple

from webhook.gardener.defaults import eviction, reserved_cpu, reserved_memory
from webhook.model.keys import EPHEMERAL_STORAGE
from webhook.model.kubelet import Kubelet, Threshold
from webhook.model.profile import MachineType
from webhook.model.settings import dig

ESTIMATE = "memory for pods is an estimate: a real node is taken to report 7.5% less than its machine type's size"
_DISK_EVICTION = Threshold("5%")
"""Gardener's default for `evictionHard.nodeFSAvailable`."""


class Allocatable(NamedTuple):
    cpu_milli: int
    memory: int

    def to_json(self) -> dict[str, int]:
        return {"cpuMilli": self.cpu_milli, "memoryBytes": self.memory}


def estimated_capacity(nominal: int) -> int:
    """The hypervisor and the kernel keep some. 7.5% is Karpenter's assumption for memory."""
    return nominal - -(-nominal * 75 // 1000)


def allocatable(machine: MachineType, kubelet: Kubelet, memory: int | None = None) -> Allocatable:
    """`memory` is the capacity that a real node reports. Without it, the result is an estimate."""
    memory = estimated_capacity(machine.memory) if memory is None else memory
    return Allocatable(
        max(machine.cpu_milli - reserved_cpu(kubelet).milli, 0),
        max(memory - reserved_memory(kubelet).value - eviction(kubelet, machine.memory).of(memory), 0),
    )


def allocatable_storage(capacity: int, kubelet: Kubelet) -> int:
    try:
        threshold = Threshold.parse(dig(kubelet.settings, "evictionHard", "nodeFSAvailable"))
    except ValueError:
        threshold = _DISK_EVICTION
    reserved = kubelet.values.get(EPHEMERAL_STORAGE)
    return max(capacity - (reserved.value if reserved else 0) - threshold.of(capacity), 0)


def percent_lost(before: Allocatable, after: Allocatable) -> float:
    """Of the memory for pods. A gain is negative."""
    return round(100 * (before.memory - after.memory) / before.memory, 1) + 0.0 if before.memory else 0.0
