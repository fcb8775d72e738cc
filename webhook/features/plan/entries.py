"""A plan: an entry for each object, and their sum."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from webhook.features.plan.changes import PoolAction, PoolChange, ShootAction, ShootChange, absence_of, change_of
from webhook.fleet.capacity import Span
from webhook.fleet.impact.loss import Risk
from webhook.fleet.preview import Preview
from webhook.fleet.prices import PriceList
from webhook.fleet.result import Result
from webhook.model.errors import InputError
from webhook.model.shoot import Shoot

WithPods: TypeAlias = Callable[[ShootChange, Preview], ShootChange]


class Entry(NamedTuple):
    namespace: str
    name: str
    result: Result | None
    """None for an absent Shoot."""
    change: ShootChange | None
    """None for a profile."""

    @property
    def title(self) -> str:
        return f"{self.namespace}/{self.name}".removeprefix("/")

    @property
    def action(self) -> str:
        return self.change.action if self.change else "profile"

    @property
    def pools(self) -> list[PoolChange]:
        return self.change.pools if self.change else []

    @property
    def touched_pools(self) -> list[PoolChange]:
        return [each for each in self.pools if each.action is not PoolAction.KEEP or each.impact]

    @property
    def denied(self) -> bool:
        return self.result is not None and not self.result.allowed

    @property
    def disrupts(self) -> bool:
        return self.change is not None and self.change.disrupts and not self.denied

    @property
    def notes(self) -> list[str]:
        preview = self.result and self.result.preview
        return [*(preview.notes if preview else ()), *(self.change.notes if self.change else ())]

    @property
    def unjudged(self) -> Sequence[str]:
        return self.result.preview.unjudged if self.result and self.result.preview else ()

    @property
    def is_quiet(self) -> bool:
        has_remarks = self.result and (self.result.rulings or self.result.warnings)
        return self.action == ShootAction.UNCHANGED and not has_remarks


class Plan:
    """Adds up while the entries pass."""

    def __init__(self, prices: PriceList, with_pods: WithPods | None = None) -> None:
        self._prices, self.priced, self._with_pods = prices, bool(prices), with_pods
        self._pods_are_of = ""
        self.stranded: set[str] = set()
        self.has_estimates, self.crowded = False, 0
        self.shoots: Counter[str] = Counter()
        self.pools: Counter[PoolAction] = Counter()
        self.notes: Counter[str] = Counter()
        self.denied = self.denied_profiles = self.unpriced = 0
        self.cost = {"before": Span(), "after": Span()}
        self.disrupts = False

    def entries(self, results: Iterable[Result], absent: Callable[[], Iterable[Shoot]]) -> Iterator[Entry]:
        for result in results:
            change = change_of(result.preview, self._prices.hourly) if result.preview else None
            entry = Entry(result.namespace, result.name, result, change)
            if self._with_pods and result.preview and entry.action == ShootAction.UPDATE and change and result.allowed:
                self._claim_the_pods(entry)
                entry = entry._replace(change=self._with_pods(change, result.preview))
            yield self._add(entry)
        for shoot in absent():
            yield self._add(Entry(shoot.namespace, shoot.metadata.name, None, absence_of(shoot, self._prices.hourly)))

    def _claim_the_pods(self, entry: Entry) -> None:
        if self._pods_are_of:
            raise InputError(f"--workload is for one Shoot, and both {self._pods_are_of} and {entry.title} change")
        self._pods_are_of = entry.title

    @property
    def has_judged_pods(self) -> bool | None:
        """None without a workload."""
        return bool(self._pods_are_of) if self._with_pods else None

    def _add(self, entry: Entry) -> Entry:
        self.shoots[entry.action] += 1
        self.denied += entry.denied
        self.denied_profiles += entry.denied and entry.change is None
        self.disrupts |= entry.disrupts
        self.notes.update(entry.notes)
        self.has_estimates |= any(each.is_estimate for each in entry.touched_pools)
        self.crowded += sum(Risk.BEYOND_MAXIMUM in each.impact.risks for each in entry.pools if each.impact)
        self.stranded.update(name for each in entry.pools if each.impact for name in each.impact.stranded)
        for pool in () if entry.denied else entry.pools:
            self.pools[pool.action] += 1
            states = {side: state for side, state in (("before", pool.before), ("after", pool.after)) if state}
            costs = {side: state.monthly_cost for side, state in states.items() if state.monthly_cost}
            if len(costs) < len(states):
                self.unpriced += 1
            else:
                self.cost |= {side: self.cost[side].plus(cost) for side, cost in costs.items()}
        return entry
