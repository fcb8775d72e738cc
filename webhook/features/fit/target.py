"""Where a new pool would stand: a region of a profile, and perhaps a Shoot."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from fnmatch import fnmatchcase
from functools import cache
from itertools import count
from typing import Any, NamedTuple

from webhook.admission.context import HA_ZONES
from webhook.admission.mutation import mutate
from webhook.admission.submission import Submission
from webhook.fleet.capacity import Span
from webhook.fleet.dumps import as_written, is_manifest
from webhook.fleet.equipment import Images, volume_for
from webhook.fleet.pods.shapes import Shape, estimated_allocatable, shapes_of
from webhook.fleet.preview import as_created, config_for
from webhook.gardener.apply import LAST_APPLIED
from webhook.gardener.pools import kubelet_disk
from webhook.model.config import Config
from webhook.model.errors import InputError
from webhook.model.kubelet import Kubelet
from webhook.model.offer import offer_of
from webhook.model.profile import MachineType, Profile
from webhook.model.quantity import GI
from webhook.model.settings import dig
from webhook.model.shoot import Shoot
from webhook.model.shoot_fields import HA_ANNOTATION, NO_METADATA, Image, Metadata, Worker
from webhook.model.spelling import did_you_mean
from webhook.model.text import listing, quote

_VOLUME_GIBIBYTES = 50
_FOR_IMAGES = 20 * GI
"""They and the system share the disk with the pods, and no request stands for them."""


class Wishes(NamedTuple):
    architecture: str | None = None
    zones: Sequence[str] = ()
    include: Sequence[str] = ()
    exclude: Sequence[str] = ()
    ha: bool = False

    @property
    def least_zones(self) -> int:
        """With a node in each."""
        return HA_ZONES if self.ha else 0


class NothingFitsError(Exception):
    """With the constraint that ruled out the last machine types."""


def narrowed(
    machines: list[MachineType], constraints: Iterable[tuple[str, Callable[[MachineType], bool]]]
) -> list[MachineType]:
    for constraint, holds in constraints:
        if not (left := [each for each in machines if holds(each)]):
            raise NothingFitsError(f"none of the {len(machines)} machine types left {constraint}")
        machines = left
    return machines


class Target:
    def __init__(
        self, profile: Profile, region: str, config: Config, shoot: Shoot | None, wishes: Wishes, now: datetime
    ) -> None:
        if profile.catalog is None:
            raise InputError(f"{profile.ref} is not reconciled, and its parent is not among the profiles")
        if region not in profile.catalog.regions:
            raise InputError(
                f"{profile.ref} has no region {quote(region)}{did_you_mean(region, profile.catalog.regions)}"
            )
        self.region, self.shoot, self.wishes, self.config = (
            region,
            shoot,
            wishes,
            config_for(config, profile, region, shoot),
        )
        self.machine_types, self._profile, self._offer = profile.catalog.machine_types, profile, offer_of(profile)
        self._spec: dict[str, Any] = (shoot.document().get("spec") or {}) if shoot else {}
        self._first = shoot.workers[0] if shoot and shoot.workers else Worker()
        self._like: dict[str, Any] = self._spec["provider"]["workers"][0] if shoot and shoot.workers else {}
        self._zones = self._open_zones(profile.catalog.regions[region])
        runtimes = dig(self._like, "cri", "containerRuntimes")
        names = [str(dig(each, "type")) for each in runtimes] if isinstance(runtimes, list) else []
        self._images = Images(
            self._offer, now, names, self._first.machine.image, shoot.spec.kubernetes.version if shoot else ""
        )
        self._metadata = _as_a_client_left_it(shoot) if shoot else NO_METADATA
        self._stored = shoot and (as_created(Submission(shoot, profile), self.config) if is_manifest(shoot) else shoot)
        self.room = cache(
            lambda machine: estimated_allocatable(machine, self._kubelet(machine, self._like.get("volume") or {}))
        )

    @property
    def architecture(self) -> str | None:
        """The one that was asked for, else the Shoot's."""
        first = self.machine_types.get(self._first.machine.type)
        return self.wishes.architecture or self._first.machine.architecture or (first.architecture if first else None)

    def machines(self) -> list[MachineType]:
        wishes, offer = self.wishes, self._offer
        where = f"zone {listing(wishes.zones)}" if wishes.zones else "any zone of the region"

        def matches(machine: MachineType, globs: Sequence[str]) -> bool:
            return any(fnmatchcase(machine.name, each) for each in globs)

        constraints: list[tuple[str, Callable[[MachineType], bool]]] = [
            ("is usable", lambda each: each.usable),
            ("is allowed by policy.machineTypes", lambda each: self.config.policy.allows(each.name)),
            ("matches --include", lambda each: not wishes.include or matches(each, wishes.include)),
            ("is outside --exclude", lambda each: not matches(each, wishes.exclude)),
            (f"is available in {where}", lambda each: len(self.zones_for(each)) >= max(len(set(wishes.zones)), 1)),
            (
                f"is available in {HA_ZONES} zones, for --ha",
                lambda each: len(self.zones_for(each)) >= wishes.least_zones,
            ),
            (
                "has an image that runs on it",
                lambda each: not offer.machine_images or bool(self._images.for_machine(each)),
            ),
        ]
        return narrowed(list(self.machine_types.values()), constraints)

    def zones_for(self, machine: MachineType) -> list[str]:
        """Those in use first. A region without zones has one without a name."""
        return [zone for zone, missing in self._zones.items() if machine.name not in missing]

    def zones_of_a_pool(self, machine: MachineType, accepted: Sequence[str], needed: int) -> list[str]:
        """The first that its workloads accept. To be HA, it gets others too."""
        zones = dict.fromkeys([*accepted, *self.zones_for(machine)])
        return list(zones)[: max(needed, self.wishes.least_zones)]

    def existing(self) -> dict[str, Shape]:
        """The Shoot's pools that can have nodes. A dump has its stored reservations, and a manifest gets today's."""
        shapes = shapes_of(self._stored, self._profile) if self._stored else {}
        least = self.wishes.least_zones
        return {
            name: each
            for name, each in shapes.items()
            if each.maximum > 0 and min(each.minimum, len(each.zones)) >= least
        }

    def free_name(self, stem: str, taken: Iterable[str] = ()) -> str:
        used = {*taken, *(self.shoot.workers_by_name() if self.shoot else ())}
        return next(name for number in count(1) if (name := f"{stem}-{number}" if number > 1 else stem) not in used)

    def worker(
        self, name: str, machine: MachineType, zones: Sequence[str], size: Span, storage: int = 0
    ) -> dict[str, Any]:
        """As much like the Shoot's first pool as Gardener admits. `storage` is what the pods of a node ask for."""
        zones, image = [zone for zone in zones if zone], self._images.for_machine(machine) or self._first.machine.image
        minimum, maximum = size
        is_ha = len(zones) >= HA_ZONES and minimum >= len(zones)
        optional = {
            "maxSurge": len(zones) if len(zones) > 1 else None,
            "zones": zones,
            "volume": self._volume(machine, zones, storage),
            "cri": self._like.get("cri"),
        }
        return {
            "name": name,
            "annotations": {HA_ANNOTATION: str(is_ha).lower()},
            "machine": {"type": machine.name, "architecture": machine.architecture, **_image_json(image)},
            "minimum": minimum,
            "maximum": max(maximum, len(zones), 1),
            "systemComponents": {"allow": False},
            **{key: value for key, value in optional.items() if value},
        }

    def _volume(self, machine: MachineType, zones: Sequence[str], storage: int) -> dict[str, Any]:
        like = self._like.get("volume") or {}
        if not (self._offer.volume_types or storage):
            return dict(like)
        size = self._gibibytes_for(storage, machine)
        return {**like, **volume_for(self._offer, machine.name, self.region, zones, size, self._first.volume.type)}

    def _gibibytes_for(self, storage: int, machine: MachineType) -> int:
        """In steps, since a formula may reserve more of a larger disk."""
        size = (kubelet_disk(Worker(volume=self._first.volume)) or 0) // GI or _VOLUME_GIBIBYTES
        for _ in range(20 if storage else 0):
            room = estimated_allocatable(machine, self._kubelet(machine, {"size": f"{size}Gi"}), size * GI).storage
            if (lack := storage + _FOR_IMAGES - room) <= 0:
                break
            size += -(-lack // (10 * GI)) * 10
        return size

    def _open_zones(self, region: Mapping[str, frozenset[str]]) -> dict[str, frozenset[str]]:
        """On AWS a pool needs the subnets that `infrastructureConfig` lists."""
        subnets = dig(self._spec, "provider", "infrastructureConfig", "networks", "zones")
        is_limited = self._offer.type == "aws" and isinstance(subnets, list)
        listed = [str(dig(each, "name")) for each in subnets] if is_limited else list(region)
        for zone in self.wishes.zones:
            if zone not in region:
                raise InputError(
                    f"region {quote(self.region)} has no zone {quote(zone)}; it has {listing([*region]) or 'none'}"
                )
            if zone not in listed:
                raise InputError(f"the Shoot's infrastructureConfig has no zone {quote(zone)}; add it there first")
        used = [zone for worker in self.shoot.workers for zone in worker.zones] if self.shoot else []
        zones = {
            zone: region[zone] for zone in self.wishes.zones or (*used, *region) if zone in region and zone in listed
        }
        return zones if region else {"": frozenset()}

    def _kubelet(self, machine: MachineType, volume: Any) -> Kubelet:
        """What the webhook would give the pool. It hangs on who wrote the Shoot's kubelet settings."""
        pool = {"name": "pool", "machine": {"type": machine.name}, "maximum": 1, "volume": volume}
        kept = {key: self._spec[key] for key in ("kubernetes", "networking") if key in self._spec}
        shoot = Shoot.of(
            {"metadata": {"annotations": self._metadata.annotations}, "spec": {**kept, "provider": {"workers": [pool]}}}
        )
        shoot.metadata = self._metadata
        shoot = mutate(Submission(shoot, self._profile), self.config).applied_to(shoot)
        return shoot.kubelet_of(shoot.workers[0])


def _as_a_client_left_it(shoot: Shoot) -> Metadata:
    """Without our annotations, which are about its other pools."""
    metadata = as_written(shoot).metadata
    annotations = {key: value for key, value in metadata.annotations.items() if key == LAST_APPLIED}
    return Metadata(labels=metadata.labels, annotations=annotations, managed_fields=metadata.managed_fields)


def _image_json(image: Image) -> dict[str, Any]:
    return (
        {"image": {"name": image.name, **({"version": image.version} if image.version else {})}} if image.name else {}
    )
