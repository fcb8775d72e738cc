"""What the rules see: a profile, or a Shoot's pools, each with its machine type, kubelet block and stored self."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from enum import Enum, auto
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from webhook.admission.ownership.manifest import Manifest
from webhook.admission.ownership.requests import UNDO, WITHDRAW, Requests, read_requests
from webhook.admission.ownership.shoot_level import ShootLevel
from webhook.admission.registry import RULES
from webhook.admission.submission import Submission
from webhook.gardener.defaults import SHOOT_KUBELET, stamped
from webhook.gardener.effects import digests
from webhook.model.config import Action, Config, Mode
from webhook.model.keys import MANAGED, MEMORY, Path
from webhook.model.kubelet import Kubelet
from webhook.model.profile import NO_CATALOG, Catalog, MachineType, Profile, Region
from webhook.model.record import NO_ENTRY, NO_RECORD, Owned, Record
from webhook.model.shoot_fields import HA_ANNOTATION, WORKERS_PATH, Worker
from webhook.model.spelling import Names
from webhook.model.text import quote

HA_ZONES = 3
SHOOT_BLOCK = "spec.kubernetes.kubelet"
_MAX_SUGGESTIONS, _MAX_OFFERED = 10, 32


class HaSource(Enum):
    """What says whether a pool is HA. The first that applies."""

    ANNOTATION = auto()
    POLICY = auto()
    ZONES = auto()


@dataclass(slots=True)
class Pool:
    index: int
    worker: Worker
    stored: Worker | None
    machine: MachineType | None
    kubelet: Kubelet
    """The block in effect: its own, else the Shoot's."""
    ha_unless_parked: bool | None
    """None if its annotation is unreadable."""
    ha_source: HaSource

    @property
    def ha(self) -> bool | None:
        """A `maximum` of 0 parks a pool, and its zones then do not make it HA."""
        return False if self.ha_source is HaSource.ZONES and not self.worker.maximum else self.ha_unless_parked

    @property
    def path(self) -> str:
        return f"{WORKERS_PATH}[{self.index}]"

    def __str__(self) -> str:
        return f"pool {quote(self.worker.name)}"


def is_ha_unless_parked(worker: Worker, config: Config) -> tuple[bool | None, HaSource]:
    if (annotation := worker.annotations.get(HA_ANNOTATION)) is not None:
        return {"true": True, "false": False}.get(annotation.lower()), HaSource.ANNOTATION
    if worker.name == config.policy.system_pool:
        return True, HaSource.POLICY
    zones = worker.zones
    return len(zones) >= HA_ZONES and config.pools.infer_ha and len(set(zones)) >= HA_ZONES, HaSource.ZONES


class ProfileContext(NamedTuple):
    profile: Profile
    config: Config
    stored: Callable[[], Profile | None]
    """A function, since most rules do not need it read."""


class Context:
    def __init__(self, submission: Submission, config: Config, today: date = date.min) -> None:
        shoot, old = submission.shoot, submission.old
        self.shoot, self.old, self.profile, self.old_profile = shoot, old, submission.profile, submission.old_profile
        self.config, self.catalog, self.today = config, submission.catalog, today
        self.may_go_below_floor = submission.may_go_below_floor(config.reservation.mode)
        self.region_changed = old is not None and old.spec.region != shoot.spec.region
        self.region_is_denied = self.region_changed and self.denies("region-immutable")
        self.region: Region | None = None
        """None where zones cannot be judged: the profile or the region is unknown, or its change is denied."""
        if self.catalog and not self.region_is_denied:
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
                *is_ha_unless_parked(worker, config),
            )
            for index, worker in enumerate(shoot.workers)
        ]
        self.judged = self.pools
        """The pools whose own findings may be new. A rule about the Shoot need not look for such in the others."""
        self.system_pools = [pool for pool in self.pools if pool.worker.system_components.allow]
        self._suggestions = 0

    @property
    def public(self) -> Catalog:
        return self.profile.public if self.profile else NO_CATALOG

    @cached_property
    def record(self) -> Record:
        return self.shoot.record()

    @cached_property
    def stored_record(self) -> Record:
        return self.old.record() if self.old else NO_RECORD

    @cached_property
    def chosen_at_shoot_level(self) -> list[Path]:
        """The Shoot's kubelet settings that are not Gardener's defaults."""
        level = self.shoot.kubelet
        rest = [path for path, value in level.rest.items() if value not in ({}, SHOOT_KUBELET.get(path))]
        return rest + [MANAGED[key].path for key in level.values if key not in stamped(level)]

    @cached_property
    def shoot_level(self) -> ShootLevel:
        """As it stands, whatever this request has changed."""
        block, manifest = self.shoot.kubelet, Manifest(self.shoot)
        return ShootLevel(block, manifest, block, manifest, self.config.reservation.replace_gardener_default)

    @cached_property
    def _requests(self) -> Requests:
        return read_requests(self.shoot, self.old, self.stored_record)

    def withdraws(self, pool: Pool) -> bool:
        """Whether this update may take the webhook's values out of the stored pool."""
        name, requests = pool.worker.name, self._requests
        undoes = requests.rolled_out(UNDO).covers(name) and name in self.stored_record.undo
        asked = undoes or requests.rolled_out(WITHDRAW).covers(name)
        return pool.stored is not None and (asked or self.config.reservation.mode is Mode.WITHDRAW)

    def goes_back(self, pool: Pool) -> bool:
        """Whether the pool returns to what its nodes run (U12), or to the memory that it had before a rollout (U13)."""
        name, record = pool.worker.name, self.stored_record
        running = record.running_at(self.old.metadata.generation).get(name) if self.old else None
        if running and running.digests == digests(self.shoot, pool.worker, pool.kubelet):
            return True
        undoes = self.may_go_below_floor and self._requests.rolled_out(UNDO).covers(name)
        earlier = record.undo.get(name, NO_ENTRY) if undoes else NO_ENTRY
        memory = earlier.owned.get(MEMORY) if earlier.machine_type == pool.worker.machine.type else None
        return memory is not None and memory.value == pool.kubelet.values.get(MEMORY)

    def owned(self, pool: Pool, key: str) -> Owned | None:
        """The webhook's, if the value in the pool's block is."""
        owned = self.record.pools.get(pool.worker.name, NO_ENTRY).owned.get(key) if pool.worker.kubelet else None
        return owned if owned and owned.value == pool.kubelet.values.get(key) else None

    def origin(self, pool: Pool, key: str) -> str:
        """Where a reserved value is set: at Shoot level, if the pool inherits it or only holds our copy of it."""
        inherited = pool.worker.kubelet is None or ((owned := self.owned(pool, key)) and not owned.computed)
        return f"{SHOOT_BLOCK if inherited else f'{pool.path}.kubernetes.kubelet'}.kubeReserved.{key}"

    def denies(self, rule_id: str) -> bool:
        """For this Shoot, which an exception may cover."""
        if RULES[rule_id].action(self.config) is not Action.DENY:
            return False
        return not self.config.exemption(rule_id, self.shoot.namespace, self.shoot.metadata.name, self.today)

    def zones_open_to(self, pool: Pool) -> list[str]:
        """The first zones that have the pool's machine type, and that it does not list yet."""
        listed, name = set(pool.worker.zones), pool.worker.machine.type
        public, region = self.public.regions.get(self.shoot.spec.region, {}), self.region or {}
        zones = islice((zone for zone in public if zone in region), _MAX_OFFERED)
        return [zone for zone in zones if zone not in listed and name not in region[zone]]

    def suggest(self, name: str, names: Names, otherwise: str) -> str:
        """A guess at what was meant. Guessing is slow, so a request gets only a few."""
        self._suggestions += 1
        closest = names.closest(name) if self._suggestions <= _MAX_SUGGESTIONS else None
        return f"did you mean {quote(closest)}?" if closest else otherwise
