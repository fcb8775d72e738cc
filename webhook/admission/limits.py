"""Shoots too large to decide on. Both webhooks refuse them, since a mutator that skipped one would drop its values."""

import msgspec

from webhook.admission.submission import Submission
from webhook.model.errors import Problem
from webhook.model.shoot import WORKERS_PATH

MAX_POOLS = 1000
MAX_OBJECT_BYTES = 3 * 2**20


def exceeded_limit(submission: Submission) -> Problem | None:
    shoot, old = submission.shoot, submission.old
    pools = len(shoot.workers)
    if old and pools <= len(old.workers) and shoot.kubelet == old.kubelet:
        return None
    if pools > max(MAX_POOLS, len(old.workers) if old else 0):
        return Problem(WORKERS_PATH, f"{pools} worker pools are more than {MAX_POOLS}; split the Shoot")
    if pools * len(msgspec.json.encode(shoot.kubelet.settings)) > MAX_OBJECT_BYTES:
        message = f"a copy of these settings in each of {pools} pools would exceed 3 MiB; remove some"
        return Problem("spec.kubernetes.kubelet", message)
    return None
