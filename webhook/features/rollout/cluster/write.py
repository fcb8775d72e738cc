"""One request to one Shoot. Both the dry run and the write must come back as the preview said."""

import secrets
from typing import Any

from webhook.admission.mutation import WARNING_PREFIX
from webhook.admission.ownership.warnings import TAKES_THEM_AGAIN
from webhook.cluster.api import FIELD_MANAGER, MERGE_PATCH, ApiError, Reply
from webhook.cluster.resources import shoot_path
from webhook.features.rollout.assess import StoredShoot
from webhook.features.rollout.causes import Cause, Wait
from webhook.fleet.adoption import Simulation
from webhook.fleet.rolls import Request
from webhook.gardener.operations import OPERATION, RECONCILE
from webhook.inputs.garden import Garden
from webhook.model.amounts import contrast
from webhook.model.record import ROLLOUT_ANNOTATION
from webhook.model.shoot import Shoot
from webhook.model.text import quote

ATTEMPTS = 3


class ConflictError(Exception):
    """The Shoot has changed since it was read. Nothing was written."""


class NotWrittenError(Exception):
    def __init__(self, wait: Wait) -> None:
        super().__init__(wait.text)
        self.wait = wait


class Write:
    def __init__(
        self,
        garden: Garden,
        stored: StoredShoot,
        verb: str,
        pools: list[str],
        preview: Simulation,
        *,
        at_once: bool = False,
    ) -> None:
        """`at_once` has Gardener act although the Shoot confines its rollouts."""
        self._garden, self._shoot, self._preview = garden, stored.shoot, preview
        self._request = str(Request.issue(verb, pools, stored.lifecycle, stored.now, secrets.token_hex(4)))
        annotations = {ROLLOUT_ANNOTATION: self._request, **({OPERATION: RECONCILE} if at_once else {})}
        self._patch = {
            "metadata": {"resourceVersion": stored.shoot.metadata.resource_version, "annotations": annotations}
        }

    def try_out(self) -> None:
        answer = self._send({"dryRun": "All"})
        if isinstance(answer, ApiError):
            raise _refusal(answer, "its dry run failed")
        if objection := next((each for each in answer.warnings if each.endswith(TAKES_THEM_AGAIN)), None):
            # It runs with another configuration than ours.
            raise NotWrittenError(Wait(Cause.WEBHOOK, f"the webhook's {objection.removeprefix(WARNING_PREFIX)}"))
        if difference := self.difference(Shoot.parse(answer.body), "would give"):
            raise NotWrittenError(difference)

    def send(self) -> Shoot | ApiError:
        """After an error that is returned, it may have gone through."""
        answer = self._send({"fieldManager": FIELD_MANAGER})
        if isinstance(answer, ApiError) and 400 <= answer.status < 500:
            raise _refusal(answer, "its write was refused")
        return answer if isinstance(answer, ApiError) else Shoot.parse(answer.body)

    def difference(self, answer: Shoot, gives: str) -> Wait | None:
        if answer.record().rollout != self._request:
            return Wait(Cause.WEBHOOK, "the webhook did not take the request; is this version of it registered?")
        stored = self._shoot.workers_by_name()
        for worker in answer.workers:
            change = self._preview.changes.get(worker.name)
            expected = (change.after if change else self._shoot.kubelet_of(stored.get(worker.name, worker))).values
            if (actual := answer.kubelet_of(worker).values) != expected:
                key = next(key for key in {**expected, **actual} if expected.get(key) != actual.get(key))
                given, wanted = contrast(key, actual.get(key), expected.get(key))
                text = f"the webhook {gives} pool {quote(worker.name)} {key} {given}, not {wanted}"
                return Wait(Cause.WEBHOOK, f"{text}; use the deployed configuration")
        return None

    def _send(self, query: dict[str, Any]) -> Reply | ApiError:
        path = shoot_path(self._shoot.namespace, self._shoot.metadata.name)
        return self._garden.attempt(self._garden.api.exchange("PATCH", path, self._patch, query, MERGE_PATCH))


def _refusal(error: ApiError, what: str) -> Exception:
    if error.status in (404, 409):
        return ConflictError()
    if error.is_unauthorized:
        return NotWrittenError(Wait(Cause.RIGHTS, f"{what}: {error}"))
    is_down = not error.status or b"failed calling webhook" in error.body
    return NotWrittenError(Wait(Cause.WEBHOOK if is_down else Cause.REFUSED, f"{what}: {error}"))


def describe(preview: Simulation) -> str:
    changes = "; ".join(
        f"{quote(name)}: {str(change) or 'no value changes'}" for name, change in preview.changes.items()
    )
    return changes or "its record is replaced"
