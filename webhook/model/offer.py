"""The versions, images and volumes of a profile. Only the commands read them."""

import re
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from webhook.model.errors import InputError
from webhook.model.kubelet import Wire
from webhook.model.profile import Profile
from webhook.model.quantity import Quantity
from webhook.model.schema import read_strictly

_VERSION = re.compile(r"v?(\d{1,18})(?:\.(\d{1,18}))?(?:\.(\d{1,18}))?(?:-([-\w.]+))?(?:\+[-\w.]+)?", re.ASCII)
_T = TypeVar("_T")


class SemVer(NamedTuple):
    major: int = 0
    minor: int = 0
    patch: int = 0
    released: bool = False
    suffix: str = ""

    @classmethod
    def of(cls, text: str) -> "SemVer":
        """What is no version sorts first."""
        if not (match := _VERSION.fullmatch(text)):
            return cls()
        return cls(int(match[1]), int(match[2] or 0), int(match[3] or 0), not match[4], match[4] or "")


class _Stage(Wire, frozen=True):
    classification: str
    start_time: str = ""


class Version(Wire, frozen=True):
    version: str
    classification: str = "supported"
    expiration_date: str = ""
    lifecycle: tuple[_Stage, ...] = ()

    def stage(self, now: datetime) -> str:
        """`CurrentLifecycleClassification`."""
        expiry = [_Stage("expired", self.expiration_date)] if self.expiration_date else []
        stages = self.lifecycle or [_Stage(self.classification), *expiry]
        begun = [each.classification for each in stages if not each.start_time or _moment(each.start_time) < now]
        return begun[-1] if begun else "unavailable"

    def is_active(self, now: datetime) -> bool:
        return self.stage(now) not in ("expired", "unavailable")


class _Runtime(Wire, frozen=True):
    type: str = ""


class Cri(Wire, frozen=True):
    name: str = ""
    container_runtimes: tuple[_Runtime, ...] = ()


class _InPlace(Wire, frozen=True):
    supported: bool = False
    min_version_for_update: str = ""


_Capabilities = dict[str, tuple[str, ...]]
"""One that is left out has all the values that the profile defines."""


class ImageVersion(Version, frozen=True):
    architectures: tuple[str, ...] = ()
    capability_flavors: tuple[_Capabilities, ...] = ()
    kubelet_version_constraint: str = ""
    cri: tuple[Cri, ...] = ()
    in_place_updates: _InPlace = _InPlace()

    def supports(self, architecture: str) -> bool:
        flavors = [each for flavor in self.capability_flavors for each in flavor.get("architecture", ())]
        return architecture in (flavors or self.architectures or ["amd64"])

    @property
    def interfaces(self) -> tuple[Cri, ...]:
        return self.cri or (Cri("containerd"),)


class MachineImage(Wire, frozen=True):
    name: str
    versions: tuple[ImageVersion, ...] = ()

    def find(self, version: str) -> ImageVersion | None:
        return next((each for each in self.versions if each.version == version), None)


class VolumeType(Wire, frozen=True):
    name: str
    usable: bool = True
    min_size: Quantity | None = None


class _Storage(Wire, frozen=True):
    type: str = ""
    min_size: Quantity | None = None


class _MachineType(Wire, frozen=True):
    name: str
    storage: _Storage = _Storage()
    capabilities: _Capabilities = {}


class _Capability(Wire, frozen=True):
    name: str
    values: tuple[str, ...] = ()


class _Zone(Wire, frozen=True):
    name: str
    unavailable_volume_types: tuple[str, ...] = ()


class _Region(Wire, frozen=True):
    name: str
    zones: tuple[_Zone, ...] = ()


class _Kubernetes(Wire, frozen=True):
    versions: tuple[Version, ...] = ()


class Offer(Wire, frozen=True):
    type: str = ""
    kubernetes: _Kubernetes = _Kubernetes()
    machine_images: tuple[MachineImage, ...] = ()
    volume_types: tuple[VolumeType, ...] = ()
    machine_types: tuple[_MachineType, ...] = ()
    machine_capabilities: tuple[_Capability, ...] = ()
    regions: tuple[_Region, ...] = ()

    def image(self, name: str) -> MachineImage | None:
        return next((each for each in self.machine_images if each.name == name), None)

    def image_version(self, name: str, version: str) -> ImageVersion | None:
        return image.find(version) if (image := self.image(name)) else None

    def runs_on(self, version: ImageVersion, machine_type: str) -> bool:
        """`AreCapabilitiesSupportedByImageFlavors`."""
        has = next((each.capabilities for each in self.machine_types if each.name == machine_type), {})

        def suits(flavor: _Capabilities) -> bool:
            return all(
                set(flavor.get(each.name, each.values)).intersection(has.get(each.name, each.values))
                for each in self.machine_capabilities
            )

        return not version.capability_flavors or any(map(suits, version.capability_flavors))

    def usable_volume_types(self, region: str, zones: Iterable[str]) -> list[str]:
        wanted = set(zones)
        used = (zone for each in self.regions if each.name == region for zone in each.zones if zone.name in wanted)
        missing = {name for zone in used for name in zone.unavailable_volume_types}
        return [each.name for each in self.volume_types if each.usable and each.name not in missing]

    def least_volume_size(self, volume_type: str, machine_type: str) -> int:
        storages = (each.storage for each in self.machine_types if each.name == machine_type)
        sizes = [each.min_size for each in storages if each.type == volume_type]
        sizes += [each.min_size for each in self.volume_types if each.name == volume_type]
        return max((each.value for each in sizes if each), default=0)


class _Status(Wire, frozen=True):
    cloud_profile_spec: Offer | None = None


class _Document(Wire, frozen=True):
    spec: Offer = Offer()
    status: _Status = _Status()


@lru_cache(maxsize=32)
def offer_of(profile: Profile | None) -> Offer:
    """Empty if nothing is known."""
    if profile is None or not profile.text:
        return Offer()
    try:
        document = read_strictly(profile.text, _Document, "")
    except InputError as error:
        raise InputError(f"{profile.ref}: {error}") from None
    if profile.parent_profile:
        return _with_architectures(_merged(offer_of(profile.parent_profile), document.spec))
    return _with_architectures(document.status.cloud_profile_spec or (Offer() if profile.parent else document.spec))


def _with_architectures(offer: Offer) -> Offer:
    """`GetArchitecturesFromImageVersion`: a version that names none has those of `machineCapabilities`."""
    defined = next((each.values for each in offer.machine_capabilities if each.name == "architecture"), ())

    def filled(image: MachineImage) -> MachineImage:
        versions = (replace(each, architectures=each.architectures or defined) for each in image.versions)
        return replace(image, versions=tuple(versions))

    return replace(offer, machine_images=tuple(map(filled, offer.machine_images))) if defined else offer


def _merged(parent: Offer, own: Offer) -> Offer:
    """`MergeCloudProfiles`: a NamespacedCloudProfile adds entries, and moves the expiry of its parent's."""

    def extended(below: Version, above: Version) -> Version:
        return replace(below, expiration_date=above.expiration_date, lifecycle=above.lifecycle)

    def image(below: MachineImage, above: MachineImage) -> MachineImage:
        return replace(below, versions=_union(below.versions, above.versions, "version", extended))

    return replace(
        parent,
        kubernetes=_Kubernetes(_union(parent.kubernetes.versions, own.kubernetes.versions, "version", extended)),
        machine_images=_union(parent.machine_images, own.machine_images, "name", image),
        volume_types=_union(parent.volume_types, own.volume_types, "name", lambda _, above: above),
        machine_types=(*own.machine_types, *parent.machine_types),
    )


def _union(below: Iterable[_T], above: Iterable[_T], key: str, join: Callable[[_T, _T], _T]) -> tuple[_T, ...]:
    entries = {getattr(each, key): each for each in below}
    for each in above:
        name = getattr(each, key)
        entries[name] = join(entries[name], each) if name in entries else each
    return tuple(entries.values())


def _moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text if "T" in text else f"{text}T00:00:00Z").astimezone()
    except (ValueError, OverflowError):
        raise InputError(f"the profile has a time that is not like 2027-01-31T23:59:59Z: {text[:64]!r}") from None
