"""How much of a pass one project may take with attempts that come to nothing.

A Shoot that is left for its pods, or for its dry run, is tried again in each pass. One project's many or slow Shoots
must not hold up the others with that.
"""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field

from webhook.features.rollout.causes import Cause, Wait
from webhook.features.rollout.wave import Outcome

USED_UP = Wait(Cause.SLOW, "its project's other Shoots took too long to look at in this pass")
_ATTEMPTS, _SECONDS = 3, 5
"""It is used up beyond both."""


@dataclass(slots=True)
class Allowance:
    refusals: dict[Hashable, Outcome] = field(default_factory=dict)
    seconds: list[float] = field(default_factory=list)

    @property
    def is_used_up(self) -> bool:
        return len(self.seconds) >= _ATTEMPTS and sum(self.seconds) >= _SECONDS

    def charge(self, attempt: Hashable, refusal: Outcome, seconds: float) -> None:
        self.refusals[attempt] = refusal
        self.seconds.append(seconds)


def for_the_next_pass(allowances: dict[str, Allowance]) -> dict[str, Allowance]:
    """By namespace. One that was used up keeps its refusals, so that the project's other Shoots get their turn."""
    kept = {namespace: Allowance(each.refusals) for namespace, each in allowances.items() if each.is_used_up}
    return defaultdict(Allowance, kept)
