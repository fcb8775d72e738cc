"""Which pods a roll leaves without a node, and which pool is the cause."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from webhook.admission.sizing.allocatable import Allocatable
from webhook.fleet.impact.loss import Forecast, Risk
from webhook.fleet.impact.rehearsal import Pods, Rehearsal
from webhook.fleet.impact.subpools import Cluster, Place, Roll, Subpool, Subpools
from webhook.fleet.pods.demand import Demand, Resources
from webhook.fleet.pods.shapes import Shape
from webhook.fleet.pods.workloads import Workloads
from webhook.gardener.nodes import POOL
from webhook.model.errors import InputError
from webhook.model.text import count, listing


def forecast(roll: Roll, workloads: Workloads) -> Forecast:
    demands = workloads.as_they_run()
    cluster = Cluster(roll, workloads.nodes.values(), demands)
    if workloads.nodes and roll.before and not cluster.places:
        raise InputError(f"none of the nodes has a pool of this Shoot in its label {POOL}; are they another Shoot's?")
    moves = _Moves(cluster, list(_pods(demands, cluster, workloads)))
    stranded: dict[str, set[str]] = defaultdict(set)
    for pool, names in (*moves.stranded(), *_daemons_without_room(demands, cluster, moves.emptied)):
        stranded[pool].update(names)
    crowded, pending = moves.crowded()
    found = {Risk.POD_TOO_LARGE: stranded, Risk.BEYOND_MAXIMUM: crowded}
    named = {
        "these may stay pending": pending,
        "these must go to another pool, and have constraints that are not modelled": moves.in_doubt(),
        "left out, since no node has room for them before or after": moves.homeless(),
    }
    return Forecast(
        {pool: [risk for risk, pools in found.items() if pool in pools] for pool in roll.before},
        {pool: sorted(names) for pool, names in stranded.items()},
        _measured(roll, cluster),
        [*(f"{text}: {_names(pods)}" for text, pods in named.items() if pods), *_notes(workloads, demands)],
    )


class _Moves:
    """The pods that need a new node, with the subpools that each fits on today and afterwards."""

    def __init__(self, cluster: Cluster, everyone: Sequence[Pods]) -> None:
        self._before, self._after = before, after = cluster.before, cluster.after
        self.emptied = {place for place, was in before.items() if place not in after or after[place].is_worse_than(was)}
        self._staying = [each for each in everyone if each.home and each.home not in self.emptied]
        moving = [each for each in everyone if not each.home or each.home in self.emptied]
        self._today = {each: self._possible_homes(each) for each in moving}
        self._then = {each: self._usable(each, each.home) for each in moving}

    def stranded(self) -> Iterator[tuple[str, list[str]]]:
        """A manifest does not say where its pods run, so they must find a node from wherever they may."""
        for pods in self._then:
            yield from ((home.pool, pods.names) for home in self._lost_homes(pods) if not self._usable(pods, home))

    def crowded(self) -> tuple[set[str], set[Pods]]:
        """The pools that are too small, and the pods that stay pending for that."""
        left = self._pending(self._after, self._then) if self.emptied else set()
        own = {each for each in left if self._lost_homes(each)}
        # A pod of another pool can lose its place to those that move.
        displaced = left - own and left - own - self._pending(self._before, self._today)
        places = self.emptied if displaced else (home for each in own for home in self._lost_homes(each))
        return {each.pool for each in places}, own | displaced

    def in_doubt(self) -> list[Pods]:
        def must_leave(pods: Pods) -> bool:
            pools = {each.place.pool for each in self._then[pods]}
            return bool(pools) and any(home.pool not in pools for home in self._lost_homes(pods))

        return [each for each in self._then if (each.demand.unmodelled or each.is_tied) and must_leave(each)]

    def homeless(self) -> list[Pods]:
        return [each for each in self._then if not (self._today[each] or self._then[each])]

    def _pending(self, subpools: Subpools, usable: Mapping[Pods, list[Subpool]]) -> set[Pods]:
        fitting = {pods: found for pods, found in usable.items() if found and pods.count}
        return Rehearsal(subpools, self.emptied, self._staying, fitting).pending() if fitting else set()

    def _lost_homes(self, pods: Pods) -> list[Place]:
        return [each.place for each in self._today[pods] if each.place in self.emptied]

    def _possible_homes(self, pods: Pods) -> list[Subpool]:
        if pods.home:
            return [self._before[pods.home]]
        demand = pods.demand
        return [
            each
            for each in self._before.values()
            if each.maximum and each.admits(demand) and demand.each.within(each.most_room)
        ]

    def _usable(self, pods: Pods, home: Place | None) -> list[Subpool]:
        """Those that it may use afterwards and fits on, its own first."""
        demand = pods.demand
        keeps_its_zone = demand.has_unseen_volume or demand.zones > 1 or bool(demand.unmodelled)

        def may_use(subpool: Subpool) -> bool:
            """The first match wins."""
            if subpool.maximum <= (0 if subpool.place in self.emptied else len(subpool.closed_nodes)):
                return False
            if home is None:
                return subpool.admits(demand)
            if subpool.place == home and not self._before[home].admits(demand):
                return True  # It runs there, for a reason that we do not see.
            if keeps_its_zone and subpool.place.zone != home.zone:
                return False
            if pods.is_tied and home in self._after and subpool.place.pool != home.pool:
                return False
            return subpool.admits(demand)

        def fits(subpool: Subpool) -> bool:
            is_no_smaller = subpool.place == home and self._before[subpool.place].room.within(subpool.room)
            return is_no_smaller or demand.each.within(subpool.room)

        found = (each for each in self._after.values() if fits(each) and may_use(each))
        return sorted(found, key=lambda each: each.place != home)


def _pods(demands: Sequence[Demand], cluster: Cluster, workloads: Workloads) -> Iterator[Pods]:
    """Without those on nodes that are in no pool. What is pending or scaled to zero must fit, but takes no room."""
    labels = {key for each in (*cluster.before.values(), *cluster.after.values()) for key in each.labels}
    for demand in (each for each in demands if not each.on_every_node):
        written = demand.placement
        if not workloads.nodes:
            demand.placement = written.only(lambda each: each.key in labels)
        is_tied = any(
            each.operator in ("In", "Exists")
            for each in set(written.requirements()) - set(demand.placement.requirements())
        )
        if not demand.instances:
            yield Pods(demand, [demand.short_name], demand.maximum, is_tied=is_tied)
        by_node = defaultdict(list)
        for name, node in demand.instances:
            by_node[node].append(name)
        for node, names in by_node.items():
            if node in cluster.places:
                yield Pods(demand, names, len(names), node, cluster.places[node])
            elif node not in workloads.nodes:
                yield Pods(demand, names, len(names) if node or not workloads.nodes else 0, is_tied=is_tied)


def _daemons_without_room(
    demands: Sequence[Demand], cluster: Cluster, emptied: set[Place]
) -> Iterator[tuple[str, list[str]]]:
    """If they no longer all fit on a node, the largest is named."""
    for subpool in (each for place, each in cluster.after.items() if place in emptied):
        if Resources().within(cluster.before[subpool.place].room) and not Resources().within(subpool.room):
            daemons = [each for each in demands if each.on_every_node and subpool.admits(each)]
            for largest in sorted(daemons, key=lambda each: -each.each.memory)[:1]:
                own = [name for name, node in largest.instances if cluster.places.get(node) == subpool.place]
                yield subpool.place.pool, own or [largest.short_name]


def _measured(roll: Roll, cluster: Cluster) -> dict[str, tuple[Allocatable, Allocatable]]:
    """A Shoot's owner can make up a node, and must not move the fleet's totals with it."""

    def plausible(subpools: Subpools, shapes: Mapping[str, Shape]) -> dict[str, Allocatable]:
        return {
            pool: Allocatable(*each.allocatable[:2])
            for (pool, _), each in subpools.items()
            if each.is_measured and 0.75 <= each.allocatable.memory / (shapes[pool].allocatable.memory or 1) <= 1.5
        }

    before, after = plausible(cluster.before, roll.before), plausible(cluster.after, roll.after)
    return {pool: (before[pool], after[pool]) for pool in before if pool in after}


def _names(pods: Iterable[Pods]) -> str:
    return listing(sorted({name for each in pods for name in each.names}))


def _notes(workloads: Workloads, demands: Sequence[Demand]) -> Iterator[str]:
    if suspects := workloads.left_out.suspects:
        yield f"the pods of {count(len(suspects), 'object')} of other kinds are not counted: {listing(suspects)}"
    yield from workloads.left_out.notes
    running = [each for demand in demands for each in demand.instances if each.node in workloads.nodes]
    if running and not any(each.name.startswith("kube-system/") for each in running):
        yield "no pod of kube-system is among them, so the nodes seem emptier than they are; dump with -A"
