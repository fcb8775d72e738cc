"""What a pass has done, and what is left."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from webhook.features.rollout.causes import Cause, Wait
from webhook.features.rollout.ledger import Flight
from webhook.fleet.adoption import Adoption
from webhook.fleet.impact.loss import Risk
from webhook.model.errors import InputError
from webhook.model.text import listing, quote


class State(StrEnum):
    STARTED = "started"
    READY = "ready"
    ROLLING = "rolling"
    WAITING = "waiting"
    FAILED = "failed"


class Line(NamedTuple):
    namespace: str
    name: str
    state: State
    pools: Sequence[str]
    """Those that the state is about."""
    text: str
    left: Mapping[str, Wait]
    risks: Mapping[str, Sequence[Risk]]

    @property
    def reason(self) -> str:
        pools = defaultdict(list)
        for name, wait in self.left.items():
            pools[wait.text].append(quote(name))
        if not self.text and len(pools) == 1 and next(iter(self.left.values())).cause is not Cause.HOLD:
            return next(iter(pools))
        return "; ".join(
            filter(None, [self.text, *(f"pool {listing(names)}: {text}" for text, names in pools.items())])
        )


@dataclass(slots=True)
class Report:
    namespace: str
    """Empty for all."""
    lines: list[Line] = field(default_factory=list)
    failures: list[Flight] = field(default_factory=list)
    halted: bool = False
    not_waited_for: list[str] = field(default_factory=list)
    shoots_in_flight: int = 0
    nodes_in_flight: int = 0
    adoption: Counter[Adoption] = field(default_factory=Counter)
    rolled: int = 0
    below_min_change: int = 0
    missing_memory: int = 0
    error: InputError | None = None
    """What ended the pass early."""

    @property
    def states(self) -> dict[State, int]:
        counts = Counter(line.state for line in self.lines)
        return {state: counts[state] for state in State}

    @property
    def causes(self) -> dict[Cause, int]:
        """The pools that are left."""
        counts = Counter(wait.cause for line in self.lines for wait in line.left.values())
        return {cause: counts[cause] for cause in Cause if counts[cause]}

    @property
    def has_a_fault(self) -> bool:
        return any(cause.is_a_fault for cause in self.causes)


class Undone(NamedTuple):
    line: Line
    is_whole: bool
    ends_a_failure: bool
    next_steps: Sequence[str]
