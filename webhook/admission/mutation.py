"""The mutating decision."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec

from webhook.admission.patch import Operation, set_annotation, set_blocks
from webhook.admission.reservation.plan import Plan, gated_keys
from webhook.admission.submission import Submission
from webhook.model.config import Config, Mode
from webhook.model.kubelet import NO_KEYS
from webhook.model.record import RECORD_ANNOTATION, REFRESH_ANNOTATION, Owned, Source
from webhook.model.shoot import Shoot
from webhook.model.text import quote


class Injection(NamedTuple):
    """Values that a pool did not have before this request."""

    pool: str
    values: Mapping[str, Owned]
    why: str

    def describe(self) -> str:
        return ", ".join(f"{key}={each.value} ({each.source})" for key, each in self.values.items())


@dataclass(slots=True)
class Mutation:
    patch: list[Operation] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    injections: list[Injection] = field(default_factory=list)

    def applied_to(self, shoot: Shoot) -> Shoot:
        """The Shoot that the API server hands to the validator next."""
        import jsonpatch  # The server never applies a patch.

        if not self.patch:
            return shoot
        operations = msgspec.json.decode(msgspec.json.encode(self.patch))  # Blocks share their settings.
        document = jsonpatch.apply_patch(shoot.document(), operations, in_place=True)
        return Shoot.of(document, shoot.namespace)


def mutate(submission: Submission, config: Config) -> Mutation:
    shoot = submission.shoot
    if problems := submission.new_problems():
        return Mutation(warnings=[f"nothing injected: {problems[0].field}: {problems[0].message}"])

    gated = NO_KEYS if shoot.problems else gated_keys(config, shoot)
    if not gated and not _has_our_annotations(shoot) and not _has_our_annotations(submission.old):
        return Mutation()

    preview = config.reservation.mode is Mode.OFF
    plan = Plan(submission, config, NO_KEYS if preview else gated)
    operations = list(set_blocks(shoot, [(pool.index, pool.outcome.block) for pool in plan.pools]))
    operations += set_annotation(shoot, RECORD_ANNOTATION, plan.record_text())
    warnings = plan.warnings
    if preview and gated:
        warnings += [
            f"pool {quote(each.pool)}: mode Off; would write {each.describe()}"
            for each in _injections(Plan(submission, config, gated))
            if any(owned.source is not Source.SHOOT for owned in each.values.values())
        ]
    return Mutation(operations, list(dict.fromkeys(warnings)), _injections(plan))


def _has_our_annotations(shoot: Shoot | None) -> bool:
    annotations = shoot.metadata.annotations if shoot else {}
    return RECORD_ANNOTATION in annotations or REFRESH_ANNOTATION in annotations


def _injections(plan: Plan) -> list[Injection]:
    return [
        Injection(pool.worker.name, pool.outcome.written, pool.trigger or "the user changed its source")
        for pool in plan.pools
        if pool.outcome.written
    ]
