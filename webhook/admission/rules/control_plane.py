"""The control plane's failure tolerance."""

from collections.abc import Iterator

from webhook.admission.context import Context
from webhook.admission.registry import Finding, Scope, rule
from webhook.model.config import Action
from webhook.model.text import quote

_FIELD = "spec.controlPlane.highAvailability.failureTolerance.type"


@rule("control-plane-ha", Action.DENY, Scope.SHOOT)
def failure_tolerance_is_known_and_stays(context: Context) -> Iterator[Finding]:
    """A scheduled control plane can gain high availability, but not change or lose it."""
    tolerance, old = context.shoot.failure_tolerance, context.old
    before = old.failure_tolerance if old and old.spec.seed_name else None
    if before in ("node", "zone") and tolerance != before:
        change = "be removed" if tolerance is None else f"change to {quote(tolerance)}"
        yield Finding(_FIELD, f"cannot {change} once the Shoot has a Seed; keep {quote(before)}", key=("changed",))
    elif tolerance not in (None, "node", "zone"):
        yield Finding(_FIELD, f'{quote(tolerance or "")} is no failure tolerance; use "node" or "zone"', key=tolerance)


@rule("control-plane-ha-workers", Action.WARN, Scope.SHOOT)
def zone_tolerance_reaches_the_workers(context: Context) -> Iterator[Finding]:
    """A control plane that survives a zone is of little use if DNS and the VPN do not."""
    if context.shoot.failure_tolerance == "zone":
        pools = context.system_pools
        if pools and all(pool.ha is False for pool in pools):
            yield Finding(_FIELD, 'is "zone", but no system pool is HA; give one 3 zones')
