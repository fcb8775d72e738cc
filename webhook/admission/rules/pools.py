"""Names and sizes of pools."""

import re
from collections.abc import Iterator

from webhook.admission.context import HA_ZONES, Context, Pool
from webhook.admission.registry import Finding, Scope, rule
from webhook.admission.rules import advice
from webhook.model.config import Action
from webhook.model.shoot_fields import WORKERS_PATH, Worker
from webhook.model.text import listing, quote

MAX_NAME_LENGTH = 15
DNS_LABEL = re.compile(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?")


@rule("system-pool", Action.DENY, Scope.SHOOT)
def system_components_have_a_node(context: Context) -> Iterator[Finding]:
    """If every pool that allows system components can scale to zero, the cluster can lose them all."""
    pools = context.system_pools
    if context.pools and not any(pool.worker.minimum >= 1 for pool in pools):
        if pools:
            names = listing([quote(pool.worker.name) for pool in pools], 3)
            problem = f"every pool that allows system components can scale to 0 ({names})"
            yield Finding(WORKERS_PATH, f"{problem}; in {pools[0]}, {advice.sizes(pools[0], 1)}")
        else:
            pool = max(context.pools, key=lambda each: each.worker.minimum)
            sizes = advice.sizes(pool, max(pool.worker.minimum, 1), becomes_system=True)
            fix = f"in {pool}, set systemComponents.allow: true{f' and {sizes}' if sizes else ''}"
            yield Finding(WORKERS_PATH, f"no pool allows system components; {fix}")


@rule("pool-size", Action.DENY)
def sizes_are_in_order(pool: Pool, context: Context) -> Iterator[Finding]:
    """The autoscaler needs 0 <= minimum <= maximum."""
    minimum, maximum = pool.worker.minimum, pool.worker.maximum
    if minimum < 0:
        message = f"{pool} has minimum {minimum}; {advice.sizes(pool, 0)}"
        yield Finding(f"{pool.path}.minimum", message, "minimum", -minimum)
    if maximum < minimum:
        message = f"{pool} has maximum {maximum}, below its minimum {minimum}; {advice.sizes(pool, max(minimum, 0))}"
        yield Finding(f"{pool.path}.maximum", message, "maximum", minimum - maximum)


@rule("pool-name", Action.DENY, Scope.SHOOT)
def names_are_unique_short_labels(context: Context) -> Iterator[Finding]:
    """A pool's name identifies it, and becomes part of its machines' names."""
    uses: dict[str, int] = {}
    for pool in context.pools:
        name = pool.worker.name
        uses[name] = uses.get(name, 0) + 1
        if uses[name] > 1:
            message = f"the name {quote(name)} is used twice; rename this pool"
        elif not DNS_LABEL.fullmatch(name):
            message = f'the name {quote(name)} is no DNS label; use a-z, 0-9 and inner "-"'
        elif len(name) > MAX_NAME_LENGTH:
            message = f"the name {quote(name)} has {len(name)} characters; use at most {MAX_NAME_LENGTH}"
        else:
            continue
        yield Finding(f"{pool.path}.name", message, (name, uses[name]))


@rule("pool-maximum-zones", Action.DENY, Scope.SHOOT)
def system_components_reach_each_zone(context: Context) -> Iterator[Finding]:
    """A system component with a volume in some zone needs a pool that can start a node there."""
    short = _short_system_pools(context)
    always_up = sum(pool.worker.minimum >= 1 for pool in context.system_pools) if short else 0
    for pool in short:
        worker, zones = pool.worker, frozenset(pool.worker.zones)
        dispensable = always_up > (worker.minimum >= 1) and worker.name != context.config.policy.system_pool
        fix = advice.either(f"set maximum to {len(zones)}", "systemComponents.allow: false" if dispensable else None)
        yield Finding(
            f"{pool.path}.maximum",
            f"{pool} allows system components, but maximum {worker.maximum} leaves some of its {len(zones)} "
            f"zones without a node; {fix}",
            key=worker.name,
            shortfall=len(zones) - worker.maximum,
            hidden_by=_out_of_order(worker),
        )


@rule("zone-without-nodes", Action.WARN, Scope.SHOOT)
def each_zone_can_get_a_node(context: Context) -> Iterator[Finding]:
    """The maximum is dealt out over the zones, and a pod that is bound to a zone with a share of 0 never runs."""
    pools = [pool for pool in context.pools if pool.worker.maximum > 0 and not _reaches_each_zone(pool.worker)]
    denied = _short_system_pools(context) if pools and context.denies("pool-maximum-zones") else []
    hidden = dict.fromkeys((pool.index for pool in denied), "pool-maximum-zones")
    for pool in pools:
        worker, empty = pool.worker, pool.worker.zones[pool.worker.maximum :]
        yield Finding(
            f"{pool.path}.maximum",
            f"{pool} can never have a node in {listing(empty, 2)}; set maximum to {len(worker.zones)}",
            key=worker.name,
            shortfall=len(empty),
            hidden_by=_out_of_order(worker) or hidden.get(pool.index) or _too_small_for_ha(pool, context),
        )


@rule("nodes-limit", Action.DENY, Scope.SHOOT)
def minimums_fit_the_profile(context: Context) -> Iterator[Finding]:
    """The profile limits how many nodes a Shoot may have."""
    limit = context.catalog.max_nodes if context.catalog else None
    if limit is not None and (total := sum(max(pool.worker.minimum, 0) for pool in context.pools)) > limit:
        message = f"the minimums add up to {total} nodes, but {context.shoot.profile_ref} allows {limit}; lower them"
        yield Finding(WORKERS_PATH, message, shortfall=total - limit)


def _short_system_pools(context: Context) -> list[Pool]:
    """Those that leave a zone without a node, unless another with the same zones does not."""
    pools = context.system_pools
    short = [pool for pool in pools if pool.worker.maximum < len(pool.worker.zones) and not _is_parked(pool.worker)]
    covered = {frozenset(pool.worker.zones) for pool in pools if _reaches_each_zone(pool.worker)} if short else ()
    return [pool for pool in short if frozenset(pool.worker.zones) not in covered]


def _out_of_order(worker: Worker) -> str | None:
    return "pool-size" if worker.maximum < worker.minimum else None


def _too_small_for_ha(pool: Pool, context: Context) -> str | None:
    minimum = pool.worker.minimum
    rule_id = "ha-minimum" if minimum > 0 else "ha-scale-to-zero" if minimum == 0 else "pool-size"
    return rule_id if pool.ha and pool.worker.maximum < HA_ZONES and context.denies(rule_id) else None


def _is_parked(worker: Worker) -> bool:
    return worker.minimum <= 0 and worker.maximum <= 0


def _reaches_each_zone(worker: Worker) -> bool:
    return worker.maximum >= len(set(worker.zones))
