"""The annotation `gardener.cloud/operation`, as far as it replaces nodes."""

from collections.abc import Mapping

from webhook.model.shoot import Shoot

OPERATION = "gardener.cloud/operation"
_ROTATIONS = {"rotate-credentials-start", "rotate-ca-start", "rotate-serviceaccount-key-start"}


def operations(shoot: Shoot) -> set[str]:
    """`GetShootGardenerOperations`."""
    return {each.strip() for each in shoot.metadata.annotations.get(OPERATION, "").split(";")}


def rolled_pools(old: Shoot, shoot: Shoot) -> Mapping[str, str]:
    """The pools that a newly requested operation rolls, and why: `updateShootStatusOperationStart`."""
    if OPERATION not in shoot.metadata.annotations:
        return {}
    everyone = {worker.name for worker in shoot.workers}
    rolled: dict[str, str] = {}
    released: list[str] = []
    for operation in sorted(operations(shoot) - operations(old)):
        verb, _, names = operation.partition("=")
        if operation in _ROTATIONS:
            rolled |= dict.fromkeys(everyone, "a credentials rotation starts")
        elif verb == "rollout-workers":
            rolled |= dict.fromkeys(everyone if names == "*" else names.split(","), "a rollout is requested")
        elif verb == "rotate-rollout-workers":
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
