"""What submitting a Shoot would do: the API server's two calls, without the API server."""

from dataclasses import dataclass, replace
from datetime import date

from webhook.admission.limits import exceeded_limit
from webhook.admission.mutation import Mutation, mutate
from webhook.admission.submission import Submission
from webhook.admission.validation import OBJECT_LIMIT, Ruling, Validator
from webhook.gardener.effects import Effects, PoolEffect
from webhook.model.config import Config
from webhook.model.shoot import Shoot


@dataclass(frozen=True, slots=True)
class Preview:
    mutated: Submission
    mutation: Mutation
    rulings: list[Ruling]

    def effects(self) -> list[PoolEffect]:
        return Effects(self.mutated.old, self.mutated.shoot).all()


def preview(submission: Submission, config: Config, validator: Validator, today: date) -> Preview:
    if limit := exceeded_limit(submission):
        return Preview(submission, Mutation(), [Ruling.refusing(limit, OBJECT_LIMIT)])
    mutation = mutate(submission, config, today)
    mutated = replace(submission, shoot=mutation.applied_to(submission.shoot))
    return Preview(mutated, mutation, validator.judge_shoot(mutated, today))


def as_created(submission: Submission, config: Config) -> Shoot:
    return mutate(submission, config).applied_to(submission.shoot)
