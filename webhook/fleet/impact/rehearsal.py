"""Whether pods all find a node again, with the scheduler spreading them and the autoscaler adding nodes.

The scheduler leaves gaps, and how large they are hangs on the order in which the pods come. So several are tried.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from webhook.fleet.impact.sites import Place, Site, Sites
from webhook.fleet.pods.demand import Demand, Resources
from webhook.fleet.pods.packing import dealt_out, largest_share
from webhook.fleet.pods.scheduler import SCORINGS, Node, NodeGroup, Scoring, schedule


@dataclass(eq=False, slots=True)
class Pods:
    """Replicas of one workload: those on one node, or those that have none yet."""

    demand: Demand
    names: list[str]
    count: int
    node: str = ""
    home: Place | None = None


class Rehearsal:
    def __init__(
        self, sites: Sites, emptied: set[Place], staying: Sequence[Pods], usable: Mapping[Pods, Sequence[Site]]
    ) -> None:
        """`usable` has the pods that need a node, each with the sites that it fits on, its own first."""
        self._sites, self._emptied, self._staying, self._usable = sites, emptied, staying, usable

    def pending(self) -> set[Pods]:
        """Those that find no node in one of the orders."""
        return {
            pods
            for (order, one_by_one), scoring in product(self._orders(), SCORINGS)
            for pods in self._run(order, one_by_one, scoring)
        }

    def _orders(self) -> Iterator[tuple[list[Pods], bool]]:
        """Each with whether the new nodes come one by one, as in a roll, or all at once, as after a hibernation."""
        listed = list(self._usable)
        room = Resources.combined(max, (each.room for each in self._sites.values()))
        smallest_first = sorted(listed, key=lambda each: largest_share(each.demand.each, room))
        yield sorted(smallest_first, key=lambda each: (not each.node, each.node)), True
        yield listed, False
        yield smallest_first[::-1], False

    def _run(self, order: Sequence[Pods], one_by_one: bool, scoring: Scoring) -> Iterator[Pods]:
        groups = self._at_the_start(one_by_one)
        drained: set[str] = set()

        def grow(site: Site) -> bool:
            return len(groups[site].nodes) < site.maximum and bool(groups[site].grow())

        for pods in order:
            if one_by_one and pods.home and pods.home in self._sites and pods.node not in drained:
                drained.add(pods.node)
                grow(self._sites[pods.home])
            shares = _by_zone(pods, self._usable[pods])
            if not all(_place(pods.demand, count, sites, groups, grow, scoring) for count, sites in shares):
                yield pods

    def _at_the_start(self, one_by_one: bool) -> dict[Site, NodeGroup]:
        groups: dict[Site, NodeGroup] = {}
        kept: dict[str, tuple[NodeGroup, Node]] = {}
        for place, site in self._sites.items():
            if place in self._emptied:
                size = 0 if one_by_one and site.nodes else min(max(len(site.nodes), site.minimum), site.maximum)
                groups[site] = NodeGroup(site.room, place.zone, size)
            else:
                groups[site] = group = NodeGroup(site.room, place.zone, len(site.nodes) or site.minimum)
                kept |= {real.name: (group, node) for real, node in zip(site.nodes, group.nodes, strict=False)}
        for pods in self._staying:
            group, node = kept[pods.node]
            group.put(pods.demand, node, pods.count)
        return groups


def _by_zone(pods: Pods, sites: Sequence[Site]) -> list[tuple[int, Sequence[Site]]]:
    if pods.home or pods.demand.zones == 1:
        return [(pods.count, sites)]
    batches = dealt_out(pods.demand, pods.count, list(dict.fromkeys(each.place.zone for each in sites)))
    return [(batch.pods, [each for each in sites if each.place.zone == batch.zone]) for batch in batches]


def _place(
    demand: Demand,
    count: int,
    sites: Sequence[Site],
    groups: Mapping[Site, NodeGroup],
    grow: Callable[[Site], bool],
    scoring: Scoring,
) -> bool:
    """While a pod is pending, the first site that may grow does."""
    count -= len(schedule(demand, count, [groups[each] for each in sites], scoring))
    while count and (grown := next(filter(grow, sites), None)):
        group = groups[grown]
        node = group.nodes[0]
        while count and node.takes(demand):
            group.put(demand, node)
            count -= 1
    return not count
