"""The machine type for a group of workloads.

Three rounds, each dearer for a type than the one before: a bound on its nodes, a packing, and the scheduler.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from webhook.features.fit.groups import Group
from webhook.features.fit.pool import Pool, widen
from webhook.features.fit.target import Target
from webhook.fleet.families import notional_cost, standing
from webhook.fleet.pods import packing
from webhook.fleet.pods.demand import Demand, Resources
from webhook.fleet.prices import Price

_TOLERANCE = 1.1
"""A type may cost this much more than the cheapest packing, if the scheduler then needs fewer spare nodes."""
_MAX_WORK = 1_500_000
"""Workloads times nodes, over all the types that are packed for a pool."""
_PACKINGS_A_SCHEDULING = 20


class Choice:
    def __init__(self, group: Group, target: Target, prices: Mapping[str, Price]) -> None:
        self._group, self._target, self._prices, self._wants_gpu = group, target, prices, group.peak.gpu > 0

    def best(self, order: Mapping[Demand, int]) -> Pool:
        close = self._cheapest_when_packed(self._least_nodes(self._sensible()))
        finalists = close[: max(_MAX_WORK // (_PACKINGS_A_SCHEDULING * _work(close[0])), 1)]
        if len(finalists) == 1:
            return finalists[0]
        for pool in finalists:
            widen([pool], order)
        return min(finalists, key=lambda each: self._rank(each, each.maximum))

    def _sensible(self) -> list[Pool]:
        """Those that have a price, else those of the best family."""
        group, target, taints = self._group, self._target, self._group.taints()
        kinds = {each: standing(each, wants_gpu=self._wants_gpu).kind for each in group.options}
        best = min(kinds.values())
        chosen = [each for each in kinds if each.name in self._prices] or [
            each for each in kinds if kinds[each] == best
        ]

        def pool_of(option: Pool) -> Pool:
            zones = target.zones_of_a_pool(option.machine, option.zones, group.zones)
            least = len(zones) if target.wishes.ha else 0
            return replace(option, zones=zones, taints=taints, demands=group.demands, least=least)

        return [pool_of(group.options[each]) for each in chosen]

    def _least_nodes(self, pools: Sequence[Pool]) -> dict[Pool, int]:
        demands = self._group.demands
        total = Resources.combined(sum, (Resources().plus(each.each, each.maximum) for each in demands))
        apart = max((each.maximum for each in demands if each.takes_a_node_each), default=1)
        return {pool: max(packing.least_nodes(total, pool.room), apart, len(pool.zones)) for pool in pools}

    def _cheapest_when_packed(self, least: Mapping[Pool, int]) -> list[Pool]:
        tried: list[Pool] = []
        best, work = math.inf, 0
        for pool in sorted(least, key=lambda each: self._rank(each, least[each])):
            if tried and (self._cost(pool, least[pool]) > best * _TOLERANCE or work > _MAX_WORK):
                break
            best, work = min(best, self._cost(pool, pool.packed)), work + _work(pool)
            tried.append(pool)
        close = (each for each in tried if self._cost(each, each.packed) <= best * _TOLERANCE)
        return sorted(close, key=lambda each: self._rank(each, each.packed))

    def _rank(self, pool: Pool, nodes: int) -> tuple[object, ...]:
        family = standing(pool.machine, wants_gpu=self._wants_gpu)
        return round(self._cost(pool, nodes), 6), family, nodes, pool.machine.name

    def _cost(self, pool: Pool, nodes: int) -> float:
        price = self._prices.get(pool.machine.name)
        return nodes * (price.hourly_price if price else notional_cost(pool.machine))


def _work(pool: Pool) -> int:
    return len(pool.demands) * pool.packed + 10 * sum(each.maximum for each in pool.demands)
