"""The workloads that need no new pool."""

from collections.abc import Sequence

from webhook.features.fit.pool import Pool, open_to
from webhook.features.fit.target import Target
from webhook.fleet.pods import packing
from webhook.fleet.pods.demand import Demand
from webhook.fleet.pods.scheduler import schedule
from webhook.gardener.nodes import POOL


def taken_by_existing(target: Target, demands: Sequence[Demand], daemons: Sequence[Demand]) -> dict[Demand, list[str]]:
    """The workloads that fit whole into the Shoot's pools, at their maximum and with nothing else in them."""
    pods, groups = sum(each.maximum for each in demands), {}
    for shape in target.existing().values():
        pool = Pool(
            shape.machine, target.region, shape.zones, shape.labels, list(shape.taints), shape.allocatable, daemons
        )
        groups[pool] = pool.node_groups(min(shape.maximum, pods * len(pool.zones)))
    names = {group: pool.labels[POOL] for pool, own in groups.items() for group in own.values()}
    taken = {}
    for demand in sorted(demands, key=lambda each: (-each.each.gpu, -each.each.memory, -each.each.cpu_milli)):
        zones = list(dict.fromkeys(each.zone for each in open_to(demand, None, groups) if each.nodes))
        if len(zones) < demand.least_zones:
            continue
        work = (
            packing.dealt_out(demand, demand.maximum, zones)
            if demand.zones > 1
            else [packing.Batch(demand, demand.maximum)]
        )
        placed = [each for batch in work for each in schedule(demand, batch.pods, open_to(demand, batch.zone, groups))]
        if len(placed) == demand.maximum:
            taken[demand] = list(dict.fromkeys(names[group] for group, _ in placed))
        else:
            for group, node in placed:
                group.put(demand, node, -1)
    return taken
