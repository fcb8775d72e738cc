"""The least memory that the operator wants reserved."""

from collections.abc import Iterator
from functools import partial

from webhook.admission.context import Context, Pool
from webhook.admission.ownership.stamp import is_on_static_default
from webhook.admission.registry import Finding, rule
from webhook.admission.sizing.wanted import FLOOR_RULE, Sizer, memory_floor
from webhook.gardener import defaults
from webhook.gardener.defaults import DEFAULT_EVICTION
from webhook.gardener.in_place import updates_in_place
from webhook.model.config import Action
from webhook.model.keys import MAX_PODS, MEMORY
from webhook.model.quantity import MI, Quantity
from webhook.model.record import NO_ENTRY, Owned


@rule(FLOOR_RULE, Action.WARN)
def reservation_suits_the_machine(pool: Pool, context: Context) -> Iterator[Finding]:
    """A large node whose kubelet and runtime have too little memory freezes under pressure."""
    floor = _floor(pool.worker.machine.type, defaults.max_pods(pool.kubelet), context)
    reserved = defaults.reserved_memory(pool.kubelet).value
    if 0 <= reserved < floor and _can_be_met(pool, context):
        yield Finding(
            context.origin(pool, MEMORY),
            partial(_too_low, pool, floor, context),
            shortfall=max(floor, _stored_floor(pool, context)) - reserved,
            advisory=context.denies(FLOOR_RULE)
            and (context.goes_back(pool) or _is_our_memory(pool, context) or _is_our_max_pods(pool, context)),
        )


def _can_be_met(pool: Pool, context: Context) -> bool:
    """Whether the machine has room for the floor. The user's threshold and number of pods cannot take that away."""
    pods = min(defaults.max_pods(pool.kubelet), defaults.DEFAULT_MAX_PODS)
    capacity = _capacity(pool, context)
    return _in_whole_mi(_floor(pool.worker.machine.type, pods, context)) + DEFAULT_EVICTION.of(capacity) < capacity


def _stored_floor(pool: Pool, context: Context) -> int:
    """A shortfall that shrinks because the machine does is no improvement, so it is measured by the higher floor."""
    if pool.stored is None or context.old is None:
        return 0
    return _floor(pool.stored.machine.type, defaults.max_pods(context.old.kubelet_of(pool.stored)), context)


def _too_low(pool: Pool, floor: int, context: Context) -> str:
    """It names the pool's own field: at Shoot level, the value could be too much for a smaller pool."""
    static = " (Gardener's static default)" if is_on_static_default(context.shoot, pool.worker) else ""
    fate = "updated in place" if updates_in_place(pool.worker) else "replaced"
    enough, capacity = _in_whole_mi(floor), _capacity(pool, context)
    is_tight = enough + defaults.eviction(pool.kubelet, capacity).of(capacity) >= capacity
    return (
        f"{pool} reserves {defaults.reserved_memory(pool.kubelet)}{static}; set {Quantity.of_bytes(enough)} in "
        f"{pool.path}.kubernetes.kubelet.kubeReserved.memory{' and lower evictionHard or maxPods' * is_tight} "
        f"(its nodes are then {fate})"
    )


def _is_our_memory(pool: Pool, context: Context) -> bool:
    """Whether the pool falls short only because the webhook keeps its old value, or takes its values away."""
    stored, old = pool.stored, context.old
    owned = context.stored_record.pools.get(pool.worker.name, NO_ENTRY).owned
    if stored is None or old is None or not owned:
        return False
    before, after = (each.values.get(MEMORY) for each in (old.kubelet_of(stored), pool.kubelet))
    was_computed = MEMORY in owned and owned[MEMORY].computed and owned[MEMORY].value == before
    falls_back = MEMORY in owned and after in (None, old.kubelet.values.get(MEMORY))
    if context.withdraws(pool) and context.may_go_below_floor:
        return after == before or falls_back
    return was_computed and after == before and stored.machine.type == pool.worker.machine.type


def _is_our_max_pods(pool: Pool, context: Context) -> bool:
    """Whether the pool would be no worse off than it was, had the webhook never computed a `maxPods` for it."""
    if MAX_PODS in pool.kubelet.values and not _has_todays_max_pods(pool, context):
        return False
    stored, old = pool.stored, context.old
    reserved = defaults.reserved_memory(pool.kubelet).value
    shortfall = _floor(pool.worker.machine.type, defaults.DEFAULT_MAX_PODS, context) - reserved
    if shortfall <= 0 or old is None or stored is None:
        return shortfall <= 0
    kubelet = old.kubelet_of(stored)
    was = context.stored_record.pools.get(stored.name, NO_ENTRY).owned.get(MAX_PODS)
    was_ours = was is not None and was.computed
    if not (was_ours or MAX_PODS in pool.kubelet.values) or old.profile_ref != context.shoot.profile_ref:
        return False
    pods = defaults.DEFAULT_MAX_PODS if was_ours else defaults.max_pods(kubelet)
    before = defaults.reserved_memory(kubelet).value
    return reserved >= before and shortfall <= _floor(stored.machine.type, pods, context) - before


def _has_todays_max_pods(pool: Pool, context: Context) -> bool:
    """The record alone does not prove it: a new Shoot can bring any."""
    owned = context.owned(pool, MAX_PODS)
    wanted = Sizer(context.config, context.shoot, context.profile, False, []).max_pods(pool.worker) if owned else None
    return owned is not None and wanted is not None and owned == Owned(wanted.value, wanted.source)


def _capacity(pool: Pool, context: Context) -> int:
    return context.profile.true_memory_of(pool.machine) if context.profile and pool.machine else 0


def _in_whole_mi(size: int) -> int:
    return -(-size // MI) * MI


def _floor(machine_type: str, pods: int, context: Context) -> int:
    machine = context.catalog.machine_types.get(machine_type) if context.catalog else None
    if machine is None or context.profile is None:
        return 0
    return memory_floor(context.config.reservation.formula, context.profile, machine, pods)
