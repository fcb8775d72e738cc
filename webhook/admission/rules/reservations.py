"""The reservation in effect for each pool."""

from collections.abc import Iterator
from functools import partial

from webhook.admission.context import Context, Pool
from webhook.admission.registry import Finding, Scope, rule
from webhook.admission.reservation.defaults import advised_memory
from webhook.model.config import Action
from webhook.model.kubelet import CPU, MEMORY, RESERVED_KEYS, Kubelet
from webhook.model.profile import MachineType
from webhook.model.quantity import MI, Quantity, approximate
from webhook.model.record import Source
from webhook.model.text import quote, shorten

_SHOOT_BLOCK = "spec.kubernetes.kubelet"


@rule("reservation-capacity", Action.DENY, Scope.SHOOT)
def reservation_leaves_room_for_pods(context: Context) -> Iterator[Finding]:
    """A kubelet that reserves less than nothing, or everything, does not start."""
    shoot_level = context.shoot.kubelet
    inherited = list(_negatives(shoot_level)) if shoot_level.negative and context.pools else []
    for name, text, size in inherited:
        yield Finding(f"{_SHOOT_BLOCK}.{name}", f"{text} is negative; use 0 or more", name, size)
    for pool in context.pools:
        kubelet, machine = pool.kubelet, pool.machine
        for name, text, size in _negatives(kubelet) if kubelet.negative else ():
            if (name, text, size) not in inherited:
                field = f"{pool.path}.kubernetes.kubelet.{name}"
                yield Finding(field, f"{text} is negative; use 0 or more", (pool.worker.name, name), size)
        if machine and (kubelet.cpu.milli >= machine.cpu_milli or _memory_taken(kubelet, machine.memory) >= 0):
            yield from _exhausted(pool, machine, context)


@rule("reservation-low", Action.WARN)
def reservation_suits_the_machine(pool: Pool, context: Context) -> Iterator[Finding]:
    """A large node whose kubelet and runtime have too little memory freezes under pressure."""
    machine, kubelet = pool.machine, pool.kubelet
    if machine and context.profile:
        advised = advised_memory(context.config.reservation.formula, context.profile, machine, kubelet.max_pods)
        if 0 <= kubelet.memory.value < advised:
            message = partial(_too_low, pool, advised)
            yield Finding(_origin(pool, MEMORY, context), message, shortfall=advised - kubelet.memory.value)


def _too_low(pool: Pool, advised: int) -> str:
    static = " (Gardener's static default)" if pool.kubelet.has_static_memory else ""
    enough = Quantity.of_bytes(-(-advised // MI) * MI)
    return f"{pool} reserves {pool.kubelet.memory}{static}; set {enough} for {shorten(pool.worker.machine.type)}"


def _negatives(kubelet: Kubelet) -> Iterator[tuple[str, str, int]]:
    for key, value in kubelet.values.items():
        if value.nanos < 0 and key in RESERVED_KEYS:
            yield f"kubeReserved.{key}", value.text, -value.nanos
    if kubelet.eviction.negative:
        yield "evictionHard.memoryAvailable", kubelet.eviction.text, 0


def _memory_taken(kubelet: Kubelet, capacity: int) -> int:
    """Beyond the capacity."""
    return kubelet.memory.value + kubelet.eviction.of(capacity) - capacity


def _exhausted(pool: Pool, machine: MachineType, context: Context) -> Iterator[Finding]:
    kubelet, name, fix = pool.kubelet, quote(machine.name), "reserve less, or choose a larger machine type"
    if (excess := kubelet.cpu.milli - machine.cpu_milli) >= 0:
        message = f"{pool} reserves {kubelet.cpu} of the {machine.cpu_milli / 1000:g} CPUs of {name}; {fix}"
        yield Finding(_origin(pool, CPU, context), message, (pool.worker.name, CPU), excess)
    if (excess := _memory_taken(kubelet, machine.memory)) >= 0:
        message = (
            f"{pool} reserves {kubelet.memory} and evicts at {kubelet.eviction.text}, which leaves nothing of the "
            f"{approximate(machine.memory)} of {name}; {fix}"
        )
        yield Finding(_origin(pool, MEMORY, context), message, (pool.worker.name, MEMORY), excess)


def _origin(pool: Pool, key: str, context: Context) -> str:
    """The field to edit: the Shoot's, if the pool inherits the value or only holds our copy of it."""
    inherited = pool.worker.kubelet is None
    if not inherited and (entry := context.record.pools.get(pool.worker.name)) and key in entry.owned:
        inherited = entry.owned[key].source is Source.SHOOT
    return f"{_SHOOT_BLOCK if inherited else f'{pool.path}.kubernetes.kubelet'}.kubeReserved.{key}"
