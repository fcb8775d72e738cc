"""The machine types on which one CPU and memory pair fits, and a pool for it."""

import math
from collections.abc import Mapping
from operator import attrgetter
from typing import Any, NamedTuple

from webhook.admission.sizing.allocatable import Allocatable
from webhook.features.fit.target import NothingFitsError, Target, narrowed
from webhook.fleet.capacity import Span
from webhook.fleet.families import notional_cost, standing
from webhook.fleet.pods.daemons import with_gardeners
from webhook.fleet.pods.demand import Resources
from webhook.fleet.prices import Price
from webhook.gardener.nodes import daemons_of
from webhook.model.profile import MachineType
from webhook.model.quantity import Quantity, approximate
from webhook.model.text import quote


class Candidate(NamedTuple):
    machine: MachineType
    allocatable: Allocatable
    price: Price | None


def candidates(target: Target, need: Resources, prices: Mapping[str, Price]) -> list[Candidate]:
    """The best first. Raises `NothingFitsError`."""
    architecture = target.architecture
    machines = narrowed(
        target.machines(),
        [
            (
                f"has the architecture {quote(architecture or '')}",
                lambda each: architecture in (None, each.architecture),
            ),
            (f"has {need.gpu} or more GPUs", lambda each: each.gpu >= need.gpu),
        ],
    )
    found = [Candidate(each, Allocatable(*target.room(each)[:2]), prices.get(each.name)) for each in machines]
    own = _gardeners_pods(target)
    for resource, needed, taken, has, show in (
        ("CPU", need.cpu_milli, own.cpu_milli, attrgetter("allocatable.cpu_milli"), Quantity.of_milli),
        ("memory", need.memory, own.memory, attrgetter("allocatable.memory"), approximate),
    ):
        best = max(found, key=has)
        if has(best) - taken < needed:
            raise NothingFitsError(
                f"none of the {len(found)} machine types left has {show(needed)} of {resource} beside Gardener's own "
                f"pods; the most is {show(has(best) - taken)}, on {quote(best.machine.name)}"
            )
        found = [each for each in found if has(each) - taken >= needed]
    return sorted(found, key=lambda each: _rank(each, need))


def worker_for(target: Target, machine: MachineType) -> dict[str, Any]:
    """In the zones that were asked for, or else in as few as will do. Unless it is HA, it scales to zero."""
    wishes, zones = target.wishes, target.zones_for(machine)
    zones = target.zones_of_a_pool(machine, zones, len(wishes.zones) or 1)
    return target.worker(target.free_name("workload"), machine, zones, Span(len(zones) if wishes.ha else 0, 1))


def existing_pools(target: Target, need: Resources) -> list[str]:
    wishes, need = target.wishes, need.plus(_gardeners_pods(target))
    return [
        name
        for name, shape in target.existing().items()
        if need.within(shape.allocatable)
        and wishes.architecture in (None, shape.machine.architecture)
        and set(wishes.zones) <= set(shape.zones)
    ]


def _gardeners_pods(target: Target) -> Resources:
    return Resources.combined(sum, (each.each for each in with_gardeners([], daemons_of(target.shoot))))


def _rank(candidate: Candidate, need: Resources) -> tuple[Any, ...]:
    machine, price = candidate.machine, candidate.price.hourly_price if candidate.price else math.inf
    kind, age = standing(machine, wants_gpu=need.gpu > 0)
    return machine.architecture != "amd64", price, kind, round(notional_cost(machine)), age, machine.name
