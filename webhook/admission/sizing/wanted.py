"""The values that a new pool would get now: the profile's override, else the formula."""

from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from webhook.admission.sizing.formulas import Node, reserve
from webhook.admission.sizing.pods import UnknownInstanceTypeError, max_pods
from webhook.gardener import defaults
from webhook.gardener.network import may_address_pods_by_eni, pod_addresses
from webhook.gardener.pools import kubelet_disk
from webhook.model.amounts import amount, contrast
from webhook.model.config import Action, Config, FormulaName, ReservationConfig
from webhook.model.keys import EPHEMERAL_STORAGE, MAX_PODS, MEMORY, NO_KEYS, RESERVED, Keys
from webhook.model.kubelet import Kubelet
from webhook.model.profile import MachineType, Profile
from webhook.model.quantity import Quantity, approximate
from webhook.model.record import Source
from webhook.model.shoot import Shoot
from webhook.model.shoot_fields import Worker
from webhook.model.text import quote

FLOOR_RULE = "reservation-low"
_MAX_OVERRIDE_WARNINGS = 3


class Wanted(NamedTuple):
    value: Quantity
    source: Source
    why: str


_NO_FLOOR = Wanted(Quantity.of_bytes(0), Source.FORMULA, "below reservation.staticBelow")


@dataclass(slots=True)
class Sizer:
    """For the pools of one Shoot. What stands in the way goes into `warnings`."""

    config: Config
    shoot: Shoot
    profile: Profile | None
    holds_floor: bool
    """Whether `reservation-low` denies for this Shoot."""
    warnings: list[str]

    def machine(self, worker: Worker) -> MachineType | None:
        catalog = self.profile.catalog if self.profile else None
        return catalog.machine_types.get(worker.machine.type) if catalog else None

    def knows(self, worker: Worker) -> bool:
        if self.machine(worker) is None:
            known = self.profile and self.profile.catalog
            lack = f"has no machine type {quote(worker.machine.type)}" if known else "is unknown"
            self.warnings.append(f"pool {quote(worker.name)}: nothing computed, {self.shoot.profile_ref} {lack}")
            return False
        return True

    def max_pods(self, worker: Worker) -> Wanted | None:
        config, machine = self.config.max_pods, self.machine(worker)
        if machine is None or not (config.pods_per_core or may_address_pods_by_eni(self.shoot)):
            return None
        try:
            term = max_pods(config, machine.name, machine.cpu_milli, pod_addresses(self.shoot))
        except UnknownInstanceTypeError as error:
            self.warnings.append(f"pool {quote(worker.name)}: maxPods not computed, {error}")
            return None
        return Wanted(term.value, Source.FORMULA, term.arithmetic) if term else None

    def reserved(self, worker: Worker, pods: int) -> dict[str, Wanted]:
        profile, machine, reservation = self.profile, self.machine(worker), self.config.reservation
        if profile is None or machine is None:
            return {}
        self.warn_of_skipped_overrides()
        disk = kubelet_disk(worker)
        terms = reserve(reservation.formula, Node(machine.cpu_milli, machine.memory, max(pods, 0), disk))
        wanted = {key: Wanted(term.value, Source.FORMULA, term.arithmetic) for key, term in terms.items()}
        for key, override in profile.overrides_for(machine).items():
            if key == EPHEMERAL_STORAGE and disk and (storage := override.values[key]).value >= disk:
                self._passed_over(worker, f"{key} {amount(key, storage)} is not below the disk's {approximate(disk)}")
            else:
                wanted[key] = Wanted(override.values[key], Source.OVERRIDE, override.pattern)

        if self.holds_floor:
            memory, floor = wanted[MEMORY].value, _operators_memory(reservation, profile, machine, pods)
            if memory.value < floor.value.value:
                given, least = contrast(MEMORY, memory, floor.value)
                self._passed_over(worker, f"{MEMORY} {given} is below the landscape's {least}")
                wanted[MEMORY] = floor
        return wanted

    def warn_of_skipped_overrides(self) -> None:
        if (profile := self.profile) is None:
            return
        for problem in profile.problems[:_MAX_OVERRIDE_WARNINGS]:
            detail = f": {problem.message}" if profile.is_public(problem) else "; `shoot-admission check` names it"
            self.warnings.append(f"{profile.ref}: skipped an unreadable override{detail}")

    def static_keys(self, worker: Worker) -> Keys:
        return static_keys(self.config.reservation, self.profile, self.machine(worker))

    def skips_an_override(self, worker: Worker) -> bool:
        return self.profile is not None and self.profile.skips_an_override_for(worker.machine.type)

    def shortfall(self, worker: Worker, kubelet: Kubelet) -> int:
        """What `reservation-low` would deny."""
        if not (self.holds_floor and self.profile and (machine := self.machine(worker))):
            return 0
        floor = memory_floor(self.config.reservation, self.profile, machine, defaults.max_pods(kubelet))
        return max(floor - defaults.reserved_memory(kubelet).value, 0)

    def _passed_over(self, worker: Worker, reason: str) -> None:
        self.warnings.append(
            f"pool {quote(worker.name)}: passed over an override of {self.shoot.profile_ref}: {reason}"
        )

    def everything(self, worker: Worker, pods: int) -> dict[str, Wanted]:
        computed = self.max_pods(worker)
        return self.reserved(worker, pods) | ({MAX_PODS: computed} if computed else {})


def holds_floor(config: Config, shoot: Shoot, today: date) -> bool:
    return (
        config.rules.get(FLOOR_RULE) is Action.DENY
        and config.feature_gates.worker_pool_validation
        and not config.exemption(FLOOR_RULE, shoot.namespace, shoot.metadata.name, today)
    )


def static_keys(reservation: ReservationConfig, profile: Profile | None, machine: MachineType | None) -> Keys:
    """Those that `staticBelow` keeps us from computing for that machine type: all that no override sets."""
    if profile is None or machine is None or not _is_small(reservation, profile, machine):
        return NO_KEYS
    return RESERVED.difference(profile.overrides_for(machine))


def _is_small(reservation: ReservationConfig, profile: Profile, machine: MachineType) -> bool:
    return reservation.static_below is not None and profile.true_memory_of(machine) < reservation.static_below.value


def memory_floor(reservation: ReservationConfig, profile: Profile, machine: MachineType, pods: int) -> int:
    """What the operator wants reserved. A NamespacedCloudProfile is a tenant's, and cannot lower it."""
    return _operators_memory(reservation, profile, machine, pods).value.value


def _operators_memory(reservation: ReservationConfig, profile: Profile, machine: MachineType, pods: int) -> Wanted:
    if override := profile.operators_overrides_for(machine).get(MEMORY):
        return Wanted(override.values[MEMORY], Source.OVERRIDE, override.pattern)
    if _is_small(reservation, profile, machine):
        return _NO_FLOOR
    return formula_memory(reservation.formula, profile.true_memory_of(machine), pods)


@lru_cache(maxsize=2048)
def formula_memory(formula: FormulaName, memory: int, pods: int) -> Wanted:
    term = reserve(formula, Node(0, memory, max(pods, 0)))[MEMORY]
    return Wanted(term.value, Source.FORMULA, term.arithmetic)
