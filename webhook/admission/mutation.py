"""The mutating decision."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

import msgspec

from webhook.admission.ownership.notice import notice
from webhook.admission.ownership.plan import Plan
from webhook.admission.ownership.release import release_mark
from webhook.admission.ownership.update import Update, gated_keys
from webhook.admission.ownership.warnings import about
from webhook.admission.patch import Operation, set_annotations, set_blocks
from webhook.admission.submission import Submission
from webhook.model.amounts import amount
from webhook.model.config import Config, Mode
from webhook.model.errors import Problem
from webhook.model.keys import NO_KEYS
from webhook.model.record import OUR_ANNOTATIONS, RECORD_ANNOTATION, RELEASED_ANNOTATION, Owned
from webhook.model.scopes import for_shoot
from webhook.model.shoot import Shoot
from webhook.model.text import quote

WARNING_PREFIX = "shoot-admission: "
"""kubectl does not say who warns. A rule's warning ends in its id instead."""


class Injection(NamedTuple):
    """Values that a pool did not have before this request."""

    pool: str
    values: Mapping[str, Owned]
    why: str

    def describe(self) -> str:
        return ", ".join(f"{key}={amount(key, each.value)} ({each.source})" for key, each in self.values.items())

    def exactly(self) -> str:
        """For the logs."""
        return ", ".join(f"{key}={each.value} ({each.source})" for key, each in self.values.items())


@dataclass(slots=True)
class Mutation:
    patch: list[Operation] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    injections: list[Injection] = field(default_factory=list)
    limit: Problem | None = None

    def applied_to(self, shoot: Shoot) -> Shoot:
        """The Shoot that the API server hands to the validator next."""
        import jsonpatch  # The server never applies a patch.

        if not self.patch:
            return shoot
        operations = msgspec.json.decode(msgspec.json.encode(self.patch))  # Blocks share their settings.
        document = jsonpatch.apply_patch(shoot.document(), operations, in_place=True)
        return shoot.rewritten(document)


def mutate(submission: Submission, config: Config, today: date = date.min) -> Mutation:
    """`today` says which exceptions have expired."""
    config = for_shoot(config, submission.shoot, submission.profile)
    shoot, mode = submission.shoot, config.reservation.mode
    if limit := submission.limit:
        return Mutation(limit=limit)
    if problems := submission.new_problems():
        return Mutation(warnings=[f"nothing injected: {problems[0].field}: {problems[0].message}"])

    gated = gated_keys(config, shoot)
    if not gated and not _has_our_annotations(shoot) and not _has_our_annotations(submission.old):
        return Mutation()

    update = Update(submission, config, gated if mode.computes else NO_KEYS, today)
    plan = Plan(update)
    operations = list(
        set_blocks(shoot, [(each.pool.index, each.block.settings if each.block else None) for each in plan.pools])
    )
    annotations = {RECORD_ANNOTATION: plan.record_text, RELEASED_ANNOTATION: release_mark(update, plan.pools)}
    operations += set_annotations(shoot, annotations)
    warnings, injections = list(about(update, plan.pools)), _injections(plan)
    if announced := notice(update, plan.pools):
        warnings.insert(0, announced)
    if mode is Mode.OFF and gated:
        warnings += _would_write(Update(submission, config, gated, today))
    return Mutation(operations, list(dict.fromkeys(warnings)), injections)


def _would_write(update: Update) -> list[str]:
    return [
        f"pool {quote(each.pool)}: mode Off; would write {each.describe()}"
        for each in _injections(Plan(update))
        if any(owned.computed for owned in each.values.values())
    ]


def _has_our_annotations(shoot: Shoot | None) -> bool:
    return shoot is not None and any(key in shoot.metadata.annotations for key in OUR_ANNOTATIONS)


def _injections(plan: Plan) -> list[Injection]:
    return [
        Injection(each.pool.name, written, each.why or "the user changed its source")
        for each in plan.pools
        if (written := each.written)
    ]
