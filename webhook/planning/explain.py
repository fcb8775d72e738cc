"""Why each pool has the numbers that it has."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from webhook.admission.context import HA_ZONES, Context, Pool
from webhook.admission.reservation.defaults import Default, defaults_for, disk_of
from webhook.admission.reservation.pods import UnknownInstanceTypeError
from webhook.admission.rules.placement import deal
from webhook.admission.submission import Submission
from webhook.model.config import Config
from webhook.model.kubelet import CPU, DEFAULT_MAX_PODS, MANAGED_KEYS, MAX_PODS, MEMORY, STATIC_TRIPLE
from webhook.model.quantity import Quantity
from webhook.model.record import Source
from webhook.model.shoot import HA_ANNOTATION
from webhook.model.text import count, quote
from webhook.planning.capacity import Allocatable, Span, allocatable, weighted_nodes

_FALLBACKS = {CPU: STATIC_TRIPLE[CPU], MEMORY: STATIC_TRIPLE[MEMORY], MAX_PODS: Quantity.parse(DEFAULT_MAX_PODS)}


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


def explain(mutated: Submission, config: Config) -> list[PoolExplanation]:
    context = Context(mutated, config)
    return [
        PoolExplanation(
            pool,
            _ha_reason(pool, config),
            _zones(pool),
            _values(pool, context),
            allocatable(pool.machine.cpu_milli, pool.machine.memory, pool.kubelet) if pool.machine else None,
            weighted_nodes(pool.worker, config.metering),
        )
        for pool in context.pools
    ]


def _ha_reason(pool: Pool, config: Config) -> str:
    if (annotation := pool.worker.annotations.get(HA_ANNOTATION)) is not None:
        return f"annotated {HA_ANNOTATION}: {quote(annotation)}"
    if not config.pools.infer_ha:
        return "not annotated, and pools.inferHA is off"
    zones = count(len(set(pool.worker.zones)), "zone")
    return f"it has {zones}" if pool.ha else f"it has {zones}, fewer than {HA_ZONES}"


def _zones(pool: Pool) -> list[tuple[str, Span]]:
    worker = pool.worker
    if not worker.zones:
        return []
    minimums, maximums = (deal(size, len(worker.zones)) for size in (worker.minimum, worker.maximum))
    return list(zip(worker.zones, map(Span, minimums, maximums), strict=True))


def _values(pool: Pool, context: Context) -> dict[str, Value]:
    entry, today = context.record.pools.get(pool.worker.name), _today(pool, context)
    values = {}
    for key in MANAGED_KEYS:
        value = pool.kubelet.values.get(key)
        owned = entry.owned.get(key) if entry else None
        source = owned.source if owned and owned.value == value else None
        if value is None:
            if key in _FALLBACKS:
                values[key] = Value(_FALLBACKS[key], "default", "Gardener's default for an unset key")
        elif pool.worker.kubelet is None or source is Source.SHOOT:
            static = key != MAX_PODS and context.shoot.kubelet.is_static
            values[key] = Value(value, "shoot", "Gardener's static default" if static else "spec.kubernetes.kubelet")
        elif source is None:
            values[key] = Value(value, "pool", "set in the pool")
        else:
            values[key] = Value(value, source.value, _why(value, source, today.get(key)))
    return values


def _today(pool: Pool, context: Context) -> dict[str, Default]:
    defaults = defaults_for(context.config, context.profile, pool.worker.machine.type)
    if defaults is None:
        return {}
    today = defaults.reserved(pool.kubelet.max_pods, disk_of(pool.worker))
    with suppress(UnknownInstanceTypeError):
        if pods := defaults.max_pods(context.shoot):
            today[MAX_PODS] = pods
    return today


def _why(value: Quantity, source: Source, today: Default | None) -> str:
    if today is None:
        return "written earlier"
    if (today.value, today.source) != (value, source):
        return f"written earlier; today's {today.source} gives {today.value}"
    return f"the profile's entry {quote(today.why)}" if source is Source.OVERRIDE else today.why
