"""How far Gardener has got with a Shoot that was started. It goes by the ledger and the Shoot's `status` alone."""

from collections.abc import Collection
from contextlib import suppress
from datetime import datetime, timedelta
from hashlib import sha256
from typing import NamedTuple

from msgspec.structs import replace

from webhook.admission.ownership.requests import REFRESH, WITHDRAW
from webhook.features.rollout.ledger import MAX_POOLS, Flight, Phase
from webhook.fleet.lifecycle import Lifecycle
from webhook.fleet.rolls import ASLEEP, Request, mark_of
from webhook.gardener.in_place import pending_pools
from webhook.gardener.operations import IGNORE, RECONCILE, is_ignored, operations
from webhook.model.record import ROLLOUT_ANNOTATION
from webhook.model.shoot import Shoot
from webhook.model.text import listing, quote

KEPT_FOR = timedelta(weeks=1)
"""A Shoot that is done, asleep or ignored is then forgotten. One that is still rolling is overdue."""
_A_WRITE_TAKES = timedelta(minutes=2)
_A_RECONCILE = timedelta(hours=1)
_CLOCKS_DIFFER = timedelta(hours=1)


class Progress(NamedTuple):
    flight: Flight | None
    """None once there is nothing more to watch."""
    text: str = ""


def progress(flight: Flight, shoot: Shoot, lifecycle: Lifecycle, now: datetime, soak: timedelta) -> Progress:
    if shoot.metadata.deletion_timestamp:
        return Progress(None)
    if flight.phase is Phase.INTENDED:
        if not _has_arrived(flight, shoot):
            is_untouched = shoot.metadata.resource_version == flight.resource_version
            may_land = is_untouched and now - flight.started < _A_WRITE_TAKES
            return Progress(flight if may_land else None, "its write may yet go through")
        flight = confirmed(flight, shoot)
    if flight.phase is Phase.DONE:
        return Progress(_soaking(flight, lifecycle, now, soak))
    if flight.phase is Phase.IGNORED:
        flight = replace(flight, phase=Phase.ROLLING)
    found = (_failed if flight.phase is Phase.FAILED else _rolling)(flight, shoot, lifecycle, now)
    if found.flight and found.flight.phase in (Phase.ROLLING, Phase.TROUBLED) and now - flight.started >= KEPT_FOR:
        return Progress(_overdue(found.flight, now), f"{found.text}, after more than a week")
    if found.flight and found.flight.phase is Phase.DONE and found.flight.takes_a_slot:
        return found._replace(flight=_soaking(found.flight, lifecycle, now, soak))
    return found


def values_of(shoot: Shoot, pools: Collection[str]) -> str:
    values = [(each.name, shoot.kubelet_of(each).spelling) for each in shoot.workers if each.name in pools]
    return sha256(repr(sorted(values, key=lambda each: each[0])).encode()).hexdigest()[:8]


def _has_arrived(flight: Flight, shoot: Shoot) -> bool:
    """Its owner can move the generation too, but not these values without replacing the nodes as well."""
    return shoot.metadata.generation > flight.generation and values_of(shoot, flight.pools) != flight.values


def confirmed(flight: Flight, written: Shoot) -> Flight:
    """A write that changes only the record moves no generation, and leaves Gardener nothing to do."""
    if written.metadata.generation <= flight.generation:
        flight = replace(flight, generation=flight.generation - 1, takes_a_slot=False, mark="")
    if RECONCILE not in operations(written):  # Gardener has taken that up, and moved the generation for it.
        flight = replace(flight, mark="")
    return replace(flight, phase=Phase.ROLLING, resource_version="", values="")


def _rolling(flight: Flight, shoot: Shoot, lifecycle: Lifecycle, now: datetime) -> Progress:
    """The first match wins. `fleet/rolls.py` says why a reconcile that has succeeded ends a roll."""
    operation, failed = lifecycle.status.last_operation, replace(flight, phase=Phase.FAILED)
    is_recent = now - flight.started < KEPT_FOR
    if operation.state == "Failed":
        return Progress(failed, "its last operation is Failed")
    if lifecycle.status.hibernated and flight.phase is Phase.TROUBLED:
        return Progress(failed, "it had errors, and has not been awake and healthy since")
    if lifecycle.hibernated:
        # One that fell asleep during its roll shows how that went when it wakes up.
        if not flight.takes_a_slot and lifecycle.reconciled:
            return _done(flight, lifecycle, now)
        return Progress(flight if is_recent else None)
    has_begun = lifecycle.status.observed_generation > flight.generation and flight.mark != mark_of(lifecycle)
    if not has_begun and is_ignored(shoot):
        ignored = replace(flight, phase=Phase.IGNORED) if is_recent else None
        return Progress(ignored, f"it has {IGNORE}, and takes no slot until Gardener begins")
    if not has_begun:
        return Progress(flight, "Gardener has not begun")
    if operation.state != "Succeeded":
        struggles = operation.state == "Error" or bool(lifecycle.conditions_that_are("False"))
        phase = Phase.TROUBLED if struggles else flight.phase
        return Progress(replace(flight, phase=phase), f"Gardener has not finished ({operation.state})")
    if _is_pending(flight, shoot):
        return Progress(flight, "its in-place update is pending")
    if unhealthy := lifecycle.conditions_that_are("False", "Unknown"):
        return Progress(failed, f"unhealthy after its reconcile: {listing(unhealthy)}")
    if progressing := lifecycle.unhealthy:
        return Progress(flight, f"not healthy yet: {listing(progressing)}")
    manual = [quote(each) for each in flight.pools if each in pending_pools(shoot)]
    text = f"the nodes of pool {listing(manual)} wait for you to label them" if manual else ""
    return _done(flight, lifecycle, now)._replace(text=text)


def _overdue(flight: Flight, now: datetime) -> Flight:
    """After a long pause, a pass may only have met a routine reconcile."""
    since = flight.overdue_since or now
    return replace(flight, overdue_since=since, phase=Phase.FAILED if now - since >= _A_RECONCILE else flight.phase)


def _is_pending(flight: Flight, shoot: Shoot) -> bool:
    return not flight.pools.keys().isdisjoint(shoot.status.in_place_updates.pending_worker_updates.auto_in_place_update)


def _failed(flight: Flight, shoot: Shoot, lifecycle: Lifecycle, now: datetime) -> Progress:
    """Neither time nor hibernation mends it."""
    if lifecycle.status.last_operation.state == "Failed":
        return Progress(flight, "its last operation is Failed")
    if lifecycle.sleeps:
        return Progress(flight, "it failed, and has not been awake and healthy since")
    if not lifecycle.reconciled or _is_pending(flight, shoot):
        return Progress(flight, "it failed, and is not reconciled yet")
    if unhealthy := lifecycle.unhealthy:
        return Progress(flight, f"it failed, and is not healthy yet: {listing(unhealthy)}")
    return _done(flight, lifecycle, now)


def _done(flight: Flight, lifecycle: Lifecycle, now: datetime) -> Progress:
    return Progress(replace(flight, phase=Phase.DONE, mark="", healthy_since=_healthy_since(flight, lifecycle, now)))


def _soaking(flight: Flight, lifecycle: Lifecycle, now: datetime, soak: timedelta) -> Flight | None:
    """Trouble is no failure any more. Until the Shoot has been seen to last for `soak`, it starts that time anew.

    The first match wins.
    """
    since = flight.healthy_since
    if not flight.takes_a_slot:
        return None
    if flight.soaked >= soak.total_seconds():
        return flight if now - (since or flight.started) < soak + KEPT_FOR else None
    if lifecycle.sleeps and since:
        return replace(flight, soaked=int((now - since).total_seconds()))
    if lifecycle.sleeps:
        return flight if now - flight.started < soak + KEPT_FOR else None
    if lifecycle.status.last_operation.state == "Failed" or lifecycle.conditions_that_are("False", "Unknown"):
        return replace(flight, healthy_since=None, soaked=0)
    if lifecycle.unhealthy:
        return flight  # Each reconcile makes the conditions `Progressing` for a moment.
    since = since or _healthy_since(flight, lifecycle, now)
    return replace(flight, healthy_since=since, soaked=int((now - since).total_seconds()))


def _healthy_since(flight: Flight, lifecycle: Lifecycle, now: datetime) -> datetime:
    """By its status, since the pass that sees it may come much later."""
    status = lifecycle.status
    texts = [status.last_operation.last_update_time, *(each.last_transition_time for each in status.conditions)]
    with suppress(ValueError, TypeError):
        return min(max(flight.started, *map(datetime.fromisoformat, filter(None, texts))), now)
    return now


def taken_over(shoot: Shoot, lifecycle: Lifecycle, stage: str, now: datetime) -> Flight | None:
    """What an earlier release started. It wrote that into the Shoot alone.

    A PUT drops the annotation, and a still older release the record's copy. Either will do.
    """
    values = (shoot.record().rollout, shoot.metadata.annotations.get(ROLLOUT_ANNOTATION, ""))
    requests = (each for each in map(Request.parse, values) if each and each.time < now + _CLOCKS_DIFFER)
    request = max(requests, key=lambda each: each.time, default=None)
    if request is None or request.verb not in (REFRESH, WITHDRAW) or now - request.time > KEPT_FOR:
        return None
    is_awake = request.mark != ASLEEP
    workers = [each for each in shoot.workers if request.pools.covers(each.name)][:MAX_POOLS]
    return Flight(
        shoot.namespace,
        shoot.metadata.name,
        request.verb,
        {each.name: max(each.maximum, 0) * is_awake for each in workers},
        stage,
        request.time,
        lifecycle.metadata.generation - 1,
        Phase.ROLLING,
        takes_a_slot=is_awake,
        mark=request.mark if lifecycle.confined else "",
    )
