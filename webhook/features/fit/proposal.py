"""A few pools for many workloads."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from webhook.features.fit import selectors
from webhook.features.fit.choice import Choice
from webhook.features.fit.existing import taken_by_existing
from webhook.features.fit.groups import grouped, named_pool
from webhook.features.fit.options import Catalogue
from webhook.features.fit.pool import Pool, widen
from webhook.features.fit.target import Target
from webhook.fleet.capacity import Span
from webhook.fleet.pods.daemons import daemons_among, with_gardeners
from webhook.fleet.pods.demand import Demand, Resources
from webhook.fleet.prices import Price, monthly_cost
from webhook.gardener.nodes import POOL, SYSTEM_COMPONENTS, daemons_of


class Proposed(NamedTuple):
    worker: dict[str, Any]
    pool: Pool
    utilisation: dict[str, float]
    """Requests, DaemonSets included, as a share of what the packed nodes have for pods."""
    monthly_cost: Span | None


class Proposal(NamedTuple):
    pools: list[Proposed]
    existing: dict[Demand, list[str]]
    unplaced: dict[Demand, str]


def propose(target: Target, workloads: Sequence[Demand], prices: Mapping[str, Price]) -> Proposal:
    for each in workloads:
        selectors.drop_the_unmodelled(each)
    daemons = with_gardeners(daemons_among(workloads), daemons_of(target.shoot))
    demands = [each for each in workloads if not each.on_every_node and each.maximum]
    existing = taken_by_existing(target, demands, daemons) if target.shoot else {}
    left = [each for each in demands if each not in existing]
    unplaced = selectors.name_their_pools(left, target.shoot.workers_by_name() if target.shoot else ())
    order = {each: index for index, each in enumerate(left) if each not in unplaced}
    catalogue = Catalogue(target, daemons)

    def pools_for(members: Collection[Demand]) -> list[Pool]:
        groups, reasons = grouped(members, catalogue)
        unplaced.update(reasons)
        return [Choice(group, target, prices).best(order) for group in groups]

    # A job that is too large for the nodes that always run gets a pool of its own, which scales to zero.
    jobs = [each for each in order if not each.minimum and not named_pool(each)]
    pools = pools_for([each for each in order if each.minimum or named_pool(each)])
    large = dict.fromkeys(each for each in jobs if not any(_takes(pool, each) for pool in pools))
    if len(large) < len(jobs):
        pools = pools_for([each for each in order if each not in large])
    pools += pools_for(large)
    widen(pools, order)
    return Proposal(_described(target, pools, prices, selectors.names_of_pools(demands)), existing, unplaced)


def _takes(pool: Pool, demand: Demand) -> bool:
    return bool(pool.zones_open_to(demand)) and demand.each.within(pool.room)


def _described(target: Target, pools: Sequence[Pool], prices: Mapping[str, Price], taken: set[str]) -> list[Proposed]:
    proposed: list[Proposed] = []
    system_pools = _system_pools(target, pools)
    for pool in pools:
        name = pool.labels.get(POOL) or target.free_name("gpu" if pool.demands[0].each.gpu else "workload", taken)
        taken.add(name)
        size, price = Span(pool.minimum, pool.maximum), prices.get(pool.machine.name)
        worker = target.worker(name, pool.machine, pool.zones, size, _storage(pool))
        labels = {key: value for key, value in pool.labels.items() if key not in (POOL, SYSTEM_COMPONENTS)}
        taints = [{key: value for key, value in each._asdict().items() if value} for each in pool.taints]
        worker |= {key: value for key, value in (("labels", labels), ("taints", taints)) if value}
        worker["systemComponents"] = {"allow": pool in system_pools}
        cost = monthly_cost(size, price.hourly_price) if price else None
        proposed.append(Proposed(worker, pool, _utilisation(pool), cost))
    return proposed


def _system_pools(target: Target, pools: Sequence[Pool]) -> list[Pool]:
    """Those that a selector asks for. A new Shoot needs one, and gets the first that can be one."""

    def can_be_one(pool: Pool) -> bool:
        keys = (each.key for demand in pool.demands for each in demand.placement.requirements())
        return bool(pool.minimum) and not pool.taints and SYSTEM_COMPONENTS not in keys

    asked = [each for each in pools if SYSTEM_COMPONENTS in each.labels]
    needs_one = target.shoot is None and not target.config.policy.system_pool and not asked
    return list(filter(can_be_one, pools))[:1] if needs_one else asked


def _storage(pool: Pool) -> int:
    """The most ephemeral storage that the pods of one node can ask for together."""
    asking, room = [each for each in pool.demands if each.each.storage], pool.room

    def on_a_node(demand: Demand) -> int:
        fitting = min(have // need for need, have in zip(demand.each, room, strict=True) if need)
        return 1 if demand.takes_a_node_each else min(demand.maximum, fitting)

    def until_full_of(resource: int) -> int:
        """The greediest first, and a part of the last."""
        free, total = room[resource], 0
        for demand in sorted(asking, key=lambda each: each.each[resource] / each.each.storage):
            need, pods = demand.each[resource], on_a_node(demand)
            if need * pods > free:
                return total + demand.each.storage * free // need
            free, total = free - need * pods, total + demand.each.storage * pods
        return total

    of_daemons = pool.allocatable.storage - room.storage
    return of_daemons + min(map(until_full_of, range(len(room))))


def _utilisation(pool: Pool) -> dict[str, float]:
    daemons = Resources().plus(pool.allocatable.minus(pool.room), pool.packed)
    used = Resources.combined(sum, [daemons, *(Resources().plus(each.each, each.maximum) for each in pool.demands)])
    shares = zip(("cpu", "memory", "gpu", "pods"), used, pool.allocatable, strict=False)
    return {name: round(need / (have * pool.packed), 3) for name, need, have in shares if have}
