"""The two webhooks: from a request to the decision's inputs, and from its result to an answer."""

from contextlib import suppress
from datetime import UTC, date, datetime

from webhook.admission.mutation import mutate
from webhook.admission.submission import Submission
from webhook.admission.validation import FIELD_INVALID, Ruling, Validator, limit_rulings
from webhook.model.bulk import Json, allow_deep_nesting
from webhook.model.config import Config
from webhook.model.errors import InputError, Problem
from webhook.model.profile import Profile
from webhook.model.profile_reader import parse_profile
from webhook.model.review import Review
from webhook.model.shoot import CLOUD_PROFILE, NAMESPACED_CLOUD_PROFILE, SHOOT
from webhook.server.answer import Answer
from webhook.server.profiles import ProfileSource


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
        return Answer(limit_rulings(submission), mutation.patch, mutation.warnings, mutation.injections)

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
        def stored() -> Profile | None:
            with suppress(InputError):
                return self._profile(kind, review.old_object()) if is_update else None
            return None

        raw, is_update = review.object(), review.request.operation == "UPDATE"
        try:
            profile = self._profile(kind, raw)
        except InputError as error:
            if is_update and stored() is None:
                return Answer()  # It was unreadable before, and must stay open to repairs.
            return Answer([Ruling.refusing(Problem(error.field, error.message), FIELD_INVALID)])
        return Answer(self._validator.judge_profile(profile, stored, _today()))

    def _profile(self, kind: str, raw: Json) -> Profile:
        """Its status is left out: that is Gardener's to write, and is about to be out of date."""
        profile = parse_profile(kind, raw, with_status=False)
        return profile.merged_with(self._source.profiles.get(profile.parent) if profile.parent else None)


def _today() -> date:
    return datetime.now(UTC).date()
