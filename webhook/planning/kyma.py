"""Kyma's parameters as Gardener workers."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from webhook.admission.context import HA_ZONES
from webhook.admission.submission import Submission
from webhook.admission.validation import Ruling, Validator
from webhook.model.config import Config
from webhook.model.errors import InputError
from webhook.model.shoot import HA_ANNOTATION, Shoot
from webhook.planning.formats.kyma import Parameters, Sizing

SYSTEM_POOL = "cpu-worker-0"


def workers_for(parameters: Parameters, zones: Sequence[str], config: Config) -> list[dict[str, Any]]:
    """The system pool first. An HA pool gets the first three zones, any other the first."""
    zones = list(dict.fromkeys(zones))
    if len(zones) < HA_ZONES:
        raise InputError(f"the system pool is HA and needs {HA_ZONES} different zones, not {len(zones)}; repeat --zone")

    def worker(name: str, sizing: Sizing, ha: bool) -> dict[str, Any]:
        return {
            "name": name,
            "annotations": {HA_ANNOTATION: str(ha).lower()},
            "machine": {"type": sizing.machine_type},
            "minimum": sizing.auto_scaler_min,
            "maximum": sizing.auto_scaler_max,
            "maxSurge": HA_ZONES if ha else 1,
            "zones": zones[: HA_ZONES if ha else 1],
        }

    system = worker(config.policy.system_pool or SYSTEM_POOL, parameters, ha=True)
    additional = [worker(pool.name, pool, pool.ha_zones) for pool in parameters.additional_worker_node_pools]
    return [{**system, "systemComponents": {"allow": True}}, *additional]


def judge_workers(workers: list[dict[str, Any]], config: Config, today: date) -> list[Ruling]:
    """By the rules that need no profile."""
    shoot = Shoot.of({"spec": {"provider": {"workers": workers}}})
    rulings = Validator(config).judge_shoot(Submission(shoot, None), today)
    return [ruling for ruling in rulings if ruling.rule != "profile-unknown"]
