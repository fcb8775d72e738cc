"""The reservation in effect for each pool."""

from collections.abc import Iterator

from webhook.admission.context import Context, Pool
from webhook.admission.registry import Finding, Scope, rule
from webhook.admission.reservation.defaults import Defaults
from webhook.model.config import Action
from webhook.model.kubelet import CPU, MEMORY, RESERVED_KEYS, STATIC_TRIPLE, Kubelet
from webhook.model.profile import MachineType
from webhook.model.quantity import MI, Quantity, approximate
from webhook.model.record import Source
from webhook.model.text import quote, shorten

_SHOOT_BLOCK = "spec.kubernetes.kubelet"


@rule("reservation-capacity", Action.DENY, Scope.SHOOT)
def reservation_leaves_room_for_pods(context: Context) -> Iterator[Finding]:
    """A kubelet that reserves less than nothing, or everything, does not start."""
    if not context.pools:
        return
    inherited = list(_negatives(context.shoot.kubelet))
    for name, text, size in inherited:
        yield Finding(f"{_SHOOT_BLOCK}.{name}", f"{text} is negative; use 0 or more", name, size)
    for pool in context.pools:
        for name, text, size in _negatives(pool.kubelet):
            if (name, text, size) not in inherited:
                field = f"{pool.path}.kubernetes.kubelet.{name}"
                yield Finding(field, f"{text} is negative; use 0 or more", (pool.worker.name, name), size)
        if pool.machine and (
            pool.kubelet.cpu.milli >= pool.machine.cpu_milli or _memory_taken(pool.kubelet, pool.machine.memory) >= 0
        ):
            yield from _exhausted(pool, pool.machine, context)


@rule("reservation-low", Action.WARN)
def reservation_suits_the_machine(pool: Pool, context: Context) -> Iterator[Finding]:
    """A large node whose kubelet and runtime have too little memory freezes under pressure."""
    machine, kubelet = pool.machine, pool.kubelet
    if machine is None or context.profile is None:
        return
    memory, advised = (
        kubelet.memory,
        Defaults(context.config, context.profile, machine).memory(kubelet.max_pods),
    )
    if 0 <= memory.value < advised.value:
        static = MEMORY not in kubelet.values or kubelet.reserved == STATIC_TRIPLE
        origin = " (Gardener's static default)" if static else ""
        enough = Quantity.of_bytes(-(-advised.value // MI) * MI)
        message = f"{pool} reserves {memory}{origin}; set {enough} for {shorten(machine.name)}"
        yield Finding(_origin(pool, MEMORY, context), message, shortfall=advised.value - memory.value)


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
