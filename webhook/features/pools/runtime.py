"""Kyma's parameters as Gardener workers."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from msgspec.structs import asdict

from webhook.admission.context import HA_ZONES
from webhook.admission.submission import Submission
from webhook.admission.validation import Ruling, Validator
from webhook.features.pools.parameters import AdditionalPool, Parameters, Sizing
from webhook.fleet.equipment import Images, volume_for
from webhook.fleet.preview import as_created, config_for
from webhook.gardener.checks import refusals
from webhook.gardener.checks.change import Change
from webhook.model.config import Action, Config
from webhook.model.errors import InputError
from webhook.model.offer import offer_of
from webhook.model.profile import MachineType, Profile
from webhook.model.shoot import Shoot
from webhook.model.shoot_fields import HA_ANNOTATION, WORKERS_PATH, Image
from webhook.model.spelling import did_you_mean
from webhook.model.text import quote

SYSTEM_POOL = "cpu-worker-0"
_VOLUME_GIBIBYTES = 80
"""The broker's default, to which `additionalVolumeSizeGi` is added."""
_USUAL_MACHINE_TYPES = {
    "aws": (r"[-a-z]+-\d[a-z]", "m6i.large"),
    "azure": (r"\d", "Standard_D2s_v5"),
    "gcp": (r"[a-z]+-[a-z]+\d+-[a-z]", "n2-standard-2"),
    "openstack": ("", "g_c2_m8"),
    "alicloud": ("", "ecs.g9i.large"),
}
"""The broker's, each after what only that provider's zones look like."""


class Runtime:
    """With a profile, the pools get an image and a volume from it, and are checked against it."""

    def __init__(
        self, zones: Sequence[str], region: str | None, profile: Profile | None, config: Config, now: datetime
    ) -> None:
        self._zones, self._profile, self._offer, self._now = list(dict.fromkeys(zones)), profile, offer_of(profile), now
        if len(self._zones) < HA_ZONES:
            raise InputError(
                f"the system pool is HA and needs {HA_ZONES} different zones, not {len(self._zones)}; repeat --zone"
            )
        self._region = region or ""
        if profile and profile.catalog and not region:
            regions = profile.catalog.region_of_zone
            if self._zones[0] not in regions:
                raise InputError(
                    f"{profile.ref} has no zone {quote(self._zones[0])}{did_you_mean(self._zones[0], regions)}"
                )
            whole = (name for name, each in profile.catalog.regions.items() if each.keys() >= set(self._zones))
            self._region = next(whole, regions[self._zones[0]])
        self._config = config_for(config, profile, self._region, None) if profile else config

    def workers(self, parameters: Parameters) -> list[dict[str, Any]]:
        """The system pool first. An HA pool gets the first three zones, any other the first."""
        sizing = parameters.model_copy(update={"machine_type": parameters.machine_type or self.usual_machine_type()})
        system = self._worker(self._config.policy.system_pool or SYSTEM_POOL, sizing, ha=True)
        system |= {"maxUnavailable": parameters.max_unavailable, "systemComponents": {"allow": True}}
        if parameters.max_surge is not None:
            system["maxSurge"] = parameters.max_surge
        return [system, *map(self._additional, parameters.additional_worker_node_pools)]

    def usual_machine_type(self) -> str:
        """Without a profile, the name of a zone tells the provider."""
        for provider, (zone, name) in _USUAL_MACHINE_TYPES.items():
            if provider == self._offer.type or (not self._profile and zone and re.fullmatch(zone, self._zones[0])):
                return name
        raise InputError("is required, since Kyma's default for this provider is not known", field="machineType")

    def judge(self, workers: list[dict[str, Any]]) -> list[Ruling]:
        """By our rules and by Gardener's. Without a profile, by those that need none."""
        spec = {"region": self._region, "provider": {"type": self._offer.type, "workers": workers}}
        shoot = as_created(Submission(Shoot.of({"spec": spec}), self._profile), self._config)
        rulings = Validator(self._config).judge_shoot(Submission(shoot, self._profile), self._now.date())
        refused = (
            each
            for each in refusals(Change(shoot, None, self._offer, None, self._now))
            if each.field.startswith(WORKERS_PATH)
        )
        rulings += [Ruling(each.rule, Action.DENY, each.field, each.message) for each in refused]
        return [ruling for ruling in rulings if ruling.rule != "profile-unknown"]

    def _additional(self, pool: AdditionalPool) -> dict[str, Any]:
        worker = self._worker(pool.name, pool, pool.ha_zones)
        worker["annotations"] = pool.annotations | worker["annotations"]
        copied = {"labels": pool.labels, "taints": [each.model_dump(exclude_defaults=True) for each in pool.taints]}
        return worker | {key: value for key, value in copied.items() if value} | {"systemComponents": {"allow": False}}

    def _worker(self, name: str, sizing: Sizing, ha: bool) -> dict[str, Any]:
        zones, runtimes = self._zones[: HA_ZONES if ha else 1], ["gvisor"] * sizing.gvisor.enabled
        worker = {
            "name": name,
            "annotations": {HA_ANNOTATION: str(ha).lower()},
            "machine": self._machine(sizing.machine_type, runtimes),
            "minimum": sizing.auto_scaler_min,
            "maximum": sizing.auto_scaler_max,
            "maxSurge": len(zones),
            "maxUnavailable": 0,
            "zones": zones,
        }
        if self._profile or sizing.additional_volume_size_gi:
            size = _VOLUME_GIBIBYTES + sizing.additional_volume_size_gi
            worker["volume"] = volume_for(self._offer, sizing.machine_type, self._region, zones, size)
        if runtimes:
            worker["cri"] = {"name": "containerd", "containerRuntimes": [{"type": each} for each in runtimes]}
        return worker

    def _machine(self, name: str, runtimes: list[str]) -> dict[str, Any]:
        if not (self._profile and self._profile.catalog):
            return {"type": name}
        machine = self._profile.catalog.machine_types.get(name) or MachineType(name, 0, 0)
        # Without one that has the runtime, any image lets the checks name what is missing.
        images = (Images(self._offer, self._now, each, Image()).for_machine(machine) for each in (runtimes, ()))
        image = next(filter(None, images), None)
        return {"type": name, "architecture": machine.architecture, **({"image": asdict(image)} if image else {})}
