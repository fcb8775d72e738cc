"""How far a stored Shoot's pools are from today's values, and what a request would do about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import NamedTuple

from webhook.admission.ownership.holds import Hold, hold_of
from webhook.admission.ownership.plan import Plan
from webhook.admission.ownership.requests import ALL, WITHDRAW, Pools, Requests
from webhook.admission.ownership.stamp import Writer, is_on_static_default, writer_of_memory
from webhook.admission.ownership.update import Update, gated_keys
from webhook.admission.sizing.wanted import memory_floor, static_keys
from webhook.admission.submission import Submission
from webhook.gardener.defaults import max_pods, reserved_memory
from webhook.gardener.effects import Effect
from webhook.model.amounts import contrast
from webhook.model.config import Config
from webhook.model.keys import MEMORY, RESERVED, Keys
from webhook.model.kubelet import Kubelet
from webhook.model.profile import MachineType, Profile
from webhook.model.record import NO_ENTRY, RECORD_ANNOTATION, Entry, read_record
from webhook.model.shoot import Shoot
from webhook.model.shoot_fields import Worker

WITHOUT_MANAGERS = (
    "without managedFields, 1Gi counts as Gardener's stamp even if a client sent it; dump with --show-managed-fields"
)


class Adoption(StrEnum):
    ADOPTED = "adopted"
    STALE = "stale"
    NOT_ADOPTED = "not-adopted"
    USER_SET = "user-set"
    """Its memory reservation is the user's, and a refresh would change nothing."""
    STATIC = "static"
    """`reservation.staticBelow` leaves it on Gardener's values."""


class Change(NamedTuple):
    worker: Worker
    before: Kubelet
    after: Kubelet
    effect: Effect

    @property
    def memory(self) -> int:
        return reserved_memory(self.after).value - reserved_memory(self.before).value

    def matters(self, min_change: float) -> bool:
        return _matters(self.memory, reserved_memory(self.before).value, min_change)

    def __str__(self) -> str:
        old, new = self.before.values, self.after.values
        changed = (key for key in {**old, **new} if old.get(key) != new.get(key))
        return ", ".join(f"{key} {' -> '.join(contrast(key, old.get(key), new.get(key)))}" for key in changed)


class Simulation(NamedTuple):
    changes: dict[str, Change]
    """The pools whose values change, or that leave the record."""
    warnings: Sequence[str] = ()
    waiting: Mapping[str, str] = {}
    """The pools that the webhook would leave as they are, and why."""


@dataclass(frozen=True, slots=True)
class PoolStanding:
    name: str
    machine_type: str
    maximum: int
    machine: MachineType | None
    """None if its type is unknown."""
    reserved: int
    wanted: int
    """What a refresh would reserve, and at least the operator's floor."""
    change: Change | None
    """That of a refresh."""
    on_static_default: bool
    adoption: Adoption
    hold: Hold | None
    skips_override: bool
    """Its values are ours to compute, but an override for them cannot be read. So what is due is not known."""

    @property
    def memory(self) -> int | None:
        return self.machine.memory if self.machine else None

    @property
    def shortfall(self) -> int:
        return max(self.wanted - self.reserved, 0)

    def may_freeze(self, min_change: float) -> bool:
        return self.shortfall > 0 and _matters(self.shortfall, self.reserved, min_change)

    def is_outstanding(self, min_change: float) -> bool:
        """Whether the migration still has work here, or cannot tell. The first match wins."""
        if self.skips_override:
            return True
        if self.change:
            return self.change.matters(min_change)
        return self.adoption is Adoption.NOT_ADOPTED and (self.memory is None or self.may_freeze(min_change))


def _matters(difference: int, reserved: int, min_change: float) -> bool:
    """`--min-change`. With 0, so does a change that leaves the memory alone."""
    return not min_change or (difference != 0 and abs(difference) >= min_change * reserved)


def simulate(
    shoot: Shoot,
    profile: Profile | None,
    config: Config,
    today: date,
    requests: Requests,
    enabled: Keys,
    *,
    as_if_idle: bool = False,
    by_operator: bool = False,
) -> Simulation:
    """The webhook's answer to that request on the stored Shoot, if it may compute `enabled`.

    With `as_if_idle`, as once its in-place updates are done.
    """
    update = Update(Submission(shoot, profile, shoot, profile, by_operator), config, enabled, today, requests)
    if as_if_idle:
        update.pending = frozenset()
    changes = {}
    for each in Plan(update).pools:
        worker, before = each.pool.worker, shoot.kubelet_of(each.pool.worker)
        leaves = requests.verb == WITHDRAW and each.pool.recorded is not NO_ENTRY and each.entry is NO_ENTRY
        if before.values != each.kubelet.values or leaves:
            changes[worker.name] = Change(worker, before, each.kubelet, update.effects.on(worker, each.kubelet).effect)
    return Simulation(changes, update.warnings, update.waiting)


def due_changes(shoot: Shoot, profile: Profile | None, config: Config, today: date) -> Simulation:
    """Of a refresh. Values go stale behind a closed gate too, but pools without any are not ours to count there."""
    if shoot.metadata.deletion_timestamp:
        return Simulation({})
    gated, recorded = gated_keys(config, shoot), shoot.record().pools
    changes, warnings, waiting = simulate(
        shoot, profile, config, today, Requests(Pools([ALL])), gated or RESERVED, as_if_idle=True
    )
    return Simulation({name: each for name, each in changes.items() if gated or name in recorded}, warnings, waiting)


def standings(
    shoot: Shoot, profile: Profile | None, config: Config, due: Simulation, today: date
) -> list[PoolStanding]:
    machines, record = profile.catalog.machine_types if profile and profile.catalog else {}, shoot.record()

    def standing(worker: Worker) -> PoolStanding:
        kubelet, machine = shoot.kubelet_of(worker), machines.get(worker.machine.type)
        change, entry = due.changes.get(worker.name), record.pools.get(worker.name, NO_ENTRY)
        after, is_default = change.after if change else kubelet, is_on_static_default(shoot, worker, entry)
        floor = memory_floor(config.reservation, profile, machine, max_pods(after)) if profile and machine else 0
        adoption = _adoption(entry, change, is_default, MEMORY in static_keys(config.reservation, profile, machine))
        is_ours = adoption is not Adoption.USER_SET
        return PoolStanding(
            worker.name,
            worker.machine.type,
            worker.maximum,
            machine,
            reserved_memory(kubelet).value,
            max(reserved_memory(after).value, floor),
            change,
            is_default,
            adoption,
            hold_of(shoot, worker, record, today),
            is_ours and profile is not None and profile.skips_an_override_for(worker.machine.type),
        )

    return list(map(standing, shoot.workers))


def _adoption(entry: Entry, change: Change | None, is_default: bool, is_left_static: bool) -> Adoption:
    """The first match wins."""
    has_computed = any(each.computed for each in entry.owned.values())
    if change:
        return Adoption.STALE if has_computed else Adoption.NOT_ADOPTED
    if is_default and is_left_static:
        return Adoption.STATIC
    if has_computed and MEMORY in entry.owned:
        return Adoption.ADOPTED
    return Adoption.NOT_ADOPTED if is_default else Adoption.USER_SET


def skipped_overrides(profile: Profile | None, pools: Sequence[PoolStanding]) -> list[str]:
    """What to mend, if a pool waits for that."""
    if profile is None or not any(each.skips_override for each in pools):
        return []
    return [f"a refresh waits for {profile.ref}: {each.message}" for each in profile.problems[:3]]


def needs_replace_gardener_default(shoot: Shoot, config: Config) -> bool:
    """Whether a client has sent the stamp's 1Gi, which its pools then get in place of a computed value."""
    could_help = not config.reservation.replace_gardener_default and config.selector.matches(shoot.metadata.labels)
    return could_help and writer_of_memory(shoot) is Writer.ANY_CLIENT


def hides_its_writers(shoot: Shoot) -> bool:
    """Whether its 1Gi counts as the stamp only because it has no managers, as `kubectl get` prints it."""
    return not shoot.metadata.managed_fields and writer_of_memory(shoot) is Writer.GARDENER


def has_unreadable_record(shoot: Shoot) -> bool:
    return read_record(shoot.metadata.annotations.get(RECORD_ANNOTATION)) is None


def depends_on_webhook(shoot: Shoot) -> bool:
    """Whether a client that drops our fields could replace its nodes once the webhook is gone."""
    return has_unreadable_record(shoot) or any(entry.owned or entry.created for entry in shoot.record().pools.values())


def missing_memory(pools: Sequence[PoolStanding]) -> int:
    """With every pool at its maximum."""
    return sum(pool.shortfall * max(pool.maximum, 0) for pool in pools)
