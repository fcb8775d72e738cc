"""What a rule is, and the list of all of them."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeVar

import msgspec

from webhook.model.config import Action, Config


class Finding(msgspec.Struct, frozen=True):
    field: str
    message: str | Callable[[], str]
    """A function where the message is costly and a stored Shoot often has the finding too, which drops it."""
    key: Hashable = None
    """The offending values. With the rule and the pool, it identifies a violation across an update."""
    shortfall: float = 0
    """How far off it is. An update that does not raise this only reduces a stored violation."""
    advisory: bool = False
    """Never more than a warning."""
    hidden_by: str | None = None
    """The rule of another finding, which is reported in its place. In a stored Shoot, it counts if that rule denies."""


class Scope(Enum):
    POOL = auto()
    SHOOT = auto()
    PROFILE = auto()


_Check = TypeVar("_Check", bound=Callable[..., Iterator[Finding]])


@dataclass(frozen=True, slots=True)
class Rule:
    id: str
    default: Action
    scope: Scope
    check: Callable[..., Iterator[Finding]]
    family: str
    """Rules of one family measure the same violation, so that moving from one to another can reduce it."""
    switch: Callable[[Config], Any] | None
    """The configuration key without which the rule is off."""

    @property
    def summary(self) -> str:
        return (self.check.__doc__ or "").partition("\n")[0]

    def action(self, config: Config) -> Action:
        if self.switch and self.switch(config) in (None, False):
            return Action.OFF
        return config.rules.get(self.id, self.default)


RULES: dict[str, Rule] = {}
FAMILIES: dict[str, list[Rule]] = {}


def rule(
    rule_id: str,
    default: Action,
    scope: Scope = Scope.POOL,
    *,
    family: str | None = None,
    switch: Callable[[Config], Any] | None = None,
) -> Callable[[_Check], _Check]:
    """Register a function of `(Pool, Context)`, of `(Context)` or of `(ProfileContext)`, as `scope` says."""

    def register(check: _Check) -> _Check:
        if rule_id in RULES:
            raise ValueError(f"the rule id {rule_id} is registered twice")
        RULES[rule_id] = Rule(rule_id, default, scope, check, family or rule_id, switch)
        FAMILIES.setdefault(family or rule_id, []).append(RULES[rule_id])
        return check

    return register
