"""A Shoot's way through a landscape, offline: Gardener's defaults, our mutator, Gardener's checks, our rules."""

from dataclasses import dataclass, replace
from datetime import datetime

from webhook.admission.mutation import mutate
from webhook.admission.reservation.requests import Pools
from webhook.admission.submission import Submission
from webhook.admission.validation import Ruling, Validator, limit_rulings
from webhook.gardener import apply
from webhook.gardener.checks import refusals
from webhook.gardener.completion import completed
from webhook.model.config import Action, Config, Mode
from webhook.model.offer import offer_of
from webhook.model.record import RECORD_ANNOTATION, REFRESH_ANNOTATION, ROLLOUT_ANNOTATION
from webhook.model.scopes import for_shoot
from webhook.model.shoot import Shoot
from webhook.planning.lifecycle import is_dump
from webhook.planning.preview import Preview, as_created

FROM_A_MANIFEST = (
    "compared with a manifest, as if that were created today: stored reservations, and versions that maintenance "
    "has moved, cannot be known"
)
WITHOUT_A_MANIFEST = "the stored Shoot does not show its last manifest, so fields that this one drops count as kept"


@dataclass(frozen=True, slots=True)
class Landscape:
    config: Config
    now: datetime
    stamp: bool = True

    def put(self, submission: Submission) -> Preview:
        """Sent whole, over a Shoot that is taken as stored."""
        return self._admit(replace(submission, old=self._as_stored(submission)))

    def apply(self, submission: Submission) -> Preview:
        """Merged as by `kubectl apply`, over a dump or over an earlier manifest."""
        if submission.shoot.problems or submission.limit:
            return self.put(submission)
        shoot, old, stored = submission.shoot, submission.old, self._as_stored(submission)
        if old is None or stored is None:
            return self._admit(replace(submission, shoot=Shoot.of(apply.as_sent(shoot.document()), shoot.namespace)))

        last, notes = old.document(), []
        is_manifest = not is_dump(old) and RECORD_ANNOTATION not in old.metadata.annotations
        if is_manifest:
            stored = as_created(Submission(stored, submission.old_profile), self.config)
            notes.append(FROM_A_MANIFEST)
        elif manager := apply.manager_of(last):
            last = manager.manifest
        elif is_dump(old):
            last = apply.pool_names(last)
            notes.append(WITHOUT_A_MANIFEST)
        merged = Shoot.of(apply.applied(stored.document(), last, shoot.document()), shoot.namespace)
        outcome = self._admit(replace(submission, shoot=merged, old=stored))
        return replace(outcome, notes=notes, doubts=self._doubts(outcome.mutated, stored) if is_manifest else {})

    def _as_stored(self, submission: Submission) -> Shoot | None:
        """A dump has the stamp already, or else is about to get it."""
        old = submission.old
        return old and completed(old, old, submission.old_profile, self.now, stamp=self.stamp and not is_dump(old))

    def _admit(self, submission: Submission) -> Preview:
        def complete(shoot: Shoot) -> Submission:
            whole = completed(shoot, submission.old, submission.profile, self.now, stamp=self.stamp)
            return replace(submission, shoot=whole)

        sent, today = complete(submission.shoot), self.now.date()
        mutation = mutate(sent, self.config, today)
        mutated = complete(mutation.applied_to(sent.shoot)) if mutation.patch else sent
        refused = refusals(mutated.shoot, mutated.old, offer_of(mutated.profile), self.now)
        rulings = [Ruling(each.rule, Action.DENY, each.field, each.message) for each in refused]
        rulings += limit_rulings(mutation.limit) or Validator(self.config).judge_shoot(mutated, today)
        return Preview(mutated, mutation, rulings)

    def _doubts(self, submission: Submission, stored: Shoot) -> dict[str, str]:
        """The pools whose fate hangs on stored values, which a manifest does not show."""
        shoot, doubts = submission.shoot, {}
        if (
            for_shoot(self.config, shoot, submission.profile).reservation.mode is Mode.RECREATE
            and shoot.spec != stored.spec
        ):
            doubts = {each.name: "mode Recreate replaces it if its stored values are stale" for each in shoot.workers}
        for annotation in (REFRESH_ANNOTATION, ROLLOUT_ANNOTATION):
            request = shoot.metadata.annotations.get(annotation)
            if request and request != stored.metadata.annotations.get(annotation):
                pools = Pools.parse(request.partition("=")[2] if annotation == ROLLOUT_ANNOTATION else request)
                reason = f"{annotation} changes; the effect of a refresh cannot be known without the stored Shoot"
                doubts |= {each.name: reason for each in shoot.workers if pools.covers(each.name)}
        return doubts
