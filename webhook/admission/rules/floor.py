"""The least memory that the operator wants reserved."""

from collections.abc import Iterator
from functools import partial

from webhook.admission.context import Context, Pool
from webhook.admission.ownership.requests import new_refresh
from webhook.admission.ownership.stamp import is_on_static_default
from webhook.admission.ownership.update import computable_keys
from webhook.admission.registry import Finding, rule
from webhook.admission.sizing.wanted import FLOOR_RULE, Sizer, memory_floor
from webhook.gardener import defaults
from webhook.gardener.defaults import DEFAULT_EVICTION
from webhook.gardener.in_place import pending_pools, updates_in_place
from webhook.model.amounts import contrast
from webhook.model.config import Action
from webhook.model.keys import MAX_PODS, MEMORY
from webhook.model.profile import Profile
from webhook.model.quantity import MI, Quantity
from webhook.model.record import NO_ENTRY, REFRESH_ANNOTATION, Owned


@rule(FLOOR_RULE, Action.WARN)
def reservation_suits_the_machine(pool: Pool, context: Context) -> Iterator[Finding]:
    """A large node whose kubelet and runtime have too little memory freezes under pressure."""
    floor = _floor(pool.worker.machine.type, defaults.max_pods(pool.kubelet), context, context.profile)
    reserved = defaults.reserved_memory(pool.kubelet).value
    if 0 <= reserved < floor and _can_be_met(pool, context):
        yield Finding(
            context.origin(pool, MEMORY),
            partial(_too_low, pool, floor, context),
            key="moved" if _leaves_its_excuse_behind(pool, context) else None,
            shortfall=max(floor, _stored_floor(pool, context)) - reserved,
            advisory=context.denies(FLOOR_RULE)
            and (context.goes_back(pool) or _is_our_memory(pool, context) or _is_our_max_pods(pool, context)),
        )


def _can_be_met(pool: Pool, context: Context) -> bool:
    """Whether the machine has room for the floor. The user's threshold and number of pods cannot take that away."""
    pods = min(defaults.max_pods(pool.kubelet), defaults.DEFAULT_MAX_PODS)
    capacity = _capacity(pool, context)
    floor = _floor(pool.worker.machine.type, pods, context, context.profile)
    return _in_whole_mi(floor) + DEFAULT_EVICTION.of(capacity) < capacity


def _stored_floor(pool: Pool, context: Context) -> int:
    """A shortfall that shrinks because the machine does is no improvement, so it is measured by the higher floor."""
    stored, old = pool.stored, context.old
    if stored is None or old is None:
        return 0
    pods = defaults.max_pods(old.kubelet_of(stored))
    return max(_floor(stored.machine.type, pods, context, each) for each in (context.old_profile, context.profile))


def _leaves_its_excuse_behind(pool: Pool, context: Context) -> bool:
    """A member can make a shortfall: by more pods beside a memory of ours, or by describing the machine as larger.

    Such a shortfall stands, but does not come along to another machine type or profile.
    """
    stored, old, profile = pool.stored, context.old, context.old_profile
    if stored is None or old is None or profile is None or profile.catalog is None:
        return False
    if (stored.machine.type, old.profile_ref) == (pool.worker.machine.type, context.shoot.profile_ref):
        return False
    was = context.stored_record.pools.get(stored.name, NO_ENTRY).owned.get(MEMORY)
    described, public = (each.machine_types.get(stored.machine.type) for each in (profile.catalog, profile.public))
    is_tenants = described is not None and (public is None or described.memory > public.memory)
    goes_by_pods = _stored_floor(pool, context) > _floor(stored.machine.type, 1, context, profile)
    return is_tenants or (goes_by_pods and was is not None and was.computed)


def _too_low(pool: Pool, floor: int, context: Context) -> str:
    entry = context.record.pools.get(pool.worker.name, NO_ENTRY)
    static = " (Gardener's static default)" if is_on_static_default(context.shoot, pool.worker, entry) else ""
    effect = "updated in place" if updates_in_place(pool.worker) else "replaced"
    reserved, wanted = contrast(MEMORY, defaults.reserved_memory(pool.kubelet), Quantity.of_bytes(floor))
    if _a_refresh_meets(floor, pool, context):
        request = new_refresh([pool.worker.name], context.shoot)
        advice = f"for {wanted}, annotate the Shoot with {REFRESH_ANNOTATION}={request}"
    else:
        advice = _to_set_it(floor, pool, context)
    return f"{pool} reserves {reserved}{static}; {advice} (its nodes are then {effect})"


def _a_refresh_meets(floor: int, pool: Pool, context: Context) -> bool:
    """That keeps the value ours, so that it goes on following the machine type."""
    worker, config = pool.worker, context.config
    if (context.old and not pool.stored) or MEMORY not in computable_keys(config, context.shoot):
        return False
    if worker.kubelet and MEMORY in worker.kubelet.values and not context.owned(pool, MEMORY):
        return False
    level = context.shoot_level.for_pool(context.record.pools.get(worker.name, NO_ENTRY).owned, {})
    if MEMORY in level.values or (worker.kubelet is None and level.inherited):
        return False
    sizer = Sizer(config, context.shoot, context.profile, context.denies(FLOOR_RULE), [])
    if sizer.skips_an_override(worker) or worker.name in pending_pools(context.shoot):
        return False
    wanted = sizer.reserved(worker, defaults.max_pods(pool.kubelet)).get(MEMORY)
    return wanted is not None and wanted.value.value >= floor and not _is_tight(floor, pool, context)


def _to_set_it(floor: int, pool: Pool, context: Context) -> str:
    """It names the pool's own field: at Shoot level, the value could be too much for a smaller pool."""
    also = " and lower evictionHard or maxPods" if _is_tight(floor, pool, context) else ""
    return f"set {Quantity.of_bytes(_in_whole_mi(floor))} in {pool.path}.kubernetes.kubelet.kubeReserved.memory{also}"


def _is_tight(floor: int, pool: Pool, context: Context) -> bool:
    capacity = _capacity(pool, context)
    return _in_whole_mi(floor) + defaults.eviction(pool.kubelet, capacity).of(capacity) >= capacity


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
    shortfall = _floor(pool.worker.machine.type, defaults.DEFAULT_MAX_PODS, context, context.profile) - reserved
    if shortfall <= 0 or old is None or stored is None:
        return shortfall <= 0
    kubelet = old.kubelet_of(stored)
    was = context.stored_record.pools.get(stored.name, NO_ENTRY).owned.get(MAX_PODS)
    was_ours = was is not None and was.computed
    if not (was_ours or MAX_PODS in pool.kubelet.values) or _leaves_its_excuse_behind(pool, context):
        return False
    pods = defaults.DEFAULT_MAX_PODS if was_ours else defaults.max_pods(kubelet)
    before = defaults.reserved_memory(kubelet).value
    return reserved >= before and shortfall <= _floor(stored.machine.type, pods, context, context.old_profile) - before


def _has_todays_max_pods(pool: Pool, context: Context) -> bool:
    """The record alone does not prove it: a new Shoot can bring any."""
    owned = context.owned(pool, MAX_PODS)
    wanted = Sizer(context.config, context.shoot, context.profile, False, []).max_pods(pool.worker) if owned else None
    return owned is not None and wanted is not None and owned == Owned(wanted.value, wanted.source)


def _capacity(pool: Pool, context: Context) -> int:
    return context.profile.true_memory_of(pool.machine) if context.profile and pool.machine else 0


def _in_whole_mi(size: int) -> int:
    return -(-size // MI) * MI


def _floor(machine_type: str, pods: int, context: Context, profile: Profile | None) -> int:
    machine = profile.catalog.machine_types.get(machine_type) if profile and profile.catalog else None
    return memory_floor(context.config.reservation, profile, machine, pods) if profile and machine else 0
