"""What submitting a Shoot would do: the API server's two calls, without the API server."""

from dataclasses import dataclass, replace
from datetime import date

from webhook.admission.mutation import Mutation, mutate
from webhook.admission.submission import Submission
from webhook.admission.validation import Ruling, Validator, limit_rulings
from webhook.gardener.effects import Effects, PoolEffect
from webhook.model.config import Config
from webhook.model.shoot import Shoot


@dataclass(frozen=True, slots=True)
class Preview:
    mutated: Submission
    mutation: Mutation
    rulings: list[Ruling]
    stored: bool = False
    """Nothing is submitted: this is the Shoot as it is."""

    def effects(self) -> list[PoolEffect]:
        return Effects(self.mutated.old, self.mutated.shoot).all()


def preview(submission: Submission, config: Config, validator: Validator, today: date) -> Preview:
    mutation = mutate(submission, config, today)
    mutated = replace(submission, shoot=mutation.applied_to(submission.shoot))
    return Preview(mutated, mutation, limit_rulings(submission) or validator.judge_shoot(mutated, today))


def as_stored(submission: Submission, validator: Validator, today: date) -> Preview:
    return Preview(submission, Mutation(), validator.judge_shoot(submission, today), stored=True)


def as_created(submission: Submission, config: Config) -> Shoot:
    return mutate(submission, config).applied_to(submission.shoot)
