"""A Shoot as the rules see it: each pool with its machine type, its kubelet block and its stored self."""

from dataclasses import dataclass
from functools import cached_property

from webhook.admission.submission import Submission
from webhook.model.config import Config
from webhook.model.kubelet import Kubelet
from webhook.model.profile import MachineType, Region
from webhook.model.record import Record
from webhook.model.shoot import HA_ANNOTATION, WORKERS_PATH, Worker
from webhook.model.spelling import Names
from webhook.model.text import quote

HA_ZONES = 3
_MAX_SUGGESTIONS = 10


@dataclass(slots=True)
class Pool:
    index: int
    worker: Worker
    stored: Worker | None
    machine: MachineType | None
    kubelet: Kubelet
    """The block in effect: its own, else the Shoot's."""
    ha: bool | None
    """None if its annotation is unreadable."""

    @property
    def path(self) -> str:
        return f"{WORKERS_PATH}[{self.index}]"

    def __str__(self) -> str:
        return f"pool {quote(self.worker.name)}"


def is_ha(worker: Worker, config: Config) -> bool | None:
    annotation = worker.annotations.get(HA_ANNOTATION)
    if annotation is not None:
        return {"true": True, "false": False}.get(annotation.lower())
    return len(worker.zones) >= HA_ZONES and config.pools.infer_ha and len(set(worker.zones)) >= HA_ZONES


class Context:
    def __init__(self, submission: Submission, config: Config) -> None:
        shoot, old = submission.shoot, submission.old
        self.shoot, self.old, self.profile = shoot, old, submission.profile
        self.config, self.catalog = config, submission.catalog
        self.region_changed = old is not None and old.spec.region != shoot.spec.region
        self.region: Region | None = None
        """None where zones cannot be judged: the profile or the region is unknown, or the region changed."""
        if self.catalog and not self.region_changed:
            self.region = self.catalog.regions.get(shoot.spec.region)

        stored = old.workers_by_name() if old else {}
        machines = self.catalog.machine_types if self.catalog else {}
        self.pools = [
            Pool(
                index,
                worker,
                stored.get(worker.name),
                machines.get(worker.machine.type),
                shoot.kubelet_of(worker),
                is_ha(worker, config),
            )
            for index, worker in enumerate(shoot.workers)
        ]
        self.system_pools = [pool for pool in self.pools if pool.worker.system_components.allow]
        self._suggestions = 0

    @cached_property
    def record(self) -> Record:
        return self.shoot.record()

    def suggest(self, name: str, names: Names, otherwise: str) -> str:
        """A guess at what was meant. Guessing is slow, so a request gets only a few."""
        self._suggestions += 1
        closest = names.closest(name) if self._suggestions <= _MAX_SUGGESTIONS else None
        return f"did you mean {quote(closest)}?" if closest else otherwise
