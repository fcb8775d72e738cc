"""Whether pods all find a node again, with the scheduler spreading them and the autoscaler adding nodes.

The scheduler leaves gaps, and how large they are hangs on the order in which the pods come. So several are tried.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from random import Random
from typing import NamedTuple

from webhook.fleet.impact.subpools import Place, Subpool, Subpools
from webhook.fleet.pods.demand import Demand, Resources
from webhook.fleet.pods.packing import dealt_out, largest_share
from webhook.fleet.pods.scheduler import SCORINGS, Node, NodeGroup, Scoring, schedule

_ROUNDING = 0.015
_MOST_BY_CHANCE, _PODS_BY_CHANCE = 10, 500


@dataclass(eq=False, slots=True)
class Pods:
    """Replicas of one workload: those on one node, or those that have none yet."""

    demand: Demand
    names: list[str]
    count: int
    node: str = ""
    home: Place | None = None
    is_tied: bool = False
    """They select a label that something else gives to the nodes, so we cannot tell which pool they mean."""


class _Share(NamedTuple):
    """Some of those pods, and the subpools that they fit on, their own first."""

    pods: Pods
    number: int
    subpools: Sequence[Subpool]


class Rehearsal:
    def __init__(
        self, subpools: Subpools, emptied: set[Place], staying: Sequence[Pods], usable: Mapping[Pods, Sequence[Subpool]]
    ) -> None:
        """`usable` has the pods that need a node, each with the subpools that it fits on, its own first."""
        self._subpools, self._emptied, self._staying = subpools, emptied, staying
        self._listed = [share for pods, found in usable.items() for share in _by_zone(pods, found)]

    def pending(self) -> set[Pods]:
        """Those that find no node in one of the orders."""
        room = Resources.combined(max, (each.room for each in self._subpools.values()))
        smallest_first = sorted(self._listed, key=lambda each: largest_share(each.pods.demand.each, room))
        pending: set[Pods] = set()
        for scoring in _scorings(sum(each.number for each in self._listed)):
            for order in (self._listed, smallest_first):
                pending.update(self._node_by_node(order, scoring))
            for order in (self._listed, smallest_first[::-1]):
                pending.update(self._all_at_once(order, scoring))
        return pending

    def _node_by_node(self, order: Sequence[_Share], scoring: Scoring) -> Iterator[Pods]:
        """As in a roll: a new node comes, and an old one is drained."""
        nodes = self._nodes(scoring, lambda subpool: 0 if subpool.nodes else subpool.minimum)
        by_node = sorted(order, key=lambda each: (not each.pods.node, each.pods.node))
        for (_, home), shares in groupby(by_node, key=lambda each: (each.pods.node, each.pods.home)):
            if home and home in self._subpools:
                nodes.grow(self._subpools[home])
            yield from nodes.start(shares)

    def _all_at_once(self, order: Sequence[_Share], scoring: Scoring) -> Iterator[Pods]:
        """As with a large surge, or after a hibernation."""
        return self._nodes(
            scoring, lambda subpool: min(max(len(subpool.nodes), subpool.minimum), subpool.maximum)
        ).start(order)

    def _nodes(self, scoring: Scoring, new_ones: Callable[[Subpool], int]) -> "_Nodes":
        groups: dict[Subpool, NodeGroup] = {}
        kept: dict[str, tuple[NodeGroup, Node]] = {}
        for place, subpool in self._subpools.items():
            size = new_ones(subpool) if place in self._emptied else len(subpool.nodes) or subpool.minimum
            groups[subpool] = group = NodeGroup(subpool.room, place.zone, size)
            kept |= {real.name: (group, node) for real, node in zip(subpool.nodes, group.nodes, strict=False)}
        for pods in self._staying:
            group, node = kept[pods.node]
            group.put(pods.demand, node, pods.count)
        for place, subpool in self._subpools.items():
            for name in () if place in self._emptied else subpool.closed_nodes:
                kept[name][1].close()
        return _Nodes(groups, scoring)


class _Nodes(NamedTuple):
    groups: Mapping[Subpool, NodeGroup]
    scoring: Scoring

    def grow(self, subpool: Subpool) -> bool:
        return len(self.groups[subpool].nodes) < subpool.maximum and bool(self.groups[subpool].grow())

    def start(self, shares: Iterable[_Share]) -> Iterator[Pods]:
        """Yields those that stay pending. The autoscaler is slow, so all have had their turn before it adds a node."""
        for share in [left for each in shares if (left := self._scheduled(each)).number]:
            left = self._scheduled(share)
            while left.number and (subpool := next(filter(self.grow, left.subpools), None)):
                left = left._replace(number=self._scheduled(left._replace(subpools=[subpool])).number)
            if left.number:
                yield left.pods

    def _scheduled(self, share: _Share) -> _Share:
        """Returns the rest."""
        placed = schedule(share.pods.demand, share.number, map(self.groups.__getitem__, share.subpools), self.scoring)
        return share._replace(number=share.number - len(placed))


def _scorings(pods: int) -> list[Scoring]:
    """The scheduler rounds its scores, and breaks ties at random. The fewer pods, the more that matters."""
    chance = Random(0).random

    def by_chance(shares: tuple[float, float]) -> float:
        return max(shares) + chance() * _ROUNDING

    return [*SCORINGS, *[by_chance] * min(_PODS_BY_CHANCE // max(pods, 1), _MOST_BY_CHANCE)]


def _by_zone(pods: Pods, subpools: Sequence[Subpool]) -> list[_Share]:
    if pods.home or pods.demand.zones == 1:
        return [_Share(pods, pods.count, subpools)]
    batches = dealt_out(pods.demand, pods.count, list(dict.fromkeys(each.place.zone for each in subpools)))
    return [
        _Share(pods, each.pods, [subpool for subpool in subpools if subpool.place.zone == each.zone])
        for each in batches
    ]
