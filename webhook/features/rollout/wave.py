"""All Shoots of one pass: their order, the budgets, and when to stop."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, Protocol

from webhook.features.rollout.assess import Assessment, Task
from webhook.features.rollout.causes import Cause, Wait
from webhook.features.rollout.goal import Goal
from webhook.features.rollout.ledger import MAX_POOLS, SEEDS, STAGES, Flight, Ledger
from webhook.features.rollout.report import Line, State
from webhook.features.rollout.stages import Stages
from webhook.model.text import count

_BEHIND_ITS_OTHERS = Wait(Cause.BUDGET, "it waits for the Shoot's other pools")


class Outcome(NamedTuple):
    flight: Flight | None = None
    """What has started, or would. Without one, `left` has at least one of the pools."""
    state: State = State.WAITING
    text: str = ""
    left: Mapping[str, Wait] = {}


class Starter(Protocol):
    def start(self, shoot: Assessment, tasks: Sequence[Task]) -> Outcome: ...

    def rehearse(self, shoot: Assessment, tasks: Sequence[Task]) -> Outcome:
        """As if its turn had come, and without writing."""


class Wave:
    def __init__(
        self, goal: Goal, assessments: Iterable[Assessment], ledger: Ledger, starter: Starter, now: datetime
    ) -> None:
        self._goal, self._starter = goal, starter
        self._all = sorted(assessments, key=lambda each: each.rank)
        self.failures = [each.flight for each in self._all if each.flight and each.has_failed and not each.is_excused]
        self.slots = {each.uid: flight for each in self._all if (flight := each.slot)}
        self.stages = Stages(self._all, ledger.idle_since, goal.soak, now, self._could_start)
        self._started: set[str] = set()
        self._first_in_line: Assessment | None = None
        self._short_of_budget: set[str] = set()

    @property
    def halted(self) -> bool:
        return len(self.failures) >= self._goal.max_failures

    def run(self) -> Iterator[Line]:
        for each in self._all:
            if each.flight and (each.has_failed or each.is_rolling or each.is_ignored):
                yield self._under_way(each, each.flight)
            elif each.is_chosen and (each.tasks or each.left):
                yield self._try(each)

    def idle_stages(self) -> dict[str, datetime]:
        """After the run, and with since when. One that was kept from starting had no chance."""
        idle = {} if self.halted else self.stages.still_idle()
        return {stage: since for stage, since in idle.items() if stage not in self._short_of_budget}

    def _under_way(self, shoot: Assessment, flight: Flight) -> Line:
        state, text = State.FAILED if shoot.has_failed else State.ROLLING, shoot.progress
        if shoot.has_failed and shoot.is_excused:
            state, text = State.WAITING, f"{text}; excused by its hold"
        if shoot.is_ignored:
            left = dict.fromkeys([*flight.pools, *(each.pool for each in shoot.tasks)], Wait(Cause.STOPPED, text))
            return Line(shoot.namespace, shoot.name, State.WAITING, list(flight.pools), "", left, shoot.risks)
        behind = Wait(Cause.UNHEALTHY, "it waits for the Shoot's repair") if shoot.has_failed else _BEHIND_ITS_OTHERS
        left = {each.pool: behind for each in shoot.tasks} | shoot.left if shoot.is_chosen else {}
        return Line(shoot.namespace, shoot.name, state, list(flight.pools), text, left, shoot.risks)

    def _try(self, shoot: Assessment) -> Line:
        """A pool that turns out to be at risk drops out, and the others are tried without it."""
        left = shoot.left | self._too_large(shoot)
        outcome = Outcome()
        while outcome.flight is None and (tasks := self._portion(shoot, left)):
            if wait := shoot.obstacle or self._obstacle(shoot, tasks):
                left = {each.pool: wait for each in shoot.tasks} | left
            else:
                outcome = self._starter.start(shoot, tasks)
                left |= outcome.left
        if (flight := outcome.flight) is None:
            pools = [each.pool for each in shoot.tasks] or list(left)
            return Line(shoot.namespace, shoot.name, State.WAITING, pools, "", left, shoot.risks)
        self._started.add(shoot.uid)
        if flight.takes_a_slot:
            self.slots[shoot.uid] = flight
        left = {each.pool: _BEHIND_ITS_OTHERS for each in shoot.tasks if each.pool not in flight.pools} | left
        return Line(shoot.namespace, shoot.name, outcome.state, list(flight.pools), outcome.text, left, shoot.risks)

    def _could_start(self, shoot: Assessment, is_patient: bool) -> bool:
        """Without patience, only if it could right now."""
        if shoot.uid in self._started:
            return True
        if shoot.obstacle and not (is_patient and shoot.obstacle.cause.passes):
            return is_patient and shoot.obstacle.cause.leaves_it_open
        left = self._too_large(shoot)
        while tasks := self._portion(shoot, left):
            outcome = self._starter.rehearse(shoot, tasks)
            may_yet = any(each.cause.passes or each.cause.leaves_it_open for each in outcome.left.values())
            if outcome.flight or (is_patient and may_yet):
                return True
            left |= outcome.left
        return False

    def _too_large(self, shoot: Assessment) -> dict[str, Wait]:
        limit = self._goal.max_nodes
        wait = Wait(Cause.TOO_MANY_NODES, "beyond --max-nodes by itself")
        return {each.pool: wait for each in shoot.tasks if limit is not None and each.nodes > limit}

    def _portion(self, shoot: Assessment, left: Mapping[str, Wait]) -> list[Task]:
        """The pools to start together. Too large a Shoot goes pool by pool."""
        tasks, limit = [each for each in shoot.tasks if each.pool not in left][:MAX_POOLS], self._goal.max_nodes
        return tasks if limit is None or sum(each.nodes for each in tasks) <= limit else tasks[:1]

    def _obstacle(self, shoot: Assessment, tasks: Sequence[Task]) -> Wait | None:
        if self.halted:
            return Wait(Cause.HALTED, f"the rollout is halted by {count(len(self.failures), 'failure')}")
        if wait := self.stages.wait_for(shoot.stage):
            return wait
        if any(each.takes_a_slot for each in tasks):
            if text := self._beyond_budget(shoot, tasks):
                self._short_of_budget.add(shoot.stage)
            return Wait(Cause.BUDGET, text) if text else None
        # A flight without a slot is not watched, so it must not take the place of one that is.
        return _BEHIND_ITS_OTHERS if shoot.flight and shoot.flight.is_unproven(self._goal.soak) else None

    def _beyond_budget(self, shoot: Assessment, tasks: Sequence[Task]) -> str | None:
        """Its own slot is that of a write which did not arrive. Of the two, only one can."""
        goal, first = self._goal, self._first_in_line
        others = [flight for uid, flight in self.slots.items() if uid != shoot.uid]
        if shoot.stage == SEEDS and (seed := next((each for each in others if each.stage == SEEDS), None)):
            return f"it may be a Seed, as {seed.title} may, and those go one at a time"
        if len(others) >= goal.max_shoots:
            return f"{count(len(others), 'Shoot')} in flight, of --max-shoots {goal.max_shoots}"
        nodes, flying = sum(each.nodes for each in tasks), nodes_of(others)
        if goal.max_nodes is not None and flying + nodes > goal.max_nodes:
            self._first_in_line = first or shoot
            return f"its {nodes} nodes and the {flying} in flight are beyond --max-nodes {goal.max_nodes}"
        if first and STAGES.index(first.stage) < STAGES.index(shoot.stage):
            return f"{first.title} has an earlier purpose, and waits for the budget"
        return None


def nodes_of(flights: Iterable[Flight]) -> int:
    return sum(sum(each.pools.values()) for each in flights)
