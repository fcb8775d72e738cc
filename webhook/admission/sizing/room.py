"""Whether a reservation leaves a node anything. The mutator and `reservation-capacity` measure it alike."""

from webhook.gardener.defaults import eviction, reserved_cpu, reserved_memory
from webhook.gardener.pools import kubelet_disk
from webhook.model.keys import CPU, EPHEMERAL_STORAGE, MEMORY
from webhook.model.kubelet import Kubelet
from webhook.model.profile import MachineType
from webhook.model.shoot import Worker


def exhausted(kubelet: Kubelet, worker: Worker, machine: MachineType | None) -> dict[str, int]:
    """The keys that leave nothing, and by how much each is beyond the capacity."""
    excess = {}
    if machine:
        if (cpu := reserved_cpu(kubelet).milli - machine.cpu_milli) >= 0:
            excess[CPU] = cpu
        if (memory := reserved_memory(kubelet).value + eviction(kubelet).of(machine.memory) - machine.memory) >= 0:
            excess[MEMORY] = memory
    storage = kubelet.values.get(EPHEMERAL_STORAGE)
    if storage and (disk := kubelet_disk(worker)) and storage.value >= disk:
        excess[EPHEMERAL_STORAGE] = storage.value - disk
    return excess
