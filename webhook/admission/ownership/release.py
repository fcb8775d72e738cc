"""The mark by which the chart's policy tells a setting that we let go from one that a client dropped in our absence."""

from collections.abc import Sequence

from msgspec.structs import replace

from webhook.admission.ownership.steps import Outcome
from webhook.admission.ownership.update import Update
from webhook.gardener.effects import is_hashed
from webhook.model.kubelet import NO_KUBELET
from webhook.model.record import RELEASED_ANNOTATION


def release_mark(update: Update, pools: Sequence[Outcome]) -> str | None:
    """The stored Shoot's resource version, which no manifest or export can have in advance."""
    old = update.old
    if old is None:
        return None
    if update.record_text is not None and any(map(_loses_what_its_nodes_run, pools)):
        return old.metadata.resource_version or None
    mark = old.metadata.annotations.get(RELEASED_ANNOTATION)
    return mark if mark and all(map(_is_as_stored, pools)) else None  # U1: it stays until a pool changes.


def _is_as_stored(outcome: Outcome) -> bool:
    pool = outcome.pool
    return pool.before == replace(pool.worker, kubernetes=pool.before and pool.before.kubernetes)


def _loses_what_its_nodes_run(outcome: Outcome) -> bool:
    pool = outcome.pool
    if outcome.block is pool.stored or not (pool.stored and pool.before):
        return False
    lost = pool.stored.leaves.keys() - (outcome.block or NO_KUBELET).leaves.keys()
    return pool.before.machine.type == pool.worker.machine.type and any(map(is_hashed, lost))
