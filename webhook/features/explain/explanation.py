"""Why each pool has the numbers that it has."""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

from webhook.admission.context import HA_ZONES, Context, HaSource, Pool
from webhook.admission.ownership.holds import Hold
from webhook.admission.ownership.manifest import Manifest
from webhook.admission.ownership.stamp import Writer, writers
from webhook.admission.sizing.allocatable import Allocatable, allocatable
from webhook.admission.sizing.wanted import Sizer, Wanted, holds_floor
from webhook.admission.submission import Submission
from webhook.fleet.adoption import (
    WITHOUT_MANAGERS,
    Adoption,
    due_changes,
    hides_its_writers,
    skipped_overrides,
    standings,
)
from webhook.fleet.capacity import Span, weighted_nodes
from webhook.fleet.impact.loss import Forecast, Impact
from webhook.fleet.impact.refresh import impact_of
from webhook.gardener.defaults import DEFAULT_MAX_PODS, STAMP, max_pods
from webhook.gardener.pools import deal
from webhook.model.amounts import amount
from webhook.model.config import Config
from webhook.model.keys import CPU, MANAGED, MAX_PODS, MEMORY
from webhook.model.quantity import Quantity
from webhook.model.record import Owned, Source
from webhook.model.scopes import applied_scopes, for_shoot
from webhook.model.shoot_fields import HA_ANNOTATION
from webhook.model.text import count, quote

_FALLBACKS = {CPU: STAMP[CPU], MEMORY: STAMP[MEMORY], MAX_PODS: Quantity.parse(DEFAULT_MAX_PODS)}
_WRITTEN_BY = {
    Writer.GARDENER: "Gardener's static default",
    Writer.ANY_CLIENT: "Gardener's static default, sent by a client",
    Writer.USER: "spec.kubernetes.kubelet",
}


class Value(NamedTuple):
    value: Quantity
    source: str
    why: str


@dataclass(frozen=True, slots=True)
class PoolExplanation:
    pool: Pool
    ha_reason: str
    zones: list[tuple[str, Span]]
    values: dict[str, Value]
    allocatable: Allocatable | None
    """None if the machine type is unknown."""
    weighted_nodes: Span
    adoption: Adoption
    refresh: str
    """What a refresh would change."""
    impact: Impact | None
    hold: Hold | None


class Explanation(NamedTuple):
    scopes: list[str]
    pools: list[PoolExplanation]
    notes: list[str]


def explain(mutated: Submission, config: Config, today: date) -> Explanation:
    config = for_shoot(config, mutated.shoot, mutated.profile)
    context, shoot = Context(mutated, config), mutated.shoot
    sizer = Sizer(config, shoot, mutated.profile, holds_floor(config, shoot, today), [])
    due = due_changes(shoot, mutated.profile, config, today)
    found = standings(shoot, mutated.profile, config, due, today)
    pools = [
        PoolExplanation(
            pool,
            _ha_reason(pool, config),
            _zones(pool),
            _values(pool, context, sizer.everything(pool.worker, max_pods(pool.kubelet))),
            allocatable(pool.machine, pool.kubelet) if pool.machine else None,
            weighted_nodes(pool.worker, config.metering),
            standing.adoption,
            str(due.changes.get(standing.name, "")),
            impact_of(standing.change, standing.machine, None, Forecast()),
            standing.hold,
        )
        for pool, standing in zip(context.pools, found, strict=True)
    ]
    notes = [WITHOUT_MANAGERS] if hides_its_writers(shoot) else []
    return Explanation(applied_scopes(config), pools, notes + skipped_overrides(mutated.profile, found))


def _ha_reason(pool: Pool, config: Config) -> str:
    if pool.ha_source is HaSource.ANNOTATION:
        return f"annotated {HA_ANNOTATION}: {quote(pool.worker.annotations[HA_ANNOTATION])}"
    if pool.ha_source is HaSource.POLICY:
        return "policy.systemPool names it"
    if not config.pools.infer_ha:
        return "not annotated, and pools.inferHA is off"
    if pool.ha_unless_parked and not pool.ha:
        return "it is parked, with a maximum of 0"
    zones = count(len(set(pool.worker.zones)), "zone")
    return f"it has {zones}" if pool.ha else f"it has {zones}, fewer than {HA_ZONES}"


def _zones(pool: Pool) -> list[tuple[str, Span]]:
    worker = pool.worker
    if not worker.zones:
        return []
    minimums, maximums = (deal(size, len(worker.zones)) for size in (worker.minimum, worker.maximum))
    return list(zip(worker.zones, map(Span, minimums, maximums), strict=True))


def _values(pool: Pool, context: Context, wanted: dict[str, Wanted]) -> dict[str, Value]:
    values, stamp = {}, writers(context.shoot.kubelet, Manifest(context.shoot))
    for key in MANAGED:
        value, owned = pool.kubelet.values.get(key), context.owned(pool, key)
        if value is None:
            if key in _FALLBACKS:
                values[key] = Value(_FALLBACKS[key], "default", "Gardener's default for an unset key")
        elif pool.worker.kubelet is None or (owned and not owned.computed):
            values[key] = Value(value, "shoot", _WRITTEN_BY[stamp.get(key, Writer.USER)])
        elif owned is None:
            values[key] = Value(value, "pool", "set in the pool")
        else:
            values[key] = Value(value, owned.source.value, _why(key, owned, wanted.get(key)))
    return values


def _why(key: str, owned: Owned, wanted: Wanted | None) -> str:
    if wanted is None:
        return "written earlier"
    if (wanted.value, wanted.source) != (owned.value, owned.source):
        return f"written earlier; today's {wanted.source} gives {amount(key, wanted.value)}"
    return f"the profile's entry {quote(wanted.why)}" if owned.source is Source.OVERRIDE else wanted.why
