"""Operations that name pools."""

from collections.abc import Iterator

from webhook.gardener.checks.change import Change, Refusal
from webhook.gardener.in_place import updates_in_place
from webhook.gardener.operations import MAINTENANCE_OPERATION, OPERATION, ROLLOUT, ROTATE_ROLLOUT, operations
from webhook.model.spelling import did_you_mean
from webhook.model.text import listing, quote


def named_pools(change: Change) -> Iterator[Refusal]:
    """`validateShootOperationContext` and `validateOperationRolloutWorkers`."""
    workers = change.shoot.workers_by_name()
    for annotation in (OPERATION, MAINTENANCE_OPERATION):
        field = f"metadata.annotations[{annotation}]"
        for verb, _, names in (each.partition("=") for each in sorted(operations(change.shoot, annotation))):
            if verb not in (ROLLOUT, ROTATE_ROLLOUT):
                continue
            for name in sorted(workers) if (verb, names) == (ROLLOUT, "*") else names.split(","):
                if name not in workers:
                    advice = did_you_mean(name, workers) or f"; name one of {listing(sorted(workers))}"
                    yield Refusal("gardener-operation", field, f"the Shoot has no pool {quote(name)}{advice}")
                elif verb == ROLLOUT and updates_in_place(workers[name]):
                    message = f"pool {quote(name)} is updated in place, and takes no {ROLLOUT}; name only the others"
                    yield Refusal("gardener-in-place", field, message)
