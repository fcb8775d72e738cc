"""Which pods a roll leaves without a node, and which pool is the cause."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from webhook.admission.sizing.allocatable import Allocatable
from webhook.fleet.impact.loss import Forecast, Risk
from webhook.fleet.impact.rehearsal import Pods, Rehearsal
from webhook.fleet.impact.sites import Cluster, Place, Roll, Site, Sites
from webhook.fleet.pods.demand import Demand, Resources
from webhook.fleet.pods.workloads import Workloads
from webhook.gardener.nodes import POOL
from webhook.model.errors import InputError
from webhook.model.text import count, listing


def forecast(roll: Roll, workloads: Workloads) -> Forecast:
    demands = workloads.as_they_run()
    cluster = Cluster(roll, workloads.nodes.values(), demands)
    if workloads.nodes and roll.before and not cluster.places:
        raise InputError(f"none of the nodes has a pool of this Shoot in its label {POOL}; are they another Shoot's?")
    before, after = cluster.before, cluster.after
    emptied = {place for place, site in before.items() if place not in after or after[place].is_worse_than(site)}

    everyone = list(_pods(demands, cluster, workloads))
    staying = [each for each in everyone if each.home and each.home not in emptied]
    moving = [each for each in everyone if not each.home or each.home in emptied]
    today, then = ({each: _usable(each, sites, before) for each in moving} for sites in (before, after))

    def causes(pods: Pods) -> set[str]:
        places = [pods.home] if pods.home else [each.place for each in today[pods] if each.place in emptied]
        return {each.pool for each in places}

    stranded: dict[str, list[str]] = defaultdict(list)
    for pods in (each for each in moving if not then[each]):
        for pool in causes(pods):
            stranded[pool] += pods.names
    for pool, names in _daemons_without_room(demands, cluster, emptied):
        stranded[pool] += names

    def pending(sites: Sites, usable: Mapping[Pods, list[Site]]) -> set[Pods]:
        fitting = {each: usable[each] for each in moving if usable[each]}
        return Rehearsal(sites, emptied, staying, fitting).pending() if emptied else set()

    left = pending(after, then)
    crowded = {pool for each in left for pool in causes(each)}
    # A pod of another pool can lose its place to those that move.
    if (others := {each for each in left if not causes(each)}) and others - pending(before, today):
        crowded |= {each.pool for each in emptied}

    found = {Risk.POD_TOO_LARGE: stranded, Risk.BEYOND_MAXIMUM: crowded}
    homeless = [name for each in moving if not (each.home or today[each] or then[each]) for name in each.names]
    return Forecast(
        {pool: [risk for risk, pools in found.items() if pool in pools] for pool in roll.before},
        {pool: sorted(set(names)) for pool, names in stranded.items()},
        _measured(before, after),
        list(_notes(workloads, demands, homeless)),
    )


def _pods(demands: Sequence[Demand], cluster: Cluster, workloads: Workloads) -> Iterator[Pods]:
    """Without those on nodes that are in no pool."""
    labels = {key for sites in (cluster.before, cluster.after) for site in sites.values() for key in site.labels}
    for demand in (each for each in demands if each.maximum and not each.on_every_node):
        by_node = defaultdict(list)
        for name, node in demand.instances:
            by_node[node if node in workloads.nodes else ""].append(name)
        if not any(by_node):
            # Something else may label the nodes. Without them, we cannot tell which pool it means.
            demand.placement = demand.placement.only(lambda each: bool(workloads.nodes) or each.key in labels)
        if not demand.instances:
            yield Pods(demand, [demand.short_name], demand.maximum)
        for node, names in by_node.items():
            if not node or node in cluster.places:
                yield Pods(demand, names, len(names), node, cluster.places.get(node))


def _usable(pods: Pods, sites: Sites, before: Sites) -> list[Site]:
    """Those that it may use and fits on, its own first."""
    demand, home = pods.demand, pods.home

    def may_use(site: Site) -> bool:
        """The first match wins."""
        if home and site.place == home and not before[home].admits(demand):
            return True  # It runs there, for a reason that we do not see.
        if home and site.place.zone != home.zone and (demand.has_unseen_volume or demand.zones > 1):
            return False
        return site.admits(demand)

    found = (each for each in sites.values() if each.maximum and demand.each.within(each.room) and may_use(each))
    return sorted(found, key=lambda each: each.place != home)


def _daemons_without_room(
    demands: Sequence[Demand], cluster: Cluster, emptied: set[Place]
) -> Iterator[tuple[str, list[str]]]:
    """If they no longer all fit on a node, the largest is named."""
    for site in (each for place, each in cluster.after.items() if place in emptied):
        if Resources().within(cluster.before[site.place].room) and not Resources().within(site.room):
            daemons = [each for each in demands if each.on_every_node and site.admits(each)]
            for largest in sorted(daemons, key=lambda each: -each.each.memory)[:1]:
                own = [name for name, node in largest.instances if cluster.places.get(node) == site.place]
                yield site.place.pool, own or [largest.short_name]


def _measured(before: Sites, after: Sites) -> dict[str, tuple[Allocatable, Allocatable]]:
    was = {place.pool: site for place, site in before.items() if site.is_measured}
    return {
        place.pool: (Allocatable(*was[place.pool].allocatable[:2]), Allocatable(*site.allocatable[:2]))
        for place, site in after.items()
        if site.is_measured and place.pool in was
    }


def _notes(workloads: Workloads, demands: Sequence[Demand], homeless: Sequence[str]) -> Iterator[str]:
    if homeless:
        yield f"left out, since no node has room for them before or after: {listing(homeless)}"
    if suspects := workloads.left_out.suspects:
        yield f"the pods of {count(len(suspects), 'object')} of other kinds are not counted: {listing(suspects)}"
    yield from workloads.left_out.notes
    running = [each for demand in demands for each in demand.instances if each.node in workloads.nodes]
    if running and not any(each.name.startswith("kube-system/") for each in running):
        yield "no pod of kube-system is among them, so the nodes seem emptier than they are; dump with -A"
