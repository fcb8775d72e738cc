"""What keeps a whole Shoot from starting."""

from collections.abc import Iterator
from datetime import datetime

from webhook.admission.ownership.update import computable_keys
from webhook.admission.ownership.warnings import TAKES_THEM_AGAIN
from webhook.features.rollout.causes import Cause, Wait
from webhook.features.rollout.goal import Goal
from webhook.fleet.lifecycle import Lifecycle
from webhook.gardener.operations import IGNORE, RECONCILE, SKIP_READINESS, is_ignored, operations
from webhook.model.config import Config
from webhook.model.shoot import Shoot
from webhook.model.text import listing

_PRECONDITIONS = "MaintenancePreconditionsSatisfied"


def obstacle(shoot: Shoot, lifecycle: Lifecycle, seed: Wait | None, goal: Goal, now: datetime) -> Wait | None:
    """The first, and so one that lasts before one that passes."""
    found = (
        *([seed] if seed else ()),
        *_of_gardener(shoot, lifecycle),
        *(() if lifecycle.hibernated else _of_an_awake_shoot(shoot, lifecycle, goal, now)),
    )
    return next(iter(found), None)


def not_computed(shoot: Shoot, config: Config) -> Wait | None:
    if not config.feature_gates.keys:
        return Wait(Cause.GATE, "the gate is off")
    if not config.selector.matches(shoot.metadata.labels):
        return Wait(Cause.SELECTOR, "the configuration's selector does not match it")
    if not config.reservation.mode.computes:
        return Wait(Cause.MODE, f"mode {config.reservation.mode} computes nothing")
    return None


def ruled_out(shoot: Shoot, config: Config, goal: Goal, now: datetime) -> Wait | None:
    """By the configuration."""
    if not goal.withdraw and (wait := not_computed(shoot, config)):
        return wait
    if goal.withdraw and config.reservation.mode.adopts and computable_keys(config, shoot):
        return Wait(Cause.MODE, f"mode {config.reservation.mode} {TAKES_THEM_AGAIN}")
    if config.migration.is_ahead_of(now.date()):
        return Wait(Cause.NOT_BEFORE, f"migration.notBefore is {config.migration.not_before}")
    return None


def _of_gardener(shoot: Shoot, lifecycle: Lifecycle) -> Iterator[Wait]:
    if is_ignored(shoot):
        yield Wait(Cause.STOPPED, f"it has {IGNORE}")
    if lifecycle.status.last_operation.state == "Failed":
        yield Wait(Cause.UNHEALTHY, "its last operation is Failed")
    if any((each.type, each.status) == (_PRECONDITIONS, "False") for each in lifecycle.status.constraints):
        yield Wait(Cause.UNHEALTHY, f"{_PRECONDITIONS} is false, so new nodes may not join")


def _of_an_awake_shoot(shoot: Shoot, lifecycle: Lifecycle, goal: Goal, now: datetime) -> Iterator[Wait]:
    state = lifecycle.status.last_operation.state
    if SKIP_READINESS in shoot.metadata.annotations:
        yield Wait(Cause.STOPPED, f"it has {SKIP_READINESS}, so its reconcile would not wait for the nodes")
    if lifecycle.sleeps:
        yield Wait(Cause.HIBERNATED, "it is on its way into or out of hibernation")
    if state not in ("Succeeded", "Processing", "Pending"):
        yield Wait(Cause.UNHEALTHY, "it is not reconciled")
    if unhealthy := lifecycle.conditions_that_are("False", "Unknown"):
        yield Wait(Cause.UNHEALTHY, f"it is not healthy: {listing(unhealthy)}")
    if lifecycle.confined and operations(shoot) - {RECONCILE}:
        yield Wait(Cause.STOPPED, "it has an operation that Gardener has not taken up")
    if not lifecycle.reconciled:
        yield Wait(Cause.BUSY, "it is not reconciled yet")
    if lifecycle.unhealthy:
        yield Wait(Cause.BUSY, f"it is not healthy yet: {listing(lifecycle.unhealthy)}")
    if shoot.status.in_place_updates.pending_worker_updates.auto_in_place_update:
        yield Wait(Cause.BUSY, "an in-place update is pending")
    if (lifecycle.confined or not goal.ignore_windows) and not lifecycle.in_window(now):
        yield Wait(Cause.WINDOW, f"outside its maintenance window, {lifecycle.window}")
