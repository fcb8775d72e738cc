"""What submitting a Shoot would do: the API server's two calls, without the API server."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from webhook.admission.mutation import Mutation, mutate
from webhook.admission.submission import Submission
from webhook.admission.validation import Ruling, Validator, limit_rulings
from webhook.fleet.dumps import as_written
from webhook.gardener.effects import Effect, Effects, PoolEffect
from webhook.gardener.managers import as_received
from webhook.gardener.surroundings import outside_causes
from webhook.model.config import Config
from webhook.model.offer import offer_of
from webhook.model.profile import Profile
from webhook.model.scopes import for_shoot
from webhook.model.shoot import Shoot


@dataclass(frozen=True, slots=True)
class Preview:
    mutated: Submission
    mutation: Mutation
    rulings: list[Ruling]
    stored: bool = False
    """Nothing is submitted: this is the Shoot as it is."""
    notes: Sequence[str] = ()
    """What could not be known."""
    doubts: Mapping[str, str] = field(default_factory=dict)
    """The pools that this puts in doubt, and why."""
    unjudged: Sequence[str] = ()
    """The paths that the change touches, and that only the server can judge."""
    if_older: Callable[[], Submission] | None = None
    """The same change if the Shoot is older than the gate, where that is not known."""

    def effects(self) -> list[PoolEffect]:
        """None for a Shoot with a field of the wrong type, which the mutator has left as it came."""
        old, shoot = self.mutated.old, self.mutated.shoot
        if self.mutated.new_problems():
            return []
        return [
            PoolEffect(each.name, Effect.MAY_BE_REPLACED, (self.doubts[each.name],))
            if each.name in self.doubts
            else each
            for each in Effects(old, shoot, outside_causes(old, shoot) if old else None).all()
        ]


def preview(submission: Submission, config: Config, validator: Validator, today: date) -> Preview:
    old = submission.old and as_written(submission.old)
    submission = replace(submission, shoot=as_received(submission.shoot, old), old=old)
    mutation = mutate(submission, config, today)
    mutated = replace(submission, shoot=mutation.applied_to(submission.shoot))
    return Preview(mutated, mutation, limit_rulings(mutation.limit) or validator.judge_shoot(mutated, today))


def as_stored(submission: Submission, validator: Validator, today: date) -> Preview:
    return Preview(submission, Mutation(), validator.judge_shoot(submission, today), stored=True)


def as_created(submission: Submission, config: Config) -> Shoot:
    shoot = as_written(submission.shoot)
    return mutate(replace(submission, shoot=shoot), config).applied_to(shoot)


def config_for(config: Config, profile: Profile, region: str, shoot: Shoot | None) -> Config:
    """With its scopes applied. Without a Shoot there is no label or purpose, and a pool must fit if selected."""
    if shoot:
        return for_shoot(config, shoot, profile)
    provider = {"type": offer_of(profile).type}
    spec = {"region": region, "purpose": "", "cloudProfile": profile.ref._asdict(), "provider": provider}
    scoped = for_shoot(config, Shoot.of({"spec": spec}, profile.ref.namespace), profile)
    return scoped.model_copy(update={"selector": Config().selector, "scopes": ()})
