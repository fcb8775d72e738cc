"""The machine types on which a workload fits, and a pool for it."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from operator import attrgetter
from typing import Any, NamedTuple

from webhook.admission.submission import Submission
from webhook.model.config import Config
from webhook.model.errors import InputError
from webhook.model.kubelet import Kubelet
from webhook.model.profile import MachineType, Profile
from webhook.model.quantity import Quantity, approximate
from webhook.model.shoot import HA_ANNOTATION, Shoot
from webhook.model.spelling import did_you_mean
from webhook.model.text import listing, quote
from webhook.planning.capacity import Allocatable, allocatable, reported_memory
from webhook.planning.formats.prices import Price
from webhook.planning.preview import as_created


@dataclass(frozen=True, slots=True)
class Workload:
    cpu_milli: int
    memory: int
    gpu: int = 0
    architecture: str | None = None
    zones: Sequence[str] = ()


class Candidate(NamedTuple):
    machine: MachineType
    allocatable: Allocatable
    price: Price | None


class Fit(NamedTuple):
    candidates: list[Candidate]
    ruled_out: str | None
    """If there are none: the constraint that removed the last ones."""


class Search:
    """A search in one region, for a pool of its own or for one more pool in `shoot`."""

    def __init__(self, workload: Workload, profile: Profile, region: str, config: Config, shoot: Shoot | None) -> None:
        if profile.catalog is None:
            raise InputError(f"{profile.ref} is not reconciled, and its parent is not among the profiles")
        if region not in profile.catalog.regions:
            raise InputError(
                f"{profile.ref} has no region {quote(region)}{did_you_mean(region, profile.catalog.regions)}"
            )
        if shoot is None:  # There are no labels to match, and the pool must fit where it does get a reservation.
            config = config.model_copy(update={"selector": Config().selector})
        self._workload, self._profile, self._config, self._shoot = workload, profile, config, shoot
        self._machines, self._region = profile.catalog.machine_types, profile.catalog.regions[region]
        for zone in workload.zones:
            if zone not in self._region:
                zones = listing(list(self._region)) or "none"
                raise InputError(f"region {quote(region)} has no zone {quote(zone)}; it has {zones}")
        self._document = shoot.document() if shoot else {}

    def run(self, prices: Iterable[Price]) -> Fit:
        machines = list(self._machines.values())
        for constraint, holds in self._constraints():
            if not (left := [machine for machine in machines if holds(machine)]):
                return Fit([], f"none of the {len(machines)} machine types left {constraint}")
            machines = left

        cheapest = {price.instance_type.strip(): price for price in sorted(prices, key=lambda each: -each.hourly_price)}
        candidates = [
            Candidate(each, self._room(each, self._kubelet(each)), cheapest.get(each.name)) for each in machines
        ]
        for resource, needed, room, show in (
            ("CPU", self._workload.cpu_milli, attrgetter("allocatable.cpu_milli"), Quantity.of_milli),
            ("memory", self._workload.memory, attrgetter("allocatable.memory"), approximate),
        ):
            best = max(candidates, key=room)
            if room(best) < needed:
                return Fit(
                    [],
                    f"none of the {len(candidates)} machine types left has {show(needed)} of {resource} for pods; "
                    f"the most is {show(room(best))}, on {quote(best.machine.name)}",
                )
            candidates = [each for each in candidates if room(each) >= needed]
        return Fit(sorted(candidates, key=self._rank), None)

    def worker(self, machine: MachineType) -> dict[str, Any]:
        """A non-HA pool that scales to zero. In a Shoot, it takes the image, volume and runtime of the first pool."""
        workers = self._shoot.workers if self._shoot else []
        first = self._document["spec"]["provider"]["workers"][0] if workers else {}
        taken = {worker.name for worker in workers}
        names = ("workload" if number == 1 else f"workload-{number}" for number in count(1))
        zones = self._zones_for(machine)
        worker = {
            "name": next(name for name in names if name not in taken),
            "annotations": {HA_ANNOTATION: "false"},
            "machine": {"type": machine.name, "architecture": machine.architecture},
            "minimum": 0,
            "maximum": max(len(zones), 1),
            "systemComponents": {"allow": False},
            **({"zones": zones} if zones else {}),
            **{key: first[key] for key in ("volume", "cri") if first.get(key)},
        }
        if image := (first.get("machine") or {}).get("image"):
            worker["machine"]["image"] = image
        return worker

    def existing_pools(self) -> list[str]:
        if self._shoot is None:
            return []
        shoot, workload = as_created(Submission(self._shoot, self._profile), self._config), self._workload
        return [
            worker.name
            for worker in shoot.workers
            if (machine := self._machines.get(worker.machine.type))
            and worker.maximum > 0
            and machine.gpu >= workload.gpu
            and workload.architecture in (None, machine.architecture)
            and set(workload.zones) <= set(worker.zones)
            and (room := self._room(machine, shoot.kubelet_of(worker))).cpu_milli >= workload.cpu_milli
            and room.memory >= workload.memory
        ]

    def _constraints(self) -> Sequence[tuple[str, Callable[[MachineType], bool]]]:
        workload, policy = self._workload, self._config.policy
        where = f"zone {listing(workload.zones)}" if workload.zones else "any zone of the region"
        return (
            ("is usable", lambda machine: machine.usable),
            ("is allowed by policy.machineTypes", lambda machine: policy.allows(machine.name)),
            (f"is available in {where}", lambda machine: not self._region or bool(self._zones_for(machine))),
            (
                f"has the architecture {quote(workload.architecture or '')}",
                lambda m: workload.architecture in (None, m.architecture),
            ),
            (f"has {workload.gpu} or more GPUs", lambda machine: machine.gpu >= workload.gpu),
        )

    def _zones_for(self, machine: MachineType) -> list[str]:
        """The workload's zones, or else one: preferably one that the Shoot has a subnet in already."""
        region: Mapping[str, frozenset[str]] = self._region
        if wanted := list(dict.fromkeys(self._workload.zones)):
            return [] if any(machine.name in region[zone] for zone in wanted) else wanted
        used = [zone for worker in self._shoot.workers for zone in worker.zones] if self._shoot else []
        return [zone for zone in (*used, *region) if zone in region and machine.name not in region[zone]][:1]

    def _kubelet(self, machine: MachineType) -> Kubelet:
        """What the webhook would give the pool."""
        spec = self._document.get("spec") or {}
        provider = {"type": (spec.get("provider") or {}).get("type"), "workers": [self.worker(machine)]}
        kept = {key: spec[key] for key in ("kubernetes", "networking") if key in spec}
        labels = self._shoot.metadata.labels if self._shoot else {}
        shoot = Shoot.of({"metadata": {"name": "fit", "labels": labels}, "spec": {**kept, "provider": provider}})
        shoot = as_created(Submission(shoot, self._profile), self._config)
        return shoot.kubelet_of(shoot.workers[0])

    def _room(self, machine: MachineType, kubelet: Kubelet) -> Allocatable:
        return allocatable(machine.cpu_milli, reported_memory(machine.memory), kubelet)

    def _rank(self, candidate: Candidate) -> tuple[float, bool, float, str]:
        """Waste is the cluster autoscaler's: the unused shares of the node's resources, added up."""
        workload, machine = self._workload, candidate.machine
        shares = (
            (workload.cpu_milli, machine.cpu_milli),
            (workload.memory, machine.memory),
            (workload.gpu, machine.gpu),
        )
        waste = sum(1 - used / capacity for used, capacity in shares if capacity > 0)
        price = candidate.price.hourly_price if candidate.price else math.inf
        return price, machine.gpu > 0 and not workload.gpu, waste, machine.name
