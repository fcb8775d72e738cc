"""The impact of a change on one pool."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from webhook.admission.sizing.allocatable import Allocatable, percent_lost
from webhook.fleet.capacity import Span
from webhook.fleet.prices import monthly_cost
from webhook.model.text import listing


class Risk(StrEnum):
    """The gravest first."""

    POD_TOO_LARGE = "pod-too-large"
    BEYOND_MAXIMUM = "beyond-maximum"
    UNKNOWN = "unknown"
    HIBERNATED = "hibernated"
    SINGLE_NODE = "single-node"
    FIXED_SIZE = "fixed-size"

    @property
    def meaning(self) -> str:
        return _MEANINGS[self]


_MEANINGS = {
    Risk.POD_TOO_LARGE: "a pod that fits today fits no node afterwards",
    Risk.BEYOND_MAXIMUM: "its pods may then need more nodes than it may have",
    Risk.UNKNOWN: "its pods could not be seen",
    Risk.HIBERNATED: "it sleeps, and its pods come back",
    Risk.SINGLE_NODE: "it has only one node",
    Risk.FIXED_SIZE: "it cannot grow",
}


class Forecast(NamedTuple):
    """What a Shoot's own nodes and pods add."""

    risks: Mapping[str, Sequence[Risk]] = {}
    stranded: Mapping[str, Sequence[str]] = {}
    measured: Mapping[str, tuple[Allocatable, Allocatable]] = {}
    """Before and after, for the pools whose real capacity is known."""
    notes: Sequence[str] = ()

    @classmethod
    def without_pods(cls, pools: Sequence[str], risk: Risk, *notes: str) -> "Forecast":
        return cls(dict.fromkeys(pools, (risk,)), notes=notes)


class Impact(NamedTuple):
    memory_lost_percent: float
    extra_nodes: Span
    extra_monthly_cost: Span | None
    risks: Sequence[Risk]
    stranded: Sequence[str]
    measured: tuple[Allocatable, Allocatable] | None
    """What a real node has for pods, before and after."""

    @property
    def is_estimate(self) -> bool:
        return self.measured is None

    @property
    def leaves_pods_pending(self) -> bool:
        return Risk.POD_TOO_LARGE in self.risks or Risk.BEYOND_MAXIMUM in self.risks

    @property
    def gravity(self) -> tuple[int, list[bool], float]:
        return len(self.stranded), [each in self.risks for each in Risk], self.memory_lost_percent

    def describe(self, risk: Risk) -> str:
        names = f": {listing(self.stranded, 10)}" if risk is Risk.POD_TOO_LARGE else ""
        return f"{risk}: {risk.meaning}{names}"

    def to_json(self) -> dict[str, Any]:
        return {
            "memoryLostPercent": self.memory_lost_percent,
            "extraNodes": self.extra_nodes._asdict(),
            "extraMonthlyCost": self.extra_monthly_cost and self.extra_monthly_cost._asdict(),
            "risks": list(self.risks),
            "stranded": list(self.stranded),
            "estimated": self.is_estimate,
        }


NO_IMPACT = Impact(0, Span(), None, (), (), None)


def impact_on(
    pool: str, estimated: tuple[Allocatable, Allocatable], size: Span, hourly_price: float | None, forecast: Forecast
) -> Impact:
    """`estimated` is what a node has for pods before and after, and `size` the pool's range afterwards."""
    before, after = forecast.measured.get(pool, estimated)
    extra = Span(*(_nodes_to_make_up(int(nodes), before.memory, after.memory) for nodes in size))
    cost = None if hourly_price is None else monthly_cost(extra, hourly_price)
    of_its_size = _risks_of(size) if after.memory < before.memory else []
    risks, stranded = [*forecast.risks.get(pool, ()), *of_its_size], forecast.stranded.get(pool, ())
    return Impact(percent_lost(before, after), extra, cost, risks, stranded, forecast.measured.get(pool))


def _nodes_to_make_up(nodes: int, before: int, after: int) -> int:
    """Whole ones, if the pool is full."""
    return -(-max(nodes, 0) * (before - after) // after) if 0 < after < before else 0


def _risks_of(size: Span) -> list[Risk]:
    holds = {Risk.SINGLE_NODE: size.maximum == 1, Risk.FIXED_SIZE: 0 < size.maximum <= size.minimum}
    return [risk for risk, applies in holds.items() if applies]
