"""The reservation and the other kubelet settings in effect for each pool."""

from collections.abc import Iterator
from functools import partial

from webhook.admission.context import Context, Pool
from webhook.admission.registry import Finding, Scope, rule
from webhook.admission.reservation.room import exhausted
from webhook.admission.reservation.update import FLOOR_RULE
from webhook.admission.reservation.wanted import memory_floor
from webhook.gardener import defaults
from webhook.gardener.in_place import updates_in_place
from webhook.gardener.kubelet import clashes
from webhook.gardener.pools import kubelet_disk
from webhook.model.config import Action
from webhook.model.keys import CPU, MANAGED, MEMORY, RESERVED_KEYS, Path
from webhook.model.kubelet import Kubelet
from webhook.model.quantity import MI, Quantity, approximate
from webhook.model.record import NO_ENTRY
from webhook.model.text import listing, quote

_SHOOT_BLOCK = "spec.kubernetes.kubelet"


@rule("reservation-capacity", Action.DENY, Scope.SHOOT)
def reservation_leaves_room_for_pods(context: Context) -> Iterator[Finding]:
    """A kubelet that reserves less than nothing, or everything, does not start."""
    shoot_level = context.shoot.kubelet
    inherited = list(_negatives(shoot_level)) if shoot_level.negative and context.pools else []
    for name, text, size in inherited:
        yield Finding(f"{_SHOOT_BLOCK}.{name}", f"{text} is negative; use 0 or more", name, size)
    for pool in context.pools:
        for name, text, size in _negatives(pool.kubelet) if pool.kubelet.negative else ():
            if (name, text, size) not in inherited:
                field = f"{pool.path}.kubernetes.kubelet.{name}"
                yield Finding(field, f"{text} is negative; use 0 or more", (pool.worker.name, name), size)
        for key, excess in exhausted(pool.kubelet, pool.worker, pool.machine).items():
            yield Finding(_origin(pool, key, context), _too_much(pool, key), (pool.worker.name, key), excess)


@rule(FLOOR_RULE, Action.WARN)
def reservation_suits_the_machine(pool: Pool, context: Context) -> Iterator[Finding]:
    """A large node whose kubelet and runtime have too little memory freezes under pressure."""
    machine, kubelet = pool.machine, pool.kubelet
    floor, reserved = _floor(pool.worker.machine.type, kubelet, context), defaults.reserved_memory(kubelet).value
    if machine and 0 <= reserved < floor:
        enough = -(-floor // MI) * MI
        yield Finding(
            _origin(pool, MEMORY, context),
            partial(_too_low, pool, enough),
            shortfall=floor - reserved,
            advisory=context.config.rules.get(FLOOR_RULE) is Action.DENY and _is_our_doing(pool, floor, context),
            consequence=enough + defaults.eviction(kubelet).of(machine.memory) >= machine.memory,
        )


@rule("pool-kubelet-hides-shoot", Action.WARN)
def own_block_repeats_the_shoots(pool: Pool, context: Context) -> Iterator[Finding]:
    """A pool's kubelet block replaces the Shoot's. Gardener does not merge the two."""
    own, level = pool.worker.kubelet, context.shoot.kubelet
    if own is None or (level.rest.keys() <= own.rest.keys() and level.values.keys() <= own.values.keys()):
        return
    present = own.rest.keys() | {MANAGED[key].path for key in own.values}
    unfit = {path for pair in clashes({**level.rest, **own.rest}) for path in pair}
    hidden = [path for path in context.chosen_at_shoot_level if path not in present and path not in unfit]
    if hidden:
        field = f"{pool.path}.kubernetes.kubelet"
        yield Finding(
            field, partial(_hides, pool, own, hidden), shortfall=len(hidden), advisory=context.withdraws(pool)
        )


def _hides(pool: Pool, own: Kubelet, hidden: list[Path]) -> str:
    names = sorted({".".join(path if path[0] in own.settings else path[:1]) for path in hidden})
    return f"{pool} runs without the Shoot's {listing(names, 4)}; repeat them in this block"


def _too_low(pool: Pool, enough: int) -> str:
    """It names the pool's own field: at Shoot level, the value could be too much for a smaller pool."""
    static = " (Gardener's static default)" if defaults.has_static_memory(pool.kubelet) else ""
    fate = "updated in place" if updates_in_place(pool.worker) else "replaced"
    return (
        f"{pool} reserves {defaults.reserved_memory(pool.kubelet)}{static}; set {Quantity.of_bytes(enough)} in "
        f"{pool.path}.kubernetes.kubelet.kubeReserved.memory (its nodes are then {fate})"
    )


def _is_our_doing(pool: Pool, floor: int, context: Context) -> bool:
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
    return was_computed and falls_back and floor <= _floor(stored.machine.type, pool.kubelet, context)  # U9


def _floor(machine_type: str, kubelet: Kubelet, context: Context) -> int:
    machine = context.catalog.machine_types.get(machine_type) if context.catalog else None
    if machine is None or context.profile is None:
        return 0
    return memory_floor(context.config.reservation.formula, context.profile, machine, defaults.max_pods(kubelet))


def _negatives(kubelet: Kubelet) -> Iterator[tuple[str, str, int]]:
    for key, value in kubelet.values.items():
        if value.nanos < 0 and key in RESERVED_KEYS:
            yield f"kubeReserved.{key}", value.text, -value.nanos
    if kubelet.eviction and kubelet.eviction.negative:
        yield "evictionHard.memoryAvailable", kubelet.eviction.text, 0


def _too_much(pool: Pool, key: str) -> str:
    kubelet, machine, name = pool.kubelet, pool.machine, quote(pool.worker.machine.type)
    fix = "reserve less, or choose a larger machine type"
    if machine and key == CPU:
        cpu = defaults.reserved_cpu(kubelet)
        return f"{pool} reserves {cpu} of the {machine.cpu_milli / 1000:g} CPUs of {name}; {fix}"
    if machine and key == MEMORY:
        return (
            f"{pool} reserves {defaults.reserved_memory(kubelet)} and evicts at {defaults.eviction(kubelet).text}, "
            f"which leaves nothing of the {approximate(machine.memory)} of {name}; {fix}"
        )
    disk = approximate(kubelet_disk(pool.worker) or 0)
    return f"{pool} reserves {kubelet.values[key]} of a disk of {disk}; reserve less, or choose a larger volume"


def _origin(pool: Pool, key: str, context: Context) -> str:
    """Where the value is set: at Shoot level, if the pool inherits it or only holds our copy of it."""
    inherited = pool.worker.kubelet is None or ((owned := context.owned(pool, key)) and not owned.computed)
    return f"{_SHOOT_BLOCK if inherited else f'{pool.path}.kubernetes.kubelet'}.kubeReserved.{key}"
