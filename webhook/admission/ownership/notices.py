"""The warnings about a request as a whole, and about each pool whose nodes it replaces on our account."""

from collections.abc import Iterator, Sequence

from webhook.admission.ownership.history import Origin
from webhook.admission.ownership.requests import ALL
from webhook.admission.ownership.settle import Settled
from webhook.admission.ownership.update import Update
from webhook.gardener.effects import kubelet_changes, way_to_roll
from webhook.model.record import NO_ENTRY, RECORD_ANNOTATION, ROLLOUT_ANNOTATION
from webhook.model.text import listing, quote, shorten


def about(update: Update, pools: Sequence[Settled]) -> Iterator[str]:
    history, requests = update.history, update.history.requests
    if history.is_guessed:
        kept = history.origin is Origin.UNREADABLE
        then = "absent values are filled from the stored Shoot until a refresh" if kept else "it is replaced"
        yield f"{RECORD_ANNOTATION} is unreadable or of a newer format; {then}"
    if update.old is None:
        return
    if requests.unreadable:
        yield f"{ROLLOUT_ANNOTATION} ignored: {quote(requests.unreadable)} is not refresh=POOLS or withdraw=POOLS"
    if requests.refresh and not update.enabled:
        yield "refresh ignored: the gate, the selector or the mode rules out computing for this Shoot"
    for verb, named in (("refresh", update.enabled and requests.refresh), ("withdraw", requests.withdraw)):
        if named and (unknown := named.difference((each.pool.name for each in pools), [ALL])):
            yield f"{verb} names no pool of this Shoot: {listing([quote(name) for name in sorted(unknown)], 3)}"
    for settled in pools:
        if warning := _replacement(settled, update):
            yield warning


def _replacement(settled: Settled, update: Update) -> str | None:
    """Unless the nodes go anyway and nobody asked: the user may not know what the pool's block holds."""
    pool = settled.pool
    if pool.before is None or (settled.outcome.entry is None and pool.recorded is NO_ENTRY):
        return None
    was = pool.stored or update.history.shoot_level
    requests = update.history.requests
    asked = requests.refresh.covers(pool.name) or requests.withdraw.covers(pool.name)
    if was is settled.kubelet or (not asked and update.effects.rolls(pool.worker, was)):
        return None
    if not (changes := kubelet_changes(was, settled.kubelet)):
        return None
    reason = shorten(max(changes, key=lambda each: "memory" in each), 120)
    return f"pool {quote(pool.name)}: its nodes will be {way_to_roll(pool.worker)}: {reason}"
