"""Highly available pools."""

from collections.abc import Iterator

from webhook.admission.context import HA_ZONES, Context, Pool
from webhook.admission.registry import Finding, rule
from webhook.model.config import Action
from webhook.model.shoot import HA_ANNOTATION
from webhook.model.text import count, quote

_OPT_OUT = f'annotate the pool with {HA_ANNOTATION}: "false"'


@rule("ha-annotation", Action.DENY)
def ha_annotation_is_true_or_false(pool: Pool, context: Context) -> Iterator[Finding]:
    """Any other value would leave it to us to guess whether the pool is HA."""
    if pool.ha is None:
        value = pool.worker.annotations[HA_ANNOTATION]
        yield Finding(
            f"{pool.path}.annotations[{HA_ANNOTATION}]",
            f'{pool} has the value {quote(value)}; set it to "true" or "false"',
            key=value,
        )


@rule("ha-zones", Action.DENY)
def ha_pools_span_three_zones(pool: Pool, context: Context) -> Iterator[Finding]:
    """An HA pool survives the loss of a zone only if it runs in at least three."""
    if pool.ha and (zones := len(set(pool.worker.zones))) < HA_ZONES:
        if context.region is not None and len(context.region) < HA_ZONES:
            region = quote(context.shoot.spec.region)
            fix = f"region {region} has only {count(len(context.region), 'zone')}, so {_OPT_OUT}"
        else:
            fix = f"list at least {HA_ZONES}, or {_OPT_OUT}"
        message = f"{pool} is HA but has {count(zones, 'zone')}; {fix}"
        yield Finding(f"{pool.path}.zones", message, shortfall=HA_ZONES - zones)


@rule("ha-minimum", Action.DENY, family="ha-size")
def ha_pools_keep_three_nodes(pool: Pool, context: Context) -> Iterator[Finding]:
    """With fewer than three nodes, one of an HA pool's zones has none."""
    if pool.ha and 0 < pool.worker.minimum < HA_ZONES:
        yield _too_small(pool, f"needs {HA_ZONES} nodes, not {pool.worker.minimum}")


@rule("ha-scale-to-zero", Action.DENY, family="ha-size")
def ha_pools_do_not_scale_to_zero(pool: Pool, context: Context) -> Iterator[Finding]:
    """A pool without nodes is not available in any zone."""
    if pool.ha and pool.worker.minimum == 0:
        yield _too_small(pool, "cannot scale to 0")


def ha_reason(pool: Pool) -> str:
    worker = pool.worker
    return "annotated" if HA_ANNOTATION in worker.annotations else count(len(set(worker.zones)), "zone")


def _too_small(pool: Pool, problem: str) -> Finding:
    message = f"{pool} is HA ({ha_reason(pool)}) and {problem}; set minimum to {HA_ZONES}, or {_OPT_OUT}"
    return Finding(f"{pool.path}.minimum", message, shortfall=HA_ZONES - pool.worker.minimum)
