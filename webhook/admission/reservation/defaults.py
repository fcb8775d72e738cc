"""Today's values for a pool: the profile's override, else the formula."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from webhook.admission.reservation.formulas import Node, reserve
from webhook.admission.reservation.pods import max_pods, pod_addresses
from webhook.model.config import Config, FormulaName
from webhook.model.kubelet import MEMORY
from webhook.model.profile import MachineType, Profile
from webhook.model.quantity import Quantity
from webhook.model.record import Source
from webhook.model.shoot import Shoot, Worker


class Default(NamedTuple):
    value: Quantity
    source: Source
    why: str


@dataclass(slots=True)
class Defaults:
    config: Config
    profile: Profile
    machine: MachineType

    def reserved(self, pods: int, disk: int | None = None) -> dict[str, Default]:
        node = Node(self.machine.cpu_milli, self.machine.memory, max(pods, 0), disk)
        terms = reserve(self.config.reservation.formula, node)
        defaults = {key: Default(term.value, Source.FORMULA, term.arithmetic) for key, term in terms.items()}
        for key, override in self.profile.overrides_for(self.machine).items():
            defaults[key] = Default(override.values[key], Source.OVERRIDE, override.pattern)
        return defaults

    def max_pods(self, shoot: Shoot) -> Default | None:
        """Raises `UnknownInstanceTypeError`."""
        config = self.config.max_pods
        if not config.pods_per_core and shoot.spec.provider.type not in ("aws", ""):
            return None
        term = max_pods(config, self.machine.name, self.machine.cpu_milli, pod_addresses(shoot))
        return Default(term.value, Source.FORMULA, term.arithmetic) if term else None


def advised_memory(formula: FormulaName, profile: Profile, machine: MachineType, pods: int) -> int:
    override = profile.overrides_for(machine).get(MEMORY)
    return override.values[MEMORY].value if override else _formula_memory(formula, machine.memory, pods)


@lru_cache(maxsize=2048)
def _formula_memory(formula: FormulaName, memory: int, pods: int) -> int:
    return reserve(formula, Node(0, memory, max(pods, 0)))[MEMORY].value.value


def defaults_for(config: Config, profile: Profile | None, machine_type: str) -> Defaults | None:
    machine = profile.catalog.machine_types.get(machine_type) if profile and profile.catalog else None
    return Defaults(config, profile, machine) if profile and machine else None


def disk_of(worker: Worker) -> int | None:
    try:
        size = Quantity.parse(worker.volume.size).value if worker.volume.size else 0
    except ValueError:  # Gardener's own validation reports it.
        return None
    return size if size > 0 else None
