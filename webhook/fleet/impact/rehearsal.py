"""Whether pods all find a node again, with the scheduler spreading them and the autoscaler adding nodes.

The scheduler leaves gaps, and how large they are hangs on the order in which the pods come. So several are tried.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from random import Random
from typing import NamedTuple

from webhook.fleet.impact.sites import Place, Site, Sites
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


class _Share(NamedTuple):
    """Some of those pods, and the sites that they fit on, their own first."""

    pods: Pods
    number: int
    sites: Sequence[Site]


class Rehearsal:
    def __init__(
        self, sites: Sites, emptied: set[Place], staying: Sequence[Pods], usable: Mapping[Pods, Sequence[Site]]
    ) -> None:
        """`usable` has the pods that need a node, each with the sites that it fits on, its own first."""
        self._sites, self._emptied, self._staying = sites, emptied, staying
        self._listed = [share for pods, found in usable.items() for share in _by_zone(pods, found)]

    def pending(self) -> set[Pods]:
        """Those that find no node in one of the orders."""
        room = Resources.combined(max, (each.room for each in self._sites.values()))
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
        nodes = self._nodes(scoring, lambda site: 0 if site.nodes else site.minimum)
        by_node = sorted(order, key=lambda each: (not each.pods.node, each.pods.node))
        for (_, home), shares in groupby(by_node, key=lambda each: (each.pods.node, each.pods.home)):
            if home and home in self._sites:
                nodes.grow(self._sites[home])
            yield from nodes.start(shares)

    def _all_at_once(self, order: Sequence[_Share], scoring: Scoring) -> Iterator[Pods]:
        """As with a large surge, or after a hibernation."""
        return self._nodes(scoring, lambda site: min(max(len(site.nodes), site.minimum), site.maximum)).start(order)

    def _nodes(self, scoring: Scoring, new_ones: Callable[[Site], int]) -> "_Nodes":
        groups: dict[Site, NodeGroup] = {}
        kept: dict[str, tuple[NodeGroup, Node]] = {}
        for place, site in self._sites.items():
            size = new_ones(site) if place in self._emptied else len(site.nodes) or site.minimum
            groups[site] = group = NodeGroup(site.room, place.zone, size)
            kept |= {real.name: (group, node) for real, node in zip(site.nodes, group.nodes, strict=False)}
        for pods in self._staying:
            group, node = kept[pods.node]
            group.put(pods.demand, node, pods.count)
        return _Nodes(groups, scoring)


class _Nodes(NamedTuple):
    groups: Mapping[Site, NodeGroup]
    scoring: Scoring

    def grow(self, site: Site) -> bool:
        return len(self.groups[site].nodes) < site.maximum and bool(self.groups[site].grow())

    def start(self, shares: Iterable[_Share]) -> Iterator[Pods]:
        """Yields those that stay pending. The autoscaler is slow, so all have had their turn before it adds a node."""
        for share in [left for each in shares if (left := self._scheduled(each)).number]:
            left = self._scheduled(share)
            while left.number and (site := next(filter(self.grow, left.sites), None)):
                left = left._replace(number=self._scheduled(left._replace(sites=[site])).number)
            if left.number:
                yield left.pods

    def _scheduled(self, share: _Share) -> _Share:
        """Returns the rest."""
        placed = schedule(share.pods.demand, share.number, map(self.groups.__getitem__, share.sites), self.scoring)
        return share._replace(number=share.number - len(placed))


def _scorings(pods: int) -> list[Scoring]:
    """The scheduler rounds its scores, and breaks ties at random. The fewer pods, the more that matters."""
    chance = Random(0).random

    def by_chance(shares: tuple[float, float]) -> float:
        return max(shares) + chance() * _ROUNDING

    return [*SCORINGS, *[by_chance] * min(_PODS_BY_CHANCE // max(pods, 1), _MOST_BY_CHANCE)]


def _by_zone(pods: Pods, sites: Sequence[Site]) -> list[_Share]:
    if pods.home or pods.demand.zones == 1:
        return [_Share(pods, pods.count, sites)]
    batches = dealt_out(pods.demand, pods.count, list(dict.fromkeys(each.place.zone for each in sites)))
    return [_Share(pods, each.pods, [site for site in sites if site.place.zone == each.zone]) for each in batches]
