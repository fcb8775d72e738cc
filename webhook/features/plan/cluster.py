"""A manifest against the Shoot that a cluster has. Nothing here writes."""

import re
from dataclasses import replace

import msgspec

from webhook.admission.mutation import WARNING_PREFIX, Mutation
from webhook.admission.submission import Submission
from webhook.admission.validation import Ruling
from webhook.cluster.api import MERGE_PATCH, ApiError, Reply
from webhook.cluster.resources import shoot_path
from webhook.fleet.offline.landscape import WITHOUT_A_MANIFEST, Landscape
from webhook.fleet.preview import Preview
from webhook.gardener import apply
from webhook.inputs.sources import Sources
from webhook.model.config import Action
from webhook.model.errors import InputError
from webhook.model.shoot import Shoot

SERVER = "gardener-server"
"""The id of what the API server says, unless one of our rules said it."""
_APPLY_PATCH = "application/apply-patch+yaml"
_FINDING = re.compile(
    r"(?:(?P<field>(?:spec|metadata)\S*): )?(?P<message>.*?)(?: \[(?P<rule>[a-z]+(?:-[a-z]+)+)\])?", re.DOTALL
)
_NO_PROFILE = "could not find referenced cloud profile"
"""Gardener answers that with 500."""


class _Cause(msgspec.Struct):
    field: str = ""
    message: str = ""


class _Details(msgspec.Struct):
    causes: list[_Cause] = []


class _Status(msgspec.Struct):
    message: str = ""
    details: _Details | None = None


class DryRun:
    def __init__(self, sources: Sources, landscape: Landscape) -> None:
        self._sources, self._landscape, self._garden = sources, landscape, sources.garden

    def on_the_client(self, submission: Submission) -> Preview:
        return self._landscape.apply(self._with_stored(submission.shoot))

    def on_the_server(self, submission: Submission) -> Preview:
        submission = self._with_stored(submission.shoot)
        if submission.shoot.problems or submission.limit:
            return self._landscape.apply(submission)
        answer = self._send(submission.shoot, submission.old)
        if isinstance(answer, ApiError):  # There is no object then. The model says what the change would have done.
            return replace(self._landscape.apply(submission), rulings=_denials(answer), unjudged=())
        warnings = [each.removeprefix(WARNING_PREFIX) for each in answer.warnings]
        findings = [_ruling(each, Action.WARN) for each in warnings]
        unmanaged = submission.old and not apply.manager_of(submission.old.document())
        return Preview(
            self._sources.submission(Shoot.parse(answer.body), submission.old),
            Mutation(warnings=[text for text, each in zip(warnings, findings, strict=True) if each.rule == SERVER]),
            [each for each in findings if each.rule != SERVER],
            notes=[WITHOUT_A_MANIFEST] if unmanaged else [],
        )

    def _with_stored(self, shoot: Shoot) -> Submission:
        shoot.namespace = shoot.namespace or self._garden.api.namespace
        return self._sources.submission(shoot, self._garden.shoot(shoot.namespace, shoot.metadata.name))

    def _send(self, shoot: Shoot, old: Shoot | None) -> Reply | ApiError:
        """As the client that manages it would."""
        path, manifest = shoot_path(shoot.namespace, shoot.metadata.name), apply.as_sent(shoot.document())
        exchange, dry = self._garden.api.exchange, {"dryRun": "All", "fieldValidation": "Strict"}
        if old is None:
            return self._garden.attempt(exchange("POST", path.rpartition("/")[0], apply.applied({}, {}, manifest), dry))
        stored = old.document()
        manager = apply.manager_of(stored)
        if manager and manager.server_side:
            query = dry | {"fieldManager": manager.name, "force": "true"}
            return self._garden.attempt(exchange("PATCH", path, manifest, query, _APPLY_PATCH))
        merged = apply.applied(stored, manager.manifest if manager else apply.pool_names(stored), manifest)
        return self._garden.attempt(exchange("PATCH", path, apply.merge_patch(stored, merged), dry, MERGE_PATCH))


def _denials(error: ApiError) -> list[Ruling]:
    """Gardener's plugins refuse with 403, as RBAC does."""
    try:
        status = msgspec.json.decode(error.body, type=_Status)
    except msgspec.DecodeError:
        raise InputError(str(error)) from None
    if error.is_unauthorized:
        raise InputError(f"{error}; a dry run needs the right to write, and --dry-run client does not")
    if error.status not in (400, 403, 422) and _NO_PROFILE not in status.message:
        raise InputError(str(error))
    causes = (status.details and status.details.causes) or [_Cause(message=status.message)]
    return [_ruling(each.message, Action.DENY, each.field) for each in causes]


def _ruling(text: str, action: Action, field: str = "") -> Ruling:
    match = _FINDING.fullmatch(text)
    parts = match.groupdict() if match else {}
    return Ruling(
        parts.get("rule") or SERVER, action, field or parts.get("field") or "spec", parts.get("message", text)
    )
