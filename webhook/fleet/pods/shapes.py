"""A Shoot's pools, as far as their nodes matter to pods."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from webhook.admission.sizing.allocatable import allocatable, allocatable_storage, estimated_capacity
from webhook.fleet.pods.demand import ANY_STORAGE, Resources, Taint
from webhook.gardener.defaults import max_pods
from webhook.gardener.nodes import pool_labels
from webhook.gardener.pools import kubelet_disk
from webhook.model.kubelet import Kubelet
from webhook.model.profile import MachineType, Profile
from webhook.model.settings import dig
from webhook.model.shoot import Shoot


class Shape(NamedTuple):
    machine: MachineType
    kubelet: Kubelet
    disk: int | None
    minimum: int
    maximum: int
    zones: list[str]
    """A region without zones has one without a name."""
    labels: Mapping[str, str]
    taints: frozenset[Taint]

    @property
    def allocatable(self) -> Resources:
        return estimated_allocatable(self.machine, self.kubelet, self.disk)


def shapes_of(shoot: Shoot, profile: Profile | None) -> dict[str, Shape]:
    """Without the pools whose machine type is unknown."""
    machines = profile.catalog.machine_types if profile and profile.catalog else {}
    documents = dig(shoot.document(), "spec", "provider", "workers") if shoot.workers else []
    by_name = {str(dig(each, "name")): each for each in reversed(documents)}
    return {
        name: Shape(
            machines[worker.machine.type],
            shoot.kubelet_of(worker),
            kubelet_disk(worker),
            worker.minimum,
            worker.maximum,
            list(dict.fromkeys(worker.zones)) or [""],
            pool_labels(worker, by_name.get(name)),
            _taints(dig(by_name.get(name), "taints")),
        )
        for name, worker in reversed(shoot.workers_by_name().items())
        if worker.machine.type in machines
    }


def estimated_allocatable(machine: MachineType, kubelet: Kubelet, disk: int | None = None) -> Resources:
    """A file system takes about as much of a disk as the kernel does of the memory."""
    storage = allocatable_storage(estimated_capacity(disk), kubelet) if disk else ANY_STORAGE
    return Resources(*allocatable(machine, kubelet), machine.gpu, max_pods(kubelet), storage)


def _taints(written: Any) -> frozenset[Taint]:
    listed = written if isinstance(written, list) else ()
    return frozenset(Taint(*(str(dig(each, key) or "") for key in Taint._fields)) for each in listed)
