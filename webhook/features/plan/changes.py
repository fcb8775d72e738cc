"""What a change does to a Shoot and its nodes, in the words of `plan`."""

from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple, TypeAlias

from webhook.admission.sizing.allocatable import Allocatable, allocatable
from webhook.fleet.capacity import Span
from webhook.fleet.dumps import is_dump
from webhook.fleet.impact.loss import Impact
from webhook.fleet.lifecycle import Lifecycle
from webhook.fleet.preview import Preview
from webhook.fleet.prices import HOURS_A_MONTH
from webhook.gardener.apply import content
from webhook.gardener.effects import Effect, PoolEffect
from webhook.gardener.in_place import MANUAL
from webhook.gardener.operations import MAINTENANCE_OPERATION, operations, reconciles_at_once
from webhook.model.profile import Profile
from webhook.model.shoot import Shoot
from webhook.model.shoot_fields import Worker
from webhook.model.text import count, listing

HourlyPrice: TypeAlias = Callable[[str, str], float | None]
"""By region and machine type."""
_NOW = "now"
_TAKES_ALONG = "this also starts any earlier changes that wait for the maintenance window, which cannot be known"


class ShootAction(StrEnum):
    CREATE = "create"
    UPDATE = "update"
    UNCHANGED = "unchanged"
    ABSENT = "absent"


class PoolAction(StrEnum):
    ADD = "add"
    REMOVE = "remove"
    REPLACE = "replace"
    MAY_REPLACE = "may-replace"
    UPDATE_IN_PLACE = "update-in-place"
    RESIZE = "resize"
    KEEP = "keep"

    @property
    def disrupts(self) -> bool:
        return self in (PoolAction.REMOVE, PoolAction.REPLACE, PoolAction.MAY_REPLACE)


_ACTIONS = {
    Effect.ADDED: PoolAction.ADD,
    Effect.REMOVED: PoolAction.REMOVE,
    Effect.REPLACED: PoolAction.REPLACE,
    Effect.MAY_BE_REPLACED: PoolAction.MAY_REPLACE,
    Effect.UPDATED_IN_PLACE: PoolAction.UPDATE_IN_PLACE,
}


class PoolState(NamedTuple):
    machine_type: str
    nodes: Span
    allocatable: Allocatable | None
    monthly_cost: Span | None


class PoolChange(NamedTuple):
    name: str
    action: PoolAction
    reasons: list[str]
    before: PoolState | None
    after: PoolState | None
    impact: Impact | None = None

    @property
    def is_estimate(self) -> bool:
        """What it has for pods."""
        return self.impact is None or self.impact.is_estimate


class ShootChange(NamedTuple):
    action: ShootAction
    pools: list[PoolChange]
    takes_effect: str = ""
    notes: Sequence[str] = ()
    is_deleted: bool = False

    @property
    def disrupts(self) -> bool:
        return self.is_deleted or any(pool.action.disrupts for pool in self.pools)


class _Side:
    """The Shoot before or after."""

    def __init__(self, shoot: Shoot, profile: Profile | None, price: HourlyPrice) -> None:
        self.shoot, self.lifecycle, self.workers = shoot, Lifecycle.of(shoot), shoot.workers_by_name()
        self.asleep = self.lifecycle.spec.hibernation.enabled
        self._machines, self._price = profile.catalog.machine_types if profile and profile.catalog else {}, price

    def state(self, name: str, *, without_nodes: bool = False) -> PoolState | None:
        if (worker := self.workers.get(name)) is None:
            return None
        machine, price = (
            self._machines.get(worker.machine.type),
            self._price(self.shoot.spec.region, worker.machine.type),
        )
        return PoolState(
            worker.machine.type,
            Span.of(worker, 0 if without_nodes else 1),
            allocatable(machine, self.shoot.kubelet_of(worker)) if machine else None,
            None if price is None else Span.of(worker, 0 if self.asleep else price * HOURS_A_MONTH),
        )


def change_of(preview: Preview, price: HourlyPrice) -> ShootChange:
    submission = preview.mutated
    after = _Side(submission.shoot, submission.profile, price)
    before = _Side(submission.old, submission.old_profile, price) if submission.old else None
    pools = [_pool(effect, before, after) for effect in preview.effects()]
    if before is None:
        return ShootChange(ShootAction.CREATE, pools, "when it wakes up" if after.asleep else _NOW)
    asks_again = operations(after.shoot) and not is_dump(before.shoot)  # Gardener has removed it since.
    is_same = content(before.shoot) == content(after.shoot) and not asks_again and not preview.unjudged
    if is_same and not submission.shoot.problems and all(each.action is PoolAction.KEEP for each in pools):
        return ShootChange(ShootAction.UNCHANGED, pools)
    when = _when(before, after)
    takes_along = when == _NOW and before.lifecycle.confined and not after.asleep
    return ShootChange(ShootAction.UPDATE, pools, when, [_TAKES_ALONG] if takes_along else [])


def absence_of(shoot: Shoot, price: HourlyPrice) -> ShootChange:
    """A manifest that leaves Git may take its Shoot along. A dump has Shoots that were never there."""
    before = _Side(shoot, None, price)
    pools = [
        PoolChange(name, PoolAction.REMOVE, ["its Shoot's manifest is deleted"], before.state(name), None)
        for name in reversed(before.workers)
    ]
    return ShootChange(ShootAction.ABSENT, [] if is_dump(shoot) else pools, is_deleted=not is_dump(shoot))


def _pool(effect: PoolEffect, before: _Side | None, after: _Side) -> PoolChange:
    name, toggles = effect.name, before is not None and before.asleep != after.asleep
    resizes = (
        list(_resizes(before.workers[name], after.workers[name]))
        if before and name in before.workers.keys() & after.workers
        else []
    )
    if toggles and name in after.workers:
        resizes.append("hibernating takes all its nodes away" if after.asleep else "waking up brings its nodes back")
    waits = effect.effect is Effect.UPDATED_IN_PLACE and after.workers[name].update_strategy == MANUAL
    return PoolChange(
        name,
        _ACTIONS.get(effect.effect) or (PoolAction.RESIZE if resizes else PoolAction.KEEP),
        [*effect.reasons, *resizes, *(["each node waits until you label it for the update"] if waits else [])],
        before.state(name, without_nodes=toggles and before.asleep) if before else None,
        after.state(name, without_nodes=toggles and after.asleep),
    )


def _resizes(stored: Worker, worker: Worker) -> Iterator[str]:
    if worker.minimum != stored.minimum:
        yield f"minimum changes from {stored.minimum} to {worker.minimum}"
    if worker.maximum != stored.maximum:
        loss = f", which takes up to {count(stored.maximum - worker.maximum, 'node')} away"
        yield f"maximum changes from {stored.maximum} to {worker.maximum}{loss * (worker.maximum < stored.maximum)}"
    if worker.zones != stored.zones:
        yield f"its nodes are dealt out anew over {listing(worker.zones) or 'no zones'}, which may take some away"


def _when(before: _Side, after: _Side) -> str:
    """`mustIncreaseGeneration`. The first match wins."""
    if before.asleep and after.asleep:
        return "when it wakes up; until then it has no nodes"
    retries = "retry" in operations(after.shoot) and before.lifecycle.status.last_operation.state == "Failed"
    if before.asleep != after.asleep or reconciles_at_once(after.shoot) or retries:
        return _NOW
    scheduled = operations(after.shoot, MAINTENANCE_OPERATION)
    if after.lifecycle.confined or (scheduled and before.shoot.whole_spec() == after.shoot.whole_spec()):
        window = after.lifecycle.window
        return f"in the maintenance window{f', {window}' if window else ''}"
    return _NOW
