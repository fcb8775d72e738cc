"""A new pool as the scheduler sees it, and how large it must be for that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

from webhook.fleet.families import has_the_make
from webhook.fleet.pods import packing
from webhook.fleet.pods.demand import Demand, Placement, Resources, Taint
from webhook.fleet.pods.packing import Batch
from webhook.fleet.pods.scheduler import SCORINGS, NodeGroup, Scoring, schedule
from webhook.gardener.nodes import node_labels
from webhook.gardener.pools import deal
from webhook.model.profile import MachineType

_MAX_ROUNDS = 40
_MANY_WORKLOADS = 1000
"""Beyond this, only the scheduler's default scoring is tried."""


def has_its_gpus(machine: MachineType, demand: Demand) -> bool:
    return machine.gpu >= demand.each.gpu and has_the_make(machine, demand.nvidia)


@dataclass(eq=False)
class Pool:
    machine: MachineType
    region: str
    zones: Sequence[str]
    labels: Mapping[str, str]
    taints: Sequence[Taint]
    allocatable: Resources
    daemons: Sequence[Demand]
    """All of them. Those that it admits are a cost on each node."""
    demands: Sequence[Demand] = ()
    least: int = 0
    """The nodes that it has even without pods."""
    maximum: int = 0
    _zones_of: dict[Placement, list[str]] = field(default_factory=dict, init=False)

    def zones_open_to(self, demand: Demand) -> list[str]:
        placement = demand.placement
        if (found := self._zones_of.get(placement)) is None:
            zones = self.zones if placement.tolerates(self.taints) else ()
            found = self._zones_of[placement] = [
                zone for zone in zones if placement.selects(node_labels(self.machine, self.region, zone, self.labels))
            ]
        return found if has_its_gpus(self.machine, demand) else []

    @cached_property
    def room(self) -> Resources:
        return self.allocatable.minus(
            Resources.combined(sum, (each.each for each in self.daemons if self.zones_open_to(each)))
        )

    def work(self, *, at_least: bool = False) -> list[Batch]:
        return [
            batch for each in self.demands for batch in self._batches(each, each.minimum if at_least else each.maximum)
        ]

    def _batches(self, demand: Demand, pods: int) -> list[Batch]:
        zones = self.zones_open_to(demand)
        if demand.zones == 1 and len(zones) == len(self.zones):
            return [Batch(demand, pods)] if pods else []
        return packing.dealt_out(demand, pods, zones)

    @cached_property
    def packed(self) -> int:
        """The nodes for the most replicas, at best."""
        return max(packing.packed(self.work(), self.room, self.zones), len(self.zones))

    @cached_property
    def minimum(self) -> int:
        if all(each.minimum == each.maximum for each in self.demands):
            return self.packed
        return max(min(packing.packed(self.work(at_least=True), self.room, self.zones), self.packed), self.least)

    def node_groups(self, size: int) -> dict[str, NodeGroup]:
        sizes = zip(self.zones, deal(size, len(self.zones)), strict=True)
        return {zone: NodeGroup(self.room, zone, share) for zone, share in sizes}


def open_to(demand: Demand, zone: str | None, groups: Mapping[Pool, Mapping[str, NodeGroup]]) -> list[NodeGroup]:
    """In that zone, or in any."""
    return [own[each] for pool, own in groups.items() for each in pool.zones_open_to(demand) if zone in (None, each)]


def widen(pools: Sequence[Pool], order: Mapping[Demand, int]) -> None:
    """Raise the maximums until every pod finds a node, whether they come in `order` or the largest first.

    The scheduler spreads pods, and lets them stray into any pool that admits them. Both leave gaps. It breaks ties
    at random, so they may all go to a zone that some later pod cannot do without.
    """
    for pool in pools:
        pool.maximum = max(pool.maximum, pool.packed)
    by_size = [(pool, batch) for pool in pools for batch in packing.largest_first(pool.work(), pool.room)]
    in_order = sorted(by_size, key=lambda each: order[each[1].demand])
    is_thorough = len(by_size) <= _MANY_WORKLOADS
    scorings, favoured = (SCORINGS, ["", *_needed_zones(pools)]) if is_thorough else (SCORINGS[:1], [""])
    for work, scoring, zone in product((by_size, in_order), scorings, favoured):
        for _ in range(_MAX_ROUNDS):
            if not (pending := _pending(work, _empty_nodes(pools, zone), scoring)):
                break
            for pool, rest in pending.items():
                needed = packing.packed(rest, pool.room, pool.zones) // len(pool.zones)
                pool.maximum += max(needed, pool.maximum // 20, 1)


def _pending(
    work: Sequence[tuple[Pool, Batch]], groups: Mapping[Pool, Mapping[str, NodeGroup]], scoring: Scoring
) -> dict[Pool, list[Batch]]:
    """By the pool that they are meant for."""
    pending: dict[Pool, list[Batch]] = {}
    for pool, (demand, pods, zone) in work:
        if left := pods - len(schedule(demand, pods, open_to(demand, zone, groups), scoring)):
            pending.setdefault(pool, []).append(Batch(demand, left, zone))
    return pending


def _empty_nodes(pools: Sequence[Pool], favoured: str) -> dict[Pool, dict[str, NodeGroup]]:
    """A pod prefers a node that is not meant for it: one in the favoured zone, else one of another pool."""
    groups = {pool: pool.node_groups(pool.maximum) for pool in pools}
    for pool, own in groups.items():
        demands = set(pool.demands)
        for zone, group in own.items():
            group.meant_for = (() if zone == favoured else None) if favoured else demands
    return groups


def _needed_zones(pools: Sequence[Pool]) -> list[str]:
    """Those of the workloads that cannot use all."""
    every = {zone for pool in pools for zone in pool.zones}
    demands = (demand for pool in pools for demand in pool.demands)
    usable = ({zone for pool in pools for zone in pool.zones_open_to(demand)} for demand in demands)
    return sorted({zone for some in usable if some != every for zone in some})
