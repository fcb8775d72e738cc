"""The warnings about a request as a whole, and about each pool whose nodes it replaces on our account."""

from collections.abc import Iterator, Sequence

from webhook.admission.ownership.holds import odd_holds
from webhook.admission.ownership.requests import ALL, REFRESH, WITHDRAW, spelt
from webhook.admission.ownership.steps import Outcome
from webhook.admission.ownership.undo import is_as_it_runs
from webhook.admission.ownership.update import Update
from webhook.gardener.effects import digests, kubelet_changes, way_to_roll
from webhook.model.keys import RESERVED
from webhook.model.record import NO_ENTRY, RECORD_ANNOTATION, ROLLOUT_ANNOTATION
from webhook.model.text import listing, quote, shorten

TAKES_THEM_AGAIN = "would take withdrawn pools again; set reservation.mode to Withdraw first"


def about(update: Update, pools: Sequence[Outcome]) -> Iterator[str]:
    if update.computable and any(each.why and update.sizer.skips_an_override(each.pool.worker) for each in pools):
        update.sizer.warn_of_skipped_overrides()  # Also for a pool that `staticBelow` then leaves alone.
    yield from update.warnings
    if update.is_damaged:
        kept = "absent values are filled from the stored Shoot until a refresh"
        then = kept if update.stays_damaged else "it is replaced"
        yield f"{RECORD_ANNOTATION} is unreadable or of a newer format; {then}"
    yield from odd_holds(update.shoot)
    if update.old:
        yield from _idle_requests(update)
        yield from filter(None, (_replacement(each, update) for each in pools))


def _idle_requests(update: Update) -> Iterator[str]:
    requests = update.requests
    if requests.unreadable:
        forms = "refresh=POOLS, withdraw=POOLS or undo=POOLS"
        yield f"{ROLLOUT_ANNOTATION} ignored: {quote(requests.unreadable)} is not {forms}"
    if requests.rolled_out(WITHDRAW) and update.computable and update.config.reservation.mode.adopts:
        yield f"mode {update.config.reservation.mode} {TAKES_THEM_AGAIN}"
    for worker in update.shoot.workers if requests.refresh else ():
        if worker.name in requests.refresh and update.sizer.static_keys(worker) == RESERVED:
            yield f"pool {quote(worker.name)}: nothing reserved, its machine type is below reservation.staticBelow"
    for verb, named in ((REFRESH, requests.refresh), (requests.verb, requests.pools)):
        if named and verb == REFRESH and not update.computable:
            yield "refresh ignored: the gate, the selector or the mode rules out computing for this Shoot"
        elif named and (unknown := named.difference(map(spelt, update.shoot.workers_by_name()), [ALL])):
            yield f"{verb} names no pool of this Shoot: {listing([quote(name) for name in sorted(unknown)], 3)}"


def _replacement(outcome: Outcome, update: Update) -> str | None:
    """The user may not know what the pool's block holds."""
    pool, running = outcome.pool, update.running.get(outcome.pool.name)
    was = pool.stored or update.level_before
    if (was is outcome.kubelet and not running) or not _concerns_us(outcome, update) or is_as_it_runs(outcome, update):
        return None
    changes = kubelet_changes(was, outcome.kubelet) if pool.before else []
    asked = update.requests.refresh.covers(pool.name) or update.requests.pools.covers(pool.name)
    if pool.before is None or update.effects.rolls(pool.worker, was):
        # The machine changes, so the nodes go anyway. Unless it changes back to the one that they run.
        if running and running.digests.machine == digests(update.shoot, pool.worker, outcome.kubelet).machine:
            changes = changes or ["its kubelet settings are not those that they run"]
        elif not asked:
            return None
    if not changes:
        return None
    reason = shorten(max(changes, key=lambda each: "memory" in each), 120)
    return f"pool {quote(pool.name)}: its nodes will be {way_to_roll(pool.worker)}: {reason}"


def _concerns_us(outcome: Outcome, update: Update) -> bool:
    """Whether the pool has values of ours, or may have had some."""
    return update.record_text is not None or outcome.entry is not NO_ENTRY or bool(update.incoming_record.pools)
