"""One pool through the steps, and promise 3: a result that would get the update denied gives way to a safer one."""

from typing import NamedTuple

from webhook.admission.ownership.facts import read
from webhook.admission.ownership.fates import fates_of
from webhook.admission.ownership.history import Pool
from webhook.admission.ownership.render import Outcome, render
from webhook.admission.ownership.triggers import WITHDRAW_ALL, Order, Trigger, change_of, order_for
from webhook.admission.ownership.update import Update
from webhook.admission.sizing.room import exhausted
from webhook.admission.sizing.wanted import memory_floor
from webhook.gardener.defaults import max_pods, reserved_memory
from webhook.gardener.kubelet import keeps_kubernetes, over_capacity
from webhook.gardener.pools import kubelet_disk
from webhook.model.keys import NO_KEYS
from webhook.model.kubelet import Kubelet
from webhook.model.record import NO_ENTRY
from webhook.model.text import quote


class Settled(NamedTuple):
    pool: Pool
    outcome: Outcome
    kubelet: Kubelet
    """What its nodes get: the outcome's block, else the Shoot's."""
    trigger: Trigger | None = None
    order: Order = Order(NO_KEYS)
    otherwise: "Settled | None" = None
    """The result without the occasion, if one was taken."""


def settle(pool: Pool, update: Update) -> Settled:
    """What the update itself calls for, with no occasion taken."""
    trigger = change_of(pool, update)
    if trigger is None and is_untouched(pool, update):
        outcome = Outcome(pool.stored, None if pool.recorded is NO_ENTRY else pool.recorded)
        settled = Settled(pool, outcome, pool.stored or update.shoot.kubelet)
    else:
        settled = _steps(pool, update, trigger, order_for(trigger, update.enabled_for(pool.index)))
    return _made_to_fit(settled, update) if settled.outcome.entry else settled


def take(occasion: Trigger, settled: Settled, update: Update) -> Settled:
    pool = settled.pool
    order = order_for(occasion, update.enabled_for(pool.index))
    if order.computed and (order.computed == settled.order.computed or settled.trigger is Trigger.OUTGROWN):
        return settled  # The update itself has computed it all, or has found that it does not fit.
    if not update.work.allows(pool.arrived, pool.stored):
        return pass_up(occasion, settled, update, "too many other pools change in this update")
    taken = _steps(pool, update, occasion, order._replace(withdrawn=order.withdrawn | settled.order.withdrawn))
    if taken.outcome.block == settled.outcome.block:
        return taken
    if pool.name in update.pending:
        return pass_up(occasion, settled, update, "its in-place update is pending")
    if _is_worse(_obstacles(taken, update), _obstacles(settled, update)):
        return pass_up(occasion, settled, update, "the values that it would have do not fit its machine or disk")
    if not order.releases and _shortfall(taken, update) > _shortfall(settled, update):
        return pass_up(occasion, settled, update, "it would have less memory reserved than reservation-low allows")
    return taken._replace(otherwise=settled)


def pass_up(occasion: Trigger, settled: Settled, update: Update, reason: str) -> Settled:
    undone = "withdrawn" if occasion in (Trigger.WITHDRAWN, Trigger.LEAVING) else "computed"
    update.warnings.append(f"pool {quote(settled.pool.name)}: nothing {undone}, {reason}")
    return settled


def shielded(settled: Settled, update: Update) -> Settled:
    """With a block that repeats the Shoot's, which changes nothing for its nodes."""
    return _steps(settled.pool, update, settled.trigger, WITHDRAW_ALL, shield=True)


def is_untouched(pool: Pool, update: Update) -> bool:
    """U1 and U2 for the common request, without the steps. It must give what they give."""
    entry, stored, shoot_level = pool.recorded, pool.stored, update.shoot.kubelet
    if update.history.shoot_level is not shoot_level or pool.claimed is not NO_ENTRY:
        return False
    if entry is NO_ENTRY:
        return pool.arrived is stored
    if stored is None or entry.pinned or entry.former or (entry.created and stored.rest != shoot_level.rest):
        return False
    if not entry.owned or any(each.value != stored.values.get(key) for key, each in entry.owned.items()):
        return False
    if pool.arrived is None:
        return entry.created and len(entry.owned) == len(stored.values)
    return pool.arrived is stored and not update.applied.names_block(pool.name)


def _steps(pool: Pool, update: Update, trigger: Trigger | None, order: Order, shield: bool = False) -> Settled:
    update.work.spend(pool.arrived, pool.stored)
    facts = read(pool, update, order.withdraws)
    if (order.computed or facts.removed & order.enabled) and not update.sizer.knows(pool.worker):
        order = order._replace(enabled=NO_KEYS, computed=NO_KEYS)  # Owned values stay.
    outcome = render(pool, update, facts, order, fates_of(facts, order), shield)
    return Settled(pool, outcome, outcome.block or update.shoot.kubelet, trigger, order)


def _made_to_fit(settled: Settled, update: Update) -> Settled:
    """Computed values that leave a node nothing are computed again, or go. That needs nodes that go anyway."""
    if not _computed_obstacles(settled, update) or not _may_change(settled, update):
        return settled
    pool = settled.pool
    if (order := order_for(Trigger.OUTGROWN, update.enabled_for(pool.index))) != settled.order:
        again = _steps(pool, update, Trigger.OUTGROWN, order)
        if not _computed_obstacles(again, update):
            return again
    update.warnings.append(
        f"pool {quote(pool.name)}: nothing computed, the values that it would have do not fit its machine or disk"
    )
    return _steps(pool, update, Trigger.OUTGROWN, WITHDRAW_ALL)


def _may_change(settled: Settled, update: Update) -> bool:
    """A disk that becomes too small stops the kubelet, so those nodes are lost either way."""
    pool = settled.pool
    if update.shoot.metadata.deletion_timestamp:
        return False
    if pool.before and kubelet_disk(pool.before) != kubelet_disk(pool.worker):
        return True
    return update.old is None or pool.before is None or update.effects.rolls(pool.worker, settled.kubelet)


def _computed_obstacles(settled: Settled, update: Update) -> bool:
    owned, worker = (settled.outcome.entry or NO_ENTRY).owned, settled.pool.worker
    excess = exhausted(settled.kubelet, worker, update.sizer.machine(worker))
    return any(key in owned and owned[key].computed for key in excess)


def _obstacles(settled: Settled, update: Update) -> dict[str, int]:
    """What `reservation-capacity` or Gardener would hold against the pool."""
    worker = settled.pool.worker
    machine = update.sizer.machine(worker)
    obstacles = exhausted(settled.kubelet, worker, machine)
    if machine and (settled.outcome.block or keeps_kubernetes(worker)):
        obstacles |= {f"Gardener's check of {key}": 0 for key in over_capacity(settled.kubelet, machine)}
    return obstacles


def _is_worse(these: dict[str, int], those: dict[str, int]) -> bool:
    return any(excess > those.get(key, -1) for key, excess in these.items())


def _shortfall(settled: Settled, update: Update) -> int:
    """What `reservation-low` would deny."""
    sizer, kubelet = update.sizer, settled.kubelet
    machine = sizer.machine(settled.pool.worker)
    if not (sizer.holds_floor and sizer.profile and machine):
        return 0
    floor = memory_floor(update.config.reservation.formula, sizer.profile, machine, max_pods(kubelet))
    return max(floor - reserved_memory(kubelet).value, 0)
