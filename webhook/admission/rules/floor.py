"""The least memory that the operator wants reserved."""

from collections.abc import Iterator
from functools import partial

from webhook.admission.context import Context, Pool
from webhook.admission.ownership.stamp import is_on_static_default
from webhook.admission.registry import Finding, rule
from webhook.admission.sizing.wanted import FLOOR_RULE, Sizer, memory_floor
from webhook.gardener import defaults
from webhook.gardener.in_place import updates_in_place
from webhook.model.config import Action
from webhook.model.keys import MAX_PODS, MEMORY
from webhook.model.kubelet import Kubelet
from webhook.model.quantity import MI, Quantity
from webhook.model.record import NO_ENTRY, Owned
from webhook.model.shoot import Worker


@rule(FLOOR_RULE, Action.WARN)
def reservation_suits_the_machine(pool: Pool, context: Context) -> Iterator[Finding]:
    """A large node whose kubelet and runtime have too little memory freezes under pressure."""
    machine, kubelet = pool.machine, pool.kubelet
    floor = _floor(pool.worker.machine.type, defaults.max_pods(kubelet), context)
    reserved = defaults.reserved_memory(kubelet).value
    if machine and context.profile and 0 <= reserved < floor:
        capacity = context.profile.true_memory_of(machine)
        enough, denies = -(-floor // MI) * MI, context.denies(FLOOR_RULE)
        yield Finding(
            context.origin(pool, MEMORY),
            partial(_too_low, pool, enough, context),
            shortfall=floor - reserved,
            advisory=denies
            and (context.goes_back(pool) or _is_our_memory(pool, floor, context) or _is_our_max_pods(pool, context)),
            consequence=enough + defaults.eviction(kubelet, capacity).of(capacity) >= capacity,
        )


def _too_low(pool: Pool, enough: int, context: Context) -> str:
    """It names the pool's own field: at Shoot level, the value could be too much for a smaller pool."""
    static = " (Gardener's static default)" if is_on_static_default(context.shoot, pool.worker) else ""
    fate = "updated in place" if updates_in_place(pool.worker) else "replaced"
    return (
        f"{pool} reserves {defaults.reserved_memory(pool.kubelet)}{static}; set {Quantity.of_bytes(enough)} in "
        f"{pool.path}.kubernetes.kubelet.kubeReserved.memory (its nodes are then {fate})"
    )


def _is_our_memory(pool: Pool, floor: int, context: Context) -> bool:
    """Whether the pool falls short only because the webhook keeps its old value, or takes its values away."""
    stored, old = pool.stored, context.old
    owned = context.stored_record.pools.get(pool.worker.name, NO_ENTRY).owned
    if stored is None or old is None or not owned:
        return False
    before, after = (each.values.get(MEMORY) for each in (old.kubelet_of(stored), pool.kubelet))
    was_computed = MEMORY in owned and owned[MEMORY].computed and owned[MEMORY].value == before
    falls_back = MEMORY in owned and after in (None, old.kubelet.values.get(MEMORY))
    if context.withdraws(pool):
        return after == before or falls_back
    if stored.machine.type == pool.worker.machine.type:
        return was_computed and after == before
    was_enough = floor <= _floor(stored.machine.type, defaults.max_pods(pool.kubelet), context)
    return was_computed and falls_back and was_enough  # U9


def _is_our_max_pods(pool: Pool, context: Context) -> bool:
    """Whether the pool would be no worse off than it was, had the webhook never computed a `maxPods` for it."""
    if MAX_PODS in pool.kubelet.values and not _has_todays_max_pods(pool, context):
        return False
    stored, old = pool.stored, context.old
    tolerated = 0
    if old and stored:
        kubelet = old.kubelet_of(stored)
        was = context.stored_record.pools.get(stored.name, NO_ENTRY).owned.get(MAX_PODS)
        pods = defaults.DEFAULT_MAX_PODS if was and was.computed else defaults.max_pods(kubelet)
        tolerated = _shortfall(stored, kubelet, pods, context)
    return _shortfall(pool.worker, pool.kubelet, defaults.DEFAULT_MAX_PODS, context) <= tolerated


def _has_todays_max_pods(pool: Pool, context: Context) -> bool:
    """The record alone does not prove it: a new Shoot can bring any."""
    owned = context.owned(pool, MAX_PODS)
    wanted = Sizer(context.config, context.shoot, context.profile, False, []).max_pods(pool.worker) if owned else None
    return owned is not None and wanted is not None and owned == Owned(wanted.value, wanted.source)


def _shortfall(worker: Worker, kubelet: Kubelet, pods: int, context: Context) -> int:
    return max(_floor(worker.machine.type, pods, context) - defaults.reserved_memory(kubelet).value, 0)


def _floor(machine_type: str, pods: int, context: Context) -> int:
    machine = context.catalog.machine_types.get(machine_type) if context.catalog else None
    if machine is None or context.profile is None:
        return 0
    return memory_floor(context.config.reservation.formula, context.profile, machine, pods)
