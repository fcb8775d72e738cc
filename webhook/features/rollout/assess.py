"""One Shoot: the pools that are left, and what holds them up."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from webhook.admission.ownership.holds import hold_of
from webhook.admission.ownership.optional import FOR_OPERATORS, SKIPPED_OVERRIDE
from webhook.admission.ownership.requests import Pools, Requests, spelt
from webhook.admission.ownership.update import computable_keys
from webhook.features.rollout.causes import Cause, Wait
from webhook.features.rollout.goal import Goal
from webhook.features.rollout.ledger import AGAIN, SEEDS, STAGES, Flight, Phase, Round
from webhook.features.rollout.obstacles import not_computed, obstacle, ruled_out
from webhook.fleet.adoption import (
    Adoption,
    Change,
    PoolStanding,
    Simulation,
    depends_on_webhook,
    due_changes,
    has_unreadable_record,
    needs_replace_gardener_default,
    simulate,
    standings,
)
from webhook.fleet.impact.loss import NO_IMPACT, Forecast, Impact, Risk
from webhook.fleet.impact.refresh import impact_of
from webhook.fleet.lifecycle import PURPOSES, Lifecycle
from webhook.gardener.in_place import MANUAL
from webhook.model.config import Config
from webhook.model.profile import MachineType, Profile
from webhook.model.record import NO_RECORD
from webhook.model.scopes import for_shoot
from webhook.model.shoot import Shoot
from webhook.model.shoot_fields import Worker

_NAMESPACE_OF_SEEDS = "garden"
_FOR_ITS_OWNER = Wait(Cause.OWNER, "its in-place update waits for its owner")


class Task(NamedTuple):
    pool: str
    nodes: int
    shortfall: int
    takes_a_slot: bool
    """Not if it has no nodes, or if they wait for their owner."""


class Surroundings(NamedTuple):
    profile: Profile | None
    of_profile: Wait | None
    of_seed: Wait | None
    """What each holds against it."""
    round: Round


@dataclass(slots=True)
class Assessment:
    """Small, since a pass keeps one for each Shoot."""

    uid: str
    namespace: str
    name: str
    stage: str
    hibernated: bool
    purpose: str = PURPOSES[-1]
    outstanding: int = 0
    tasks: list[Task] = field(default_factory=list)
    """The pools that could start, the largest shortfall first."""
    left: dict[str, Wait] = field(default_factory=dict)
    """Those that cannot."""
    obstacle: Wait | None = None
    risks: dict[str, Sequence[Risk]] = field(default_factory=dict)
    flight: Flight | None = None
    progress: str = ""
    is_excused: bool = False
    """Each pool of its flight is held."""
    is_chosen: bool = True
    """Otherwise it only counts for the budgets and the stages."""

    @property
    def title(self) -> str:
        return f"{self.namespace}/{self.name}"

    @property
    def rank(self) -> tuple[bool, int, int, int, str]:
        """Hibernated Shoots go first, since they have no nodes."""
        shortfall = self.tasks[0].shortfall if self.tasks else 0
        return not self.hibernated, STAGES.index(self.stage), PURPOSES.index(self.purpose), -shortfall, self.title

    @property
    def has_failed(self) -> bool:
        return self.flight is not None and self.flight.phase is Phase.FAILED

    @property
    def is_rolling(self) -> bool:
        return self.flight is not None and self.flight.phase in (Phase.ROLLING, Phase.TROUBLED) and not self.hibernated

    @property
    def is_ignored(self) -> bool:
        return self.flight is not None and self.flight.phase is Phase.IGNORED

    @property
    def slot(self) -> Flight | None:
        """Its flight, while that counts against the budgets."""
        flight = self.flight
        if flight is None or flight.phase in (Phase.DONE, Phase.IGNORED) or self.hibernated:
            return None
        return flight if flight.takes_a_slot and not (self.has_failed and self.is_excused) else None


class StoredShoot:
    """As a pass sees it."""

    def __init__(self, shoot: Shoot, around: Surroundings, config: Config, goal: Goal, now: datetime) -> None:
        self.shoot, self.lifecycle, self.profile, self.now = shoot, Lifecycle.of(shoot), around.profile, now
        self.config, self._around, self._goal = for_shoot(config, shoot, around.profile), around, goal
        self._due = due_changes(shoot, self.profile, self.config, now.date())
        self.pools = standings(shoot, self.profile, self.config, self._due, now.date())

    @property
    def uid(self) -> str:
        return self.lifecycle.metadata.uid

    @property
    def basis(self) -> str:
        return self._around.round.basis

    @property
    def purpose(self) -> str:
        purpose = self.lifecycle.spec.purpose
        return purpose if purpose in PURPOSES else PURPOSES[-1]

    def stage(self, flight: Flight | None = None, outstanding: int = 0) -> str:
        """The first match wins."""
        began, created = self._around.round.began, self.lifecycle.metadata.creation_timestamp
        if self.shoot.namespace == _NAMESPACE_OF_SEEDS:
            return SEEDS
        if not self._goal.withdraw and created > f"{began:%Y-%m-%dT%H:%M:%SZ}":
            return AGAIN  # A new Shoot gets its values at once, unless someone sees to it that it does not.
        if flight is None or flight.phase is Phase.INTENDED or flight.basis != self.basis:
            return self.purpose
        if flight.stage == AGAIN or outstanding > flight.rest:
            return AGAIN  # There is more to do than we left, and nothing of the operator's has changed.
        return self.purpose

    def assess(self, flight: Flight | None) -> Assessment:
        shoot, lifecycle = self.shoot, self.lifecycle
        pools = self._with_our_values() if self._goal.withdraw else self._outstanding()
        name, stage = shoot.metadata.name, self.stage(flight, len(pools))
        found = Assessment(self.uid, shoot.namespace, name, stage, lifecycle.hibernated, self.purpose, len(pools))
        found.flight, found.is_excused = flight, flight is not None and all(map(self._is_held, flight.pools))
        if shoot.metadata.deletion_timestamp:
            return found
        changes = self._withdrawal(pools) if self._goal.withdraw else self._due
        manual = shoot.status.in_place_updates.pending_worker_updates.manual_in_place_update
        found.left = {
            each.name: _FOR_ITS_OWNER
            for each in self.pools
            if each.name in manual and each.adoption is Adoption.ADOPTED
        }
        asleep = (
            Forecast.without_pods([each.name for each in pools], Risk.HIBERNATED)
            if lifecycle.hibernated
            else Forecast()
        )
        workers = shoot.workers_by_name()
        by_configuration = ruled_out(shoot, self.config, self._goal, self.now) if pools else None
        for pool in pools:
            impact = impact_on_pool(changes.changes.get(pool.name), pool.machine, asleep)
            found.risks[pool.name] = impact.risks
            own = _FOR_ITS_OWNER if pool.name in manual else self._wait_of(pool, changes)
            if wait := own or by_configuration or risk_wait(impact, self._goal):
                found.left[pool.name] = wait
            else:
                found.tasks.append(self._task(pool, workers[pool.name]))
        found.tasks.sort(key=lambda task: -task.shortfall)
        if found.tasks:
            found.obstacle = obstacle(shoot, lifecycle, self._around.of_seed, self._goal, self.now)
        return found

    def preview(self, verb: str, pools: Sequence[str]) -> Simulation:
        enabled, requests = (
            computable_keys(self.config, self.shoot),
            Requests(verb=verb, pools=Pools(map(spelt, pools))),
        )
        today, by_operator = self.now.date(), self._goal.by_operator
        return simulate(self.shoot, self.profile, self.config, today, requests, enabled, by_operator=by_operator)

    def _outstanding(self) -> list[PoolStanding]:
        """Without its profile, nothing says that an adopted pool is not stale."""
        is_blind = self._around.of_profile is not None
        return [
            each
            for each in self.pools
            if each.is_outstanding(self._goal.min_change) or (is_blind and each.adoption is Adoption.ADOPTED)
        ]

    def _with_our_values(self) -> list[PoolStanding]:
        shoot = self.shoot
        names = shoot.workers_by_name() if has_unreadable_record(shoot) else shoot.record().pools
        return [each for each in self.pools if each.name in names] if depends_on_webhook(shoot) else []

    def _withdrawal(self, pools: Sequence[PoolStanding]) -> Simulation:
        return self.preview(self._goal.verb, [each.name for each in pools]) if pools else Simulation({})

    def _wait_of(self, pool: PoolStanding, changes: Simulation) -> Wait | None:
        """The first match wins."""
        if pool.hold:
            return Wait(Cause.HOLD, str(pool.hold))
        if self._around.of_profile:
            return self._around.of_profile
        if self._goal.withdraw:
            return Wait(Cause.FLOOR, FOR_OPERATORS) if changes.waiting.get(pool.name) == FOR_OPERATORS else None
        if pool.skips_override:
            return Wait(Cause.PROFILE, SKIPPED_OVERRIDE)
        return None if pool.change else not_computed(self.shoot, self.config) or self._why_no_change(pool)

    def _why_no_change(self, pool: PoolStanding) -> Wait:
        if pool.machine is None:
            return Wait(Cause.PROFILE, f"its machine type is unknown to {self.shoot.profile_ref}")
        if needs_replace_gardener_default(self.shoot, self.config):
            return Wait(Cause.STAMP, "a client has sent Gardener's 1Gi, so it needs replaceGardenerDefault")
        return Wait(Cause.UNCHANGEABLE, self._due.waiting.get(pool.name, "a refresh would leave it as it is"))

    def _task(self, pool: PoolStanding, worker: Worker) -> Task:
        drains = not self.lifecycle.hibernated and worker.update_strategy != MANUAL
        return Task(pool.name, max(pool.maximum, 0) * drains, pool.change.memory if pool.change else 0, drains)

    def _is_held(self, pool: str) -> bool:
        """By an annotation. Anyone can forge an undo, which holds too."""
        worker = self.shoot.workers_by_name().get(pool, Worker(pool))
        return hold_of(self.shoot, worker, NO_RECORD, self.now.date()) is not None


def impact_on_pool(change: Change | None, machine: MachineType | None, forecast: Forecast) -> Impact:
    return impact_of(change, machine, None, forecast) or NO_IMPACT


def risk_wait(impact: Impact, goal: Goal, notes: Sequence[str] = ()) -> Wait | None:
    if (risk := goal.stopped_by(impact)) is None:
        return None
    return Wait(Cause[risk.name], f"{risk}: {notes[0]}" if risk is Risk.UNKNOWN and notes else impact.describe(risk))
