"""The notice of a migration, for the owner of a pool that is not adopted yet."""

from collections.abc import Sequence

from webhook.admission.ownership.holds import hold_of
from webhook.admission.ownership.plan import Plan
from webhook.admission.ownership.requests import Pools, Requests, new_refresh, spelt
from webhook.admission.ownership.steps import Outcome
from webhook.admission.ownership.update import Update
from webhook.admission.sizing.allocatable import allocatable, percent_lost
from webhook.gardener.effects import way_to_roll
from webhook.model.record import HOLD_ANNOTATION, REFRESH_ANNOTATION, has_reservation
from webhook.model.text import quote

_MAX_NAMED = 3


class Notice(str):
    """A warning that must not be cut, since it ends in a link."""

    __slots__ = ()


def notice(update: Update, pools: Sequence[Outcome]) -> Notice | None:
    """One for the whole Shoot. Whoever holds a pool has chosen already."""
    migration = update.config.migration
    if not (migration.not_before or migration.contact) or update.old is None or not update.computable:
        return None
    if not (losses := _losses(update, [each for each in pools if _awaits_adoption(each, update)])):
        return None
    first, worst = next(iter(losses)), max(losses.values())
    worker = update.shoot.workers_by_name()[first]
    when = f"from {migration.not_before}, " if migration.not_before else ""
    which = quote(first) + (f" and {len(losses) - 1} more" if len(losses) > 1 else "")
    loss = f"lose {'up to' if len(losses) > 1 else 'about'} {worst:.0f}% of their" if worst >= 1 else "lose next to no"
    request = new_refresh(list(losses) if len(losses) <= _MAX_NAMED else ["POOLS"], update.shoot)
    return Notice(
        f"{when}the nodes of pool {which} get {way_to_roll(worker)}, and pods {loss} memory; "
        f"annotate {REFRESH_ANNOTATION}={request} to go now, or {HOLD_ANNOTATION}=true"
        + (f"; see {migration.contact}" if migration.contact else "")
    )


def _awaits_adoption(outcome: Outcome, update: Update) -> bool:
    pool = outcome.pool
    if pool.before is None or has_reservation(outcome.entry.owned):
        return False
    return not hold_of(update.shoot, pool.worker, update.record, update.today)


def _losses(update: Update, pools: Sequence[Outcome]) -> dict[str, float]:
    """In percent, for those that a refresh would change."""
    if not pools:
        return {}
    now = {each.pool.name: each.kubelet for each in pools}
    refreshed = Plan(
        Update(update.submission, update.config, update.computable, update.today, Requests(Pools(map(spelt, now))))
    )
    return {
        name: percent_lost(allocatable(machine, now[name]), allocatable(machine, each.kubelet))
        for each in refreshed.pools
        if (name := each.pool.name) in now
        and has_reservation(each.entry.owned)
        and (machine := update.sizer.machine(each.pool.worker))
    }
