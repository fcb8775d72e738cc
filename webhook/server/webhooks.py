"""The two webhooks: from a request to the decision's inputs, and from its result to an answer."""

from contextlib import suppress
from datetime import UTC, date, datetime

from webhook.admission.mutation import mutate
from webhook.admission.submission import Submission
from webhook.admission.validation import FIELD_INVALID, OBJECT_LIMIT, Ruling, Validator, limit_rulings
from webhook.model.bulk import Json, allow_deep_nesting
from webhook.model.config import Action, Config
from webhook.model.errors import InputError, Problem
from webhook.model.profile import Profile
from webhook.model.profile_reader import identify, parse_profile, tenants_bytes
from webhook.model.review import Review
from webhook.model.shoot import CLOUD_PROFILE, NAMESPACED_CLOUD_PROFILE, SHOOT
from webhook.server.answer import Answer
from webhook.server.profiles import ProfileSource

_MAX_REREAD_BYTES = 32 * 1024


class _StoredUnknownError(Exception):
    pass


class Webhooks:
    def __init__(self, config: Config, source: ProfileSource) -> None:
        self._config, self._source = config, source
        self._validator = Validator(config)
        allow_deep_nesting()

    async def mutate(self, review: Review) -> Answer:
        if review.written_kind != SHOOT:
            return Answer()
        submission, gates = self._submission(review), self._config.feature_gates
        if gates.keys and submission.outruns_profile():
            await self._reread_profile(submission)
        mutation = mutate(submission, self._config, _today())
        return Answer(limit_rulings(mutation.limit), mutation.patch, mutation.warnings, mutation.injections)

    async def validate(self, review: Review) -> Answer:
        kind = review.written_kind if self._config.feature_gates.worker_pool_validation else None
        if kind == SHOOT:
            submission = self._submission(review)
            if submission.outruns_profile():
                await self._reread_profile(submission)
            return Answer(self._validator.judge_shoot(submission, _today()))
        if kind in (CLOUD_PROFILE, NAMESPACED_CLOUD_PROFILE):
            return self._validate_profile(review, kind)
        return Answer()

    def _submission(self, review: Review) -> Submission:
        (shoot, old), profiles = review.shoots(), self._source.profiles
        return Submission(shoot, profiles.get(shoot.profile_ref), old, profiles.get(old.profile_ref) if old else None)

    async def _reread_profile(self, submission: Submission) -> None:
        ref = submission.shoot.profile_ref
        submission.profile = await self._source.reread(ref)
        if submission.old and submission.old.profile_ref == ref:
            submission.old_profile = submission.profile

    def _validate_profile(self, review: Review, kind: str) -> Answer:
        raw = review.object()
        try:
            profile = self._profile(kind, raw)
            rulings = self._validator.judge_profile(profile, lambda: self._stored(review, kind), _today())
        except InputError as error:
            rulings = [Ruling.refusing(Problem(error.field, error.message), FIELD_INVALID)]
            with suppress(_StoredUnknownError):
                self._stored(review, kind)
                return Answer(rulings)
            return Answer()  # It may have been unreadable before, and must stay open to repairs.
        except _StoredUnknownError:
            message = "not checked, since the stored profile is beyond a limit or cannot be read"
            rulings = [Ruling(OBJECT_LIMIT, Action.WARN, "metadata", message)]
        return Answer(rulings)

    def _stored(self, review: Review, kind: str) -> Profile | None:
        """From the cache where that has this version. Reading a second large profile would take too long."""
        if review.request.operation != "UPDATE":
            return None
        raw = review.old_object()
        with suppress(InputError):
            ref, version = identify(kind, raw)
            cached = self._source.profiles.get(ref)
            if cached and version and cached.resource_version == version:
                return cached.merged_with(cached.parent_profile)
            if kind == CLOUD_PROFILE or tenants_bytes(raw) <= _MAX_REREAD_BYTES:
                return self._profile(kind, raw)
        raise _StoredUnknownError

    def _profile(self, kind: str, raw: Json) -> Profile:
        """Its status is left out: that is Gardener's to write, and is about to be out of date."""
        profile = parse_profile(kind, raw, with_status=False)
        return profile.merged_with(self._source.profiles.get(profile.parent) if profile.parent else None)


def _today() -> date:
    return datetime.now(UTC).date()
