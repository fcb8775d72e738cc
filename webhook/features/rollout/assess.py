"""One Shoot: what is under way in it, what is left to do, and what holds that up."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from webhook.admission.ownership.holds import Hold, hold_of
from webhook.admission.ownership.optional import FOR_OPERATORS, SKIPPED_OVERRIDE
from webhook.admission.ownership.requests import REFRESH, WITHDRAW, Pools, Requests
from webhook.admission.ownership.update import computable_keys
from webhook.admission.ownership.warnings import TAKES_THEM_AGAIN
from webhook.features.rollout.request import Progress, Request, progress, still_failing
from webhook.fleet.adoption import (
    PoolStanding,
    Simulation,
    depends_on_webhook,
    due_changes,
    has_unreadable_record,
    simulate,
    standings,
)
from webhook.fleet.lifecycle import PURPOSES, Lifecycle
from webhook.gardener.in_place import pending_pools
from webhook.model.amounts import contrast
from webhook.model.config import Config
from webhook.model.keys import Values
from webhook.model.profile import Profile
from webhook.model.scopes import for_shoot
from webhook.model.shoot import Shoot
from webhook.model.text import listing, quote


@dataclass(frozen=True, slots=True)
class Goal:
    """What the operator asks for."""

    max_shoots: int = 5
    max_nodes: int | None = None
    max_failures: int = 1
    min_change: float = 0.05
    ignore_windows: bool = False
    withdraw: bool = False
    by_operator: bool = False
    """Whether the one who asks is among the configuration's `operators`."""

    @property
    def verb(self) -> str:
        return WITHDRAW if self.withdraw else REFRESH


class Task(NamedTuple):
    pool: str
    nodes: int
    shortfall: int


@dataclass(slots=True)
class Assessment:
    """Small, since a pass keeps one for each Shoot."""

    namespace: str
    name: str
    rank: tuple[bool, int, int]
    hibernated: bool
    excused: bool = False
    """Each pool that is under way is held, so a failure does not count."""
    progress: Progress = Progress.DONE
    is_in_trouble: bool = False
    """Later passes must know, since hibernation would hide it."""
    under_way: list[Task] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)
    """The pools that are left, the largest shortfall first."""
    blocked: dict[str, str] = field(default_factory=dict)
    """The pools that are left and cannot start, and why."""
    reason: str = ""
    """What it is busy with, or else what keeps it from starting."""


class StoredShoot:
    """As a pass sees it."""

    def __init__(self, shoot: Shoot, profile: Profile | None, config: Config, goal: Goal, now: datetime) -> None:
        self.shoot, self.lifecycle = shoot, Lifecycle.of(shoot)
        self._profile, self._config, self._goal, self._now = profile, for_shoot(config, shoot, profile), goal, now
        self._due = due_changes(shoot, profile, self._config, now.date())

    def standings(self) -> list[PoolStanding]:
        return standings(self.shoot, self._profile, self._config, self._due, self._now.date())

    @property
    def identity(self) -> str:
        return f"{self.shoot.namespace}/{self.shoot.metadata.name}/{self.lifecycle.metadata.uid}"

    def assess(self, seen: str | None = None) -> Assessment:
        """`seen` is its progress when an earlier pass found it in trouble."""
        shoot, lifecycle, due, holds = self.shoot, self.lifecycle, self._tasks(), self._holds()
        stopped = self._kept_by_the_floor(due) | {
            each.pool: str(holds[each.pool]) for each in due if each.pool in holds
        }
        tasks = [each for each in due if each.pool not in stopped]
        purpose = lifecycle.spec.purpose
        order = PURPOSES.index(purpose) if purpose in PURPOSES else len(PURPOSES)
        rank = (not lifecycle.hibernated, order, -tasks[0].shortfall if tasks else 0)
        blocked = self._without_their_override() | stopped
        found = Assessment(
            shoot.namespace, shoot.metadata.name, rank, lifecycle.hibernated, tasks=tasks, blocked=blocked
        )
        if shoot.metadata.deletion_timestamp:
            return found
        if request := Request.of(shoot, self._now):
            found.progress, found.reason = progress(request, shoot, lifecycle, self._now)
            found.under_way = [
                Task(each.name, max(each.maximum, 0), 0) for each in shoot.workers if request.pools.covers(each.name)
            ]
        if seen and found.progress is not Progress.FAILED and (reason := still_failing(seen, lifecycle)):
            found.progress, found.reason = Progress.FAILED, reason
        struggles = lifecycle.status.last_operation.state == "Error" or bool(lifecycle.conditions_that_are("False"))
        found.is_in_trouble = found.progress is Progress.FAILED or (found.progress is Progress.ROLLING and struggles)
        concerned = [each.pool for each in found.under_way] or shoot.workers_by_name()
        found.excused = bool(holds) and all(name in holds for name in concerned)
        if found.progress is Progress.DONE and tasks:
            found.reason = self._obstacle()
        return found

    def request(self, pools: list[str]) -> Request:
        return Request.issue(self._goal.verb, Pools(pools), self.lifecycle, self._now)

    def preview(self, pools: list[str]) -> Simulation:
        enabled, requests = (
            computable_keys(self._config, self.shoot),
            Requests(verb=self._goal.verb, pools=Pools(pools)),
        )
        today, by_operator = self._now.date(), self._goal.by_operator
        return simulate(self.shoot, self._profile, self._config, today, requests, enabled, by_operator=by_operator)

    def difference(self, preview: Simulation, request: Request, answer: Shoot) -> str | None:
        """How the API server's answer to the write differs from the preview."""
        if answer.record().rollout != str(request):
            return "the webhook did not take the request; is this version of it registered?"
        stored = self.shoot.workers_by_name()
        for worker in answer.workers:
            change = preview.changes.get(worker.name)
            expected: Values = (
                change.after if change else self.shoot.kubelet_of(stored.get(worker.name, worker))
            ).values
            if (actual := answer.kubelet_of(worker).values) != expected:
                key = next(key for key in {**expected, **actual} if expected.get(key) != actual.get(key))
                given, wanted = contrast(key, actual.get(key), expected.get(key))
                pool = f"pool {quote(worker.name)}"
                return f"the webhook would give {pool} {key} {given}, not {wanted}; use the deployed configuration"
        return None

    def _holds(self) -> dict[str, Hold]:
        shoot, record, today = self.shoot, self.shoot.record(), self._now.date()
        return {each.name: hold for each in shoot.workers if (hold := hold_of(shoot, each, record, today))}

    def _kept_by_the_floor(self, due: list[Task]) -> dict[str, str]:
        waiting = self.preview([each.pool for each in due]).waiting if due and self._goal.withdraw else {}
        return {name: reason for name, reason in waiting.items() if reason == FOR_OPERATORS}

    def _without_their_override(self) -> dict[str, str]:
        if self._goal.withdraw or not (self._profile and self._profile.problems):
            return {}
        return {each.name: SKIPPED_OVERRIDE for each in self.standings() if each.skips_override}

    def _tasks(self) -> list[Task]:
        shoot = self.shoot
        if shoot.metadata.deletion_timestamp:
            return []
        if self._goal.withdraw:
            changes = self._due.changes
            names = shoot.workers_by_name() if has_unreadable_record(shoot) else shoot.record().pools
            workers = [each for each in shoot.workers if each.name in names] if depends_on_webhook(shoot) else []
            shortfalls = {each.name: changes[each.name].memory if each.name in changes else 0 for each in workers}
        else:
            due = [each for each in self._due.changes.values() if each.matters(self._goal.min_change)]
            workers, shortfalls = [each.worker for each in due], {each.worker.name: each.memory for each in due}
        tasks = (Task(each.name, max(each.maximum, 0), shortfalls[each.name]) for each in workers)
        return sorted(tasks, key=lambda task: -task.shortfall)

    def _obstacle(self) -> str:
        lifecycle, mode = self.lifecycle, self._config.reservation.mode
        if not self._goal.withdraw and not computable_keys(self._config, self.shoot):
            return "the gate, the selector or the mode rules out computing for it"
        if self._goal.withdraw and mode.adopts and computable_keys(self._config, self.shoot):
            return f"mode {mode} {TAKES_THEM_AGAIN}"
        if lifecycle.status.last_operation.state == "Failed":
            return "its last operation is Failed"
        if lifecycle.hibernated:
            return ""
        if lifecycle.spec.hibernation.enabled or lifecycle.status.hibernated:
            return "it is on its way into or out of hibernation"
        if not lifecycle.reconciled:
            return "it is not reconciled"
        if unhealthy := lifecycle.unhealthy:
            return f"it is not healthy: {listing(unhealthy)}"
        if pending_pools(self.shoot):
            return "an in-place update is pending"
        if not (self._goal.ignore_windows or lifecycle.confined or lifecycle.in_window(self._now)):
            return f"outside its maintenance window, {lifecycle.window}"
        return ""
