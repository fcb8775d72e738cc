"""Starting some pools of one Shoot: read it again, preview, look at its pods, try it out, note the intent, write."""

import time
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from webhook.cluster.api import ApiError
from webhook.features.rollout.allowance import USED_UP, Allowance
from webhook.features.rollout.assess import Assessment, StoredShoot, Task, impact_on_pool, risk_wait
from webhook.features.rollout.causes import Cause, Wait
from webhook.features.rollout.cluster.books import Books
from webhook.features.rollout.cluster.run import Run
from webhook.features.rollout.cluster.write import ATTEMPTS, ConflictError, NotWrittenError, Write, describe
from webhook.features.rollout.ledger import MAX_POOLS, Flight, Phase
from webhook.features.rollout.progress import confirmed, values_of
from webhook.features.rollout.report import State
from webhook.features.rollout.wave import Outcome
from webhook.fleet.adoption import Simulation
from webhook.fleet.impact.loss import Forecast
from webhook.fleet.impact.refresh import roll_of
from webhook.fleet.impact.subpools import Roll
from webhook.fleet.rolls import mark_of
from webhook.inputs.live import Live
from webhook.model.shoot import Shoot
from webhook.model.text import quote


class Starter:
    """For one pass."""

    def __init__(self, run: Run, books: Books, live: Live, allowances: Mapping[str, Allowance]) -> None:
        self._run, self._books, self._live, self._allowances = run, books, live, allowances
        self._last_look: tuple[str, Roll, Forecast] | None = None

    def start(self, shoot: Assessment, tasks: Sequence[Task]) -> Outcome:
        return self._within_allowance(shoot, tasks, for_real=True)

    def rehearse(self, shoot: Assessment, tasks: Sequence[Task]) -> Outcome:
        return self._within_allowance(shoot, tasks, for_real=False)

    def _within_allowance(self, shoot: Assessment, tasks: Sequence[Task], *, for_real: bool) -> Outcome:
        allowance, attempt = self._allowances[shoot.namespace], (shoot.uid, *tasks)
        if attempt in allowance.refusals:
            return allowance.refusals[attempt]
        if allowance.is_used_up:
            return _all_left(tasks, USED_UP)
        began, outcome = time.monotonic(), self._despite_conflicts(shoot, tasks, for_real)
        if outcome.flight is None:
            allowance.charge(attempt, outcome, time.monotonic() - began)
        return outcome

    def _despite_conflicts(self, shoot: Assessment, tasks: Sequence[Task], for_real: bool) -> Outcome:
        for _ in range(ATTEMPTS):
            self._run.go_on()
            try:
                return self._attempt(shoot, tasks, for_real)
            except NotWrittenError as error:
                return _all_left(tasks, error.wait)
            except ConflictError:
                continue
        return _all_left(tasks, Wait(Cause.REFUSED, "it keeps changing"))

    def _attempt(self, shoot: Assessment, tasks: Sequence[Task], for_real: bool) -> Outcome:
        run, pools = self._run, [each.pool for each in tasks]
        stored = self._as_it_is_now(shoot, tasks, for_real)
        preview = stored.preview(run.goal.verb, pools)
        if unasked := preview.changes.keys() - set(pools):
            raise NotWrittenError(Wait(Cause.UNCHANGEABLE, f"the webhook would change pool {quote(min(unasked))} too"))
        if left := _skipped(pools, preview) or self._at_risk(shoot, stored, preview):
            return Outcome(left=left)
        flight = _intent(shoot, stored, tasks, run.goal.verb)
        if run.applies:
            # Gardener reconciles a confined Shoot once a window. If that is past, it would hold its slot for a day.
            at_once = stored.lifecycle.confined and not stored.lifecycle.hibernated
            write = Write(run.sources.garden, stored, run.goal.verb, pools, preview, at_once=at_once)
            write.try_out()
            if for_real:
                return self._write(write, stored, flight, describe(preview))
        return Outcome(flight, State.READY, describe(preview))

    def _as_it_is_now(self, listed: Assessment, tasks: Sequence[Task], for_real: bool) -> StoredShoot:
        stored = self._run.read_again(listed.namespace, listed.name)
        if stored is None or stored.uid != listed.uid:
            raise NotWrittenError(Wait(Cause.BUSY, "it is gone"))
        now, is_chosen = stored.assess(listed.flight), self._run.choice.includes(stored.shoot, stored.lifecycle)
        if now.obstacle and (for_real or not now.obstacle.cause.passes):
            raise NotWrittenError(now.obstacle)
        if (now.stage, is_chosen) != (listed.stage, listed.is_chosen) or not set(tasks) <= set(now.tasks):
            raise NotWrittenError(Wait(Cause.BUSY, "it changed during the pass"))
        return stored

    def _at_risk(self, shoot: Assessment, stored: StoredShoot, preview: Simulation) -> dict[str, Wait]:
        """After a conflict, the last look still holds."""
        changes = {name: each for name, each in preview.changes.items() if each.before.values != each.after.values}
        if not changes:
            return {}
        roll = roll_of(changes.values(), stored.shoot, stored.profile)
        if self._last_look is None or self._last_look[:2] != (shoot.uid, roll):
            self._last_look = shoot.uid, roll, self._live.ask(stored.shoot, stored.lifecycle, roll)()
        forecast, machines = self._last_look[2], {each.name: each.machine for each in stored.pools}
        impacts = {name: impact_on_pool(each, machines[name], forecast) for name, each in changes.items()}
        shoot.risks |= {name: each.risks for name, each in impacts.items()}
        waits = {name: risk_wait(each, self._run.goal, forecast.notes) for name, each in impacts.items()}
        return {name: wait for name, wait in waits.items() if wait}

    def _write(self, write: Write, stored: StoredShoot, flight: Flight, text: str) -> Outcome:
        """The intent is on the Lease first, so that neither a kill nor a dead API server loses it."""
        books, uid = self._books, stored.uid
        if not books.ledger.has_room_for(flight):
            raise NotWrittenError(Wait(Cause.BUDGET, "the Lease has no room for another Shoot in flight"))
        earlier = books.ledger.flights.get(uid)
        self._run.interruption.check()
        books.enter(uid, flight)
        books.save(renew=True)
        try:
            answer = write.send()
        except (ConflictError, NotWrittenError):
            books.restore(uid, earlier)
            raise
        if isinstance(answer, ApiError):
            wait = Wait(Cause.WEBHOOK, f"its write may have gone through: {answer}")
            return Outcome(flight, State.ROLLING, left=dict.fromkeys(flight.pools, wait))
        if difference := write.difference(answer, "gave"):
            return self._surprised(stored, answer, flight, earlier, difference)
        books.enter(uid, confirmed(flight, answer), text, stored.config.migration.contact)
        return Outcome(flight, State.STARTED, text)

    def _surprised(
        self, stored: StoredShoot, answer: Shoot, flight: Flight, earlier: Flight | None, wait: Wait
    ) -> Outcome:
        """The webhook has changed since the dry run. Whatever it did to the pools is in flight."""
        before = {each.name: stored.shoot.kubelet_of(each).values for each in stored.shoot.workers}
        changed = [each for each in answer.workers if answer.kubelet_of(each).values != before.get(each.name)]
        if not changed:
            self._books.restore(stored.uid, earlier)
            raise NotWrittenError(wait)
        flight = replace(
            flight, pools={each.name: flight.pools.get(each.name, each.maximum) for each in changed[:MAX_POOLS]}
        )
        self._books.enter(stored.uid, confirmed(flight, answer), contact=stored.config.migration.contact)
        return Outcome(flight, State.ROLLING, left=dict.fromkeys(flight.pools, wait))


def _all_left(tasks: Sequence[Task], wait: Wait) -> Outcome:
    return Outcome(left={each.pool: wait for each in tasks})


def _skipped(pools: Sequence[str], preview: Simulation) -> dict[str, Wait]:
    """By the webhook. If nothing changes and it says nothing, the request only replaces the record."""
    if not (preview.changes or preview.warnings):
        return {}
    otherwise = next(iter(preview.warnings), "the webhook would leave it as it is")
    unchanged = (each for each in pools if each not in preview.changes)
    return {each: Wait(Cause.UNCHANGEABLE, preview.waiting.get(each, otherwise)) for each in unchanged}


def _intent(shoot: Assessment, stored: StoredShoot, tasks: Sequence[Task], verb: str) -> Flight:
    lifecycle = stored.lifecycle
    return Flight(
        shoot.namespace,
        shoot.name,
        verb,
        {each.pool: each.nodes for each in tasks},
        shoot.stage,
        stored.now,
        lifecycle.metadata.generation,
        Phase.INTENDED,
        any(each.takes_a_slot for each in tasks),
        stored.basis,
        shoot.outstanding - len(tasks),
        lifecycle.metadata.resource_version,
        values_of(stored.shoot, [each.pool for each in tasks]),
        mark_of(lifecycle) if lifecycle.confined else "",
    )
