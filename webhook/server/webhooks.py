"""The two webhooks: from a request to the decision's inputs, and from its result to an answer."""

from contextlib import suppress
from datetime import UTC, date, datetime

import msgspec

from webhook.admission.limits import exceeded_limit
from webhook.admission.mutation import mutate
from webhook.admission.submission import Submission
from webhook.admission.validation import FIELD_INVALID, OBJECT_LIMIT, Ruling, Validator
from webhook.model.config import Config
from webhook.model.errors import InputError, Problem
from webhook.model.profile import Profile, read_profile
from webhook.model.review import Request
from webhook.model.shoot import CLOUD_PROFILE, GROUP, NAMESPACED_CLOUD_PROFILE, SHOOT, Shoot
from webhook.server.answer import Answer
from webhook.server.profiles import ProfileSource


class Webhooks:
    def __init__(self, config: Config, source: ProfileSource) -> None:
        self._config, self._source = config, source
        self._validator = Validator(config)

    async def mutate(self, request: Request) -> Answer:
        if _written_kind(request) != SHOOT:
            return Answer()
        gates = self._config.feature_gates
        submission = await self._submission(request, gates.kube_reserved_defaults or gates.max_pods_defaults)
        if limit := exceeded_limit(submission):
            return Answer([Ruling.refusing(limit, OBJECT_LIMIT)])
        mutation = mutate(submission, self._config)
        return Answer((), mutation.patch, mutation.warnings, mutation.injections)

    async def validate(self, request: Request) -> Answer:
        kind = _written_kind(request) if self._config.feature_gates.worker_pool_validation else None
        if kind == SHOOT:
            return Answer(self._validator.judge_shoot(await self._submission(request, True), _today()))
        if kind in (CLOUD_PROFILE, NAMESPACED_CLOUD_PROFILE):
            return self._validate_profile(request)
        return Answer()

    async def _submission(self, request: Request, needs_profile: bool) -> Submission:
        shoot = Shoot(request.object, request.namespace or "")
        old = Shoot(request.old_object, shoot.namespace) if request.operation == "UPDATE" else None
        profiles, ref = self._source.profiles, shoot.profile_ref
        old_ref = old.profile_ref if old else None
        submission = Submission(shoot, profiles.get(ref), old, profiles.get(old_ref) if old_ref else None)
        if needs_profile and submission.outruns_profile():
            submission.profile = await self._source.reread(ref)
            if old_ref == ref:
                submission.old_profile = submission.profile
        return submission

    def _validate_profile(self, request: Request) -> Answer:
        old: Profile | None = None
        with suppress(InputError):
            old = self._profile(request, request.old_object) if request.operation == "UPDATE" else None
        try:
            profile = self._profile(request, request.object)
        except InputError as error:
            if request.operation == "UPDATE" and old is None:
                return Answer()  # It was unreadable before, and must stay open to repairs.
            return Answer([Ruling.refusing(Problem(error.field, error.message), FIELD_INVALID)])
        return Answer(self._validator.judge_profile(profile, old, _today()))

    def _profile(self, request: Request, raw: msgspec.Raw) -> Profile:
        try:
            profile = read_profile({**msgspec.json.decode(raw), "kind": request.kind.kind})
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise InputError(str(error)) from None
        return profile.merged_with(self._source.profiles.get(profile.parent) if profile.parent else None)


def _written_kind(request: Request) -> str | None:
    return request.kind.kind if request.writes_object and request.kind.group == GROUP else None


def _today() -> date:
    return datetime.now(UTC).date()
