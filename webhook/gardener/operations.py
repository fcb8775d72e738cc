"""The annotations that ask Gardener for an operation, as far as they replace nodes or start a reconcile."""

from collections.abc import Mapping

from webhook.model.shoot import Shoot

OPERATION, MAINTENANCE_OPERATION = "gardener.cloud/operation", "maintenance.gardener.cloud/operation"
"""The first acts at once, and the second in the next maintenance window. Gardener then removes them."""
IGNORE, SKIP_READINESS = "shoot.gardener.cloud/ignore", "shoot.gardener.cloud/skip-readiness"
EMERGENCY_STOP = "shoot.gardener.cloud/emergency-stop-reconciliations"
"""On a Seed (`HasShootReconciliationsDisabledAnnotation`)."""
RECONCILE = "reconcile"
MAINTAIN, ROLLOUT, ROTATE_ROLLOUT = "maintain", "rollout-workers", "rotate-rollout-workers"
_ROTATIONS = {"rotate-credentials-start", "rotate-ca-start", "rotate-serviceaccount-key-start"}


def operations(shoot: Shoot, annotation: str = OPERATION) -> set[str]:
    """`GetShootGardenerOperations`."""
    return {each.strip() for each in shoot.metadata.annotations.get(annotation, "").split(";")} - {""}


def is_ignored(shoot: Shoot) -> bool:
    """`ShouldIgnoreShoot`. Outside the namespace `garden` that hangs on gardenlet's configuration."""
    return shoot.metadata.annotations.get(IGNORE) in ("1", "t", "T", "true", "True", "TRUE")


def reconciles_at_once(shoot: Shoot) -> bool:
    """`mustIncreaseGeneration`, also for a Shoot that confines its rollouts. A maintenance ends in `reconcile`."""
    return any(each.startswith((RECONCILE, "rotate-", ROLLOUT, MAINTAIN)) for each in operations(shoot))


def waits_for_window(shoot: Shoot) -> bool:
    """Whether a change of its pools leaves `generation` as it is."""
    return shoot.spec.maintenance.confine_spec_update_rollout and not reconciles_at_once(shoot)


def rolled_pools(old: Shoot, shoot: Shoot, annotation: str = OPERATION) -> Mapping[str, str]:
    """The pools that a newly requested operation rolls, and why."""
    if annotation not in shoot.metadata.annotations:
        return {}
    return rolled_by(operations(shoot, annotation) - operations(old, annotation), old, shoot)


def rolled_by(requested: set[str], old: Shoot, shoot: Shoot) -> Mapping[str, str]:
    """`updateShootStatusOperationStart`."""
    everyone = {worker.name for worker in shoot.workers}
    rolled: dict[str, str] = {}
    released: list[str] = []
    for operation in sorted(requested):
        verb, _, names = operation.partition("=")
        if operation in _ROTATIONS:
            rolled |= dict.fromkeys(everyone, "a credentials rotation starts")
        elif verb == ROLLOUT:
            rolled |= dict.fromkeys(everyone if names == "*" else names.split(","), "a rollout is requested")
        elif verb == ROTATE_ROLLOUT:
            released += names.split(",")
    return rolled | dict.fromkeys(_still_waiting(old, released), "a credentials rotation reaches it")


def _still_waiting(shoot: Shoot, names: list[str]) -> set[str]:
    """With no pool waiting, `validateShootOperationContext` refuses the update, and our answer does not matter."""
    rotation = shoot.status.credentials.rotation
    waiting = {
        pool.name
        for each in (rotation.certificate_authorities, rotation.service_account_key)
        for pool in each.pending_workers_rollouts
    }
    return waiting.intersection(names) if waiting else set(names)
