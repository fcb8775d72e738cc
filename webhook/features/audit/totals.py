"""The audits of a fleet, added up."""

import heapq
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from webhook.admission.validation import Ruling, denies
from webhook.features.audit.shoot import PoolRefresh, ShootAudit
from webhook.fleet.adoption import Adoption, PoolStanding
from webhook.fleet.capacity import Span
from webhook.fleet.impact.loss import NO_IMPACT, Impact, Risk
from webhook.model.config import Action

WORST = 10
_T = TypeVar("_T")


@dataclass(slots=True)
class Cost:
    """Of what a rollout would do: the outstanding pools that are awake and not held."""

    pools: int = 0
    unpriced: int = 0
    nodes_replaced: Span = field(default_factory=Span)
    memory: Span = field(default_factory=Span)
    extra_nodes: Span = field(default_factory=Span)
    monthly: Span = field(default_factory=Span)

    def add(self, refresh: PoolRefresh, impact: Impact) -> None:
        self.pools += 1
        self.unpriced += impact.extra_monthly_cost is None and any(impact.extra_nodes)
        self.nodes_replaced = self.nodes_replaced.plus(refresh.nodes_replaced)
        self.memory = self.memory.plus(refresh.memory_reserved)
        self.extra_nodes = self.extra_nodes.plus(impact.extra_nodes)
        self.monthly = self.monthly.plus(impact.extra_monthly_cost or Span())


@dataclass(slots=True)
class Totals:
    shoots: int = 0
    denied: int = 0
    dependent: int = 0
    need_option: int = 0
    left_out: int = 0
    hide_writers: int = 0
    skip_override: int = 0
    hibernated: int = 0
    pools: int = 0
    outstanding: int = 0
    may_freeze: int = 0
    static_pools: int = 0
    held_pools: int = 0
    refreshed_pools: int = 0
    rolled: int = 0
    estimated: int = 0
    unknown_machines: int = 0
    stranded: int = 0
    missing_memory: int = 0
    adoption: Counter[Adoption] = field(default_factory=Counter)
    risks: Counter[Risk] = field(default_factory=Counter)
    cost: Cost = field(default_factory=Cost)
    nodes_replaced: Span = field(default_factory=Span)
    memory_reserved: Span = field(default_factory=Span)
    weighted_nodes: Span = field(default_factory=Span)

    @property
    def percent_done(self) -> int:
        return 100 * (self.pools - self.outstanding) // self.pools if self.pools else 100

    def add(self, each: ShootAudit, min_change: float) -> None:
        self.shoots += 1
        self.denied += denies(each.rulings)
        self.dependent += each.dependent
        self.need_option += each.needs_option
        self.left_out += each.is_left_out and any(pool.adoption is Adoption.NOT_ADOPTED for pool in each.pools)
        self.hide_writers += each.hides_writers
        self.skip_override += bool(each.skipped_overrides)
        self.hibernated += each.hibernated
        self.rolled += len(each.rolled)
        self.refreshed_pools += len(each.refreshes)
        self.missing_memory += each.missing_memory
        self.nodes_replaced = self.nodes_replaced.plus(each.nodes_replaced)
        self.memory_reserved = self.memory_reserved.plus(each.memory_reserved)
        self.weighted_nodes = self.weighted_nodes.plus(each.weighted_nodes)
        outstanding = {pool.name for pool in each.pools if pool.is_outstanding(min_change)}
        for pool in each.pools:
            self.pools += 1
            self.adoption[pool.adoption] += 1
            self.static_pools += pool.on_static_default
            self.unknown_machines += pool.machine is None
            self.held_pools += bool(pool.hold)
            self.may_freeze += pool.may_freeze(min_change) and not each.hibernated
        self.outstanding += len(outstanding)
        impacts = [impact for name, impact in each.impacts.items() if name in outstanding or impact.leaves_pods_pending]
        self.estimated += sum(impact.is_estimate for impact in impacts)
        self.risks.update(risk for impact in impacts for risk in impact.risks)
        self.stranded += len({name for impact in impacts for name in impact.stranded})
        for refresh in (pool for pool in each.refreshes if pool.name in outstanding and not each.hibernated):
            self.cost.add(refresh, each.impacts.get(refresh.name, NO_IMPACT))


class Worst(Generic[_T]):
    """Keeps a few, and counts all."""

    def __init__(self) -> None:
        self._heap: list[tuple[Any, int, _T]] = []
        self.count = 0

    def add(self, badness: Any, item: _T) -> None:
        self.count += 1
        push = heapq.heappush if len(self._heap) < WORST else heapq.heappushpop
        push(self._heap, (badness, -self.count, item))

    def listed(self) -> list[_T]:
        return [item for _, _, item in sorted(self._heap, reverse=True)]


class Named(NamedTuple):
    shoot: ShootAudit
    pool: PoolStanding
    impact: Impact


class Summary:
    """Added up Shoot by Shoot, so that few have to be kept."""

    def __init__(self, min_change: float, *, priced: bool, sees_pods: bool) -> None:
        self.min_change, self.priced, self.sees_pods = min_change, priced, sees_pods
        self.namespace = ""
        """The only one that was read from the cluster."""
        self.fleet = Totals()
        self.projects: dict[str, Totals] = defaultdict(Totals)
        self.findings: Counter[tuple[str, str]] = Counter()
        """By rule and action."""
        self.dependent: list[tuple[str, bool]] = []
        """The Shoots that depend on the webhook, each with whether it has a hold."""
        self.freezing, self.losing, self.dearest = Worst[Named](), Worst[Named](), Worst[Named]()
        self.at_risk = {risk: Worst[Named]() for risk in Risk}
        self.denied = Worst[tuple[str, Ruling]]()

    def add(self, each: ShootAudit) -> ShootAudit:
        self.fleet.add(each, self.min_change)
        self.projects[each.namespace].add(each, self.min_change)
        self.findings.update((ruling.rule, ruling.action.value) for ruling in each.rulings)
        if each.dependent:
            self.dependent.append((each.title, bool(each.holds)))
        if denials := [ruling for ruling in each.rulings if ruling.action is Action.DENY]:
            self.denied.add(len(denials), (each.title, denials[0]))
        for pool in each.pools:
            self._rank(Named(each, pool, each.impacts.get(pool.name, NO_IMPACT)))
        return each

    def _rank(self, named: Named) -> None:
        shoot, pool, impact = named
        if pool.may_freeze(self.min_change) and not shoot.hibernated:
            self.freezing.add(pool.shortfall, named)
        if not (pool.is_outstanding(self.min_change) or impact.leaves_pods_pending):
            return
        if impact.memory_lost_percent > 0:
            self.losing.add((impact.memory_lost_percent, impact.extra_nodes.maximum), named)
        if impact.extra_monthly_cost and impact.extra_monthly_cost.maximum and not shoot.hibernated:
            self.dearest.add(impact.extra_monthly_cost.maximum, named)
        for risk in impact.risks:
            self.at_risk[risk].add(
                (len(impact.stranded), impact.extra_nodes.maximum, impact.memory_lost_percent), named
            )
