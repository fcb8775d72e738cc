"""The image and the volume with which Gardener admits a new pool."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from webhook.fleet.families import usual_volume_types
from webhook.gardener.completion import image_version
from webhook.gardener.constraints import satisfies
from webhook.gardener.defaults import DEFAULT_CRI
from webhook.model.offer import ImageVersion, Offer, SemVer
from webhook.model.profile import MachineType
from webhook.model.quantity import GI
from webhook.model.shoot_fields import Image


class Images:
    def __init__(
        self, offer: Offer, now: datetime, runtimes: Collection[str], liked: Image, kubernetes: str = ""
    ) -> None:
        self._offer, self._now, self._runtimes, self._liked, self._kubernetes = offer, now, runtimes, liked, kubernetes
        self._capabilities = {each.name: repr(each.capabilities) for each in reversed(offer.machine_types)}
        self._chosen: dict[tuple[str, str | None], Image | None] = {}

    def for_machine(self, machine: MachineType) -> Image | None:
        """The liked one if it will do, else a newer version of it, else another image."""
        kind = machine.architecture, self._capabilities.get(machine.name)
        if kind not in self._chosen:
            self._chosen[kind] = self._choose(machine)
        return self._chosen[kind]

    def _choose(self, machine: MachineType) -> Image | None:
        liked = self._liked
        for image in sorted(self._offer.machine_images, key=lambda each: each.name != liked.name):
            versions = [each for each in image.versions if self._will_do(each, machine)]
            names = [each.version for each in versions]
            if image.name == liked.name and liked.version in names:
                return liked
            if names:
                return Image(image.name, image_version(versions, self._now) or max(names, key=SemVer.of))
        return None

    def _will_do(self, version: ImageVersion, machine: MachineType) -> bool:
        offered = {
            each.type for cri in version.interfaces if cri.name == DEFAULT_CRI for each in cri.container_runtimes
        }
        return (
            version.is_active(self._now)
            and version.supports(machine.architecture)
            and self._offer.runs_on(version, machine.name)
            and offered.issuperset(self._runtimes)
            and (not self._kubernetes or satisfies(self._kubernetes, version.kubelet_version_constraint))
        )


def volume_for(
    offer: Offer, machine_type: str, region: str, zones: Sequence[str], gibibytes: int, liked: str = ""
) -> dict[str, Any]:
    """Without a type where the profile has none."""
    usable = offer.usable_volume_types(region, zones)
    usual = usual_volume_types(machine_type)
    needed = usual[:1] if usual[0].startswith("hyperdisk") else ()
    name = next((each for each in (*needed, liked, *usual, *usable) if each in usable), "")
    least = -(-offer.least_volume_size(name, machine_type) // GI)
    return {**({"type": name} if name else {}), "size": f"{max(gibibytes, least)}Gi"}
