"""A Shoot's way through a landscape, offline: Gardener's defaults, our mutator, Gardener's checks, our rules."""

from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache

from webhook.admission.mutation import mutate
from webhook.admission.submission import Submission
from webhook.admission.validation import Validator, limit_rulings
from webhook.fleet.adoption import WITHOUT_MANAGERS, hides_its_writers
from webhook.fleet.dumps import as_written, is_dump, is_manifest
from webhook.fleet.lifecycle import Lifecycle
from webhook.fleet.offline import doubts, verdict
from webhook.fleet.offline.stock import as_on_stock_gardener, lost_overrides
from webhook.fleet.preview import Preview
from webhook.gardener import apply
from webhook.gardener.apply import Json
from webhook.gardener.completion import completed
from webhook.gardener.managers import as_received
from webhook.model.config import Config
from webhook.model.profile import Profile
from webhook.model.shoot import Shoot

FROM_A_MANIFEST = (
    "compared with a manifest, as if that were created today: stored reservations, and versions that maintenance "
    "has moved, cannot be known"
)
WITHOUT_A_MANIFEST = "the stored Shoot does not show its last manifest, so fields that this one drops count as kept"
SENT_WHOLE = (
    "the stored Shoot was sent whole, so fields that this one drops count as kept, except in pools and kubelets"
)


@dataclass(frozen=True, slots=True)
class Landscape:
    config: Config
    now: datetime
    stamp: bool = True

    def put(self, submission: Submission) -> Preview:
        """Sent whole, over a Shoot that is taken as stored."""
        old = submission.old
        return self._admit(replace(submission, old=old and self._as_stored(old, submission.old_profile)))

    def apply(self, submission: Submission) -> Preview:
        """Merged as by `kubectl apply`, over a dump or over an earlier manifest."""
        shoot, old = submission.shoot, submission.old
        if shoot.problems or submission.limit or (old and old.problems):
            return self.put(submission)
        if old is None:
            return self._admit(replace(submission, shoot=_applied(shoot)))
        if is_manifest(old):
            return self._over_a_manifest(submission, old)
        last, notes = _last_manifest(old)
        outcome = self._over(self._as_stored(old, submission.old_profile), last, submission)
        if outcome.mutation.injections and hides_its_writers(old):
            notes.append(WITHOUT_MANAGERS)
        return replace(outcome, notes=notes, unjudged=[*_preconditions(shoot, old), *outcome.unjudged])

    def _over_a_manifest(self, submission: Submission, manifest: Shoot) -> Preview:
        """It does not show whether the Shoot is older than the gate. Where that matters, a pool is in doubt."""
        profile, last = submission.old_profile, manifest.document()
        older = self._as_stored(_applied(manifest), profile)
        adopted = mutate(Submission(older, as_on_stock_gardener(profile)), self.config).applied_to(older)
        outcome = self._over(adopted, last, submission)
        found = doubts.of_requests(outcome, self.config)
        over_older = cache(lambda: self._over(older, last, submission))
        if adopted is not older and doubts.blocks_differ(manifest, submission.shoot):
            found |= doubts.of_adoption(outcome, over_older())
        if_older = None if adopted is older else lambda: over_older().mutated
        return replace(outcome, notes=[FROM_A_MANIFEST], doubts=found, if_older=if_older)

    def _over(self, stored: Shoot, last: Json, submission: Submission) -> Preview:
        """A manifest need not name the profile that the stored Shoot keeps."""
        merged = _applied(submission.shoot, stored, last)
        kept = submission.old_profile if merged.profile_ref == stored.profile_ref else None
        return self._admit(replace(submission, shoot=merged, profile=submission.profile or kept, old=stored))

    def _as_stored(self, old: Shoot, profile: Profile | None) -> Shoot:
        """A dump has the stamp already, or else is about to get it."""
        return completed(as_written(old), old, profile, self.now, stamp=self.stamp and not is_dump(old))

    def _admit(self, given: Submission) -> Preview:
        profile, old_profile = as_on_stock_gardener(given.profile), as_on_stock_gardener(given.old_profile)

        def complete(shoot: Shoot) -> Submission:
            whole = completed(shoot, given.old, profile, self.now, stamp=self.stamp)
            return Submission(whole, profile, given.old, old_profile)

        sent = complete(as_received(given.shoot, given.old))
        mutation = mutate(sent, self.config, self.now.date())
        mutated = complete(mutation.applied_to(sent.shoot)) if mutation.patch else sent
        ours = limit_rulings(mutation.limit) or Validator(self.config).judge_shoot(mutated, self.now.date())
        rulings, unjudged = verdict.with_gardeners(ours, given.shoot, mutated, self.config, self.now)
        return Preview(mutated, mutation, [*rulings, *lost_overrides(given)], unjudged=unjudged)


def _last_manifest(old: Shoot) -> tuple[Json, list[str]]:
    """With what it leaves open."""
    stored = old.document()
    if manager := apply.manager_of(stored):
        return (apply.about_nodes(manager.manifest), [SENT_WHOLE]) if manager.sent_whole else (manager.manifest, [])
    return (apply.pool_names(stored), [WITHOUT_A_MANIFEST]) if is_dump(old) else (stored, [])


def _preconditions(manifest: Shoot, old: Shoot) -> list[str]:
    """A manifest that has one of these is refused once the Shoot has another."""
    sent, stored = (Lifecycle.of(each).metadata for each in (manifest, old))
    pairs = {"uid": (sent.uid, stored.uid), "resourceVersion": (sent.resource_version, stored.resource_version)}
    return [f"metadata.{name}" for name, (given, had) in pairs.items() if given and given != had]


def _applied(manifest: Shoot, stored: Shoot | None = None, last: Json | None = None) -> Shoot:
    merged = apply.applied(stored.document() if stored else {}, last or {}, manifest.document())
    return Shoot.of(merged, manifest.namespace)
