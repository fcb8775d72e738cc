"""The validating decision: run the rules, drop what the stored object has too, and apply the configuration."""

import operator
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import date
from functools import cache, partial
from typing import NamedTuple, TypeAlias

from webhook.admission.context import Context, Pool, ProfileContext
from webhook.admission.registry import FAMILIES, RULES, Finding, Rule, Scope
from webhook.admission.rules.ha import ha_keys  # The package registers all rules.
from webhook.admission.submission import Submission
from webhook.model.config import Action, Config, Exemption
from webhook.model.errors import InputError, Problem
from webhook.model.profile import Profile
from webhook.model.scopes import for_profile, for_shoot
from webhook.model.shoot import Shoot
from webhook.model.spelling import did_you_mean
from webhook.model.text import quote

FIELD_INVALID, OBJECT_LIMIT = "field-invalid", "object-limit"
"""Stand where a rule id does, but cannot be configured."""

_Found: TypeAlias = tuple[Rule, str | None, Finding]
"""A finding, with its rule and the name of its pool."""


class Ruling(NamedTuple):
    """A finding, and what happens because of it."""

    rule: str
    action: Action
    field: str
    message: str
    exemption: Exemption | None = None

    @classmethod
    def refusing(cls, problem: Problem, rule: str) -> "Ruling":
        return cls(rule, Action.DENY, problem.field, problem.message)

    @property
    def text(self) -> str:
        return f"{self.message} [{self.rule}]"


def denies(rulings: Iterable[Ruling]) -> bool:
    return any(ruling.action is Action.DENY for ruling in rulings)


def limit_rulings(limit: Problem | None) -> list[Ruling]:
    """Both webhooks answer with these."""
    return [Ruling.refusing(limit, OBJECT_LIMIT)] if limit else []


def check_rule_ids(config: Config) -> None:
    named = [(f"rules.{rule}", rule) for rule in config.rules]
    for index, scope in enumerate(config.scopes):
        named += [(f"scopes[{index}].rules.{rule}", rule) for rule in scope.rules]
    for index, exemption in enumerate(config.exceptions):
        named += [(f"exceptions[{index}].rules", rule) for rule in exemption.rules]
    for field, rule in named:
        if rule not in RULES:
            raise InputError(f"unknown rule id {quote(rule)}{did_you_mean(rule, RULES)}", field=field)


class Validator:
    def __init__(self, config: Config) -> None:
        self._config = config

    def judge_shoot(self, submission: Submission, today: date) -> list[Ruling]:
        """The stored Shoot is judged in the new one's scopes, so that entering a scope locks nothing."""
        return _Judge.of(for_shoot(self._config, submission.shoot, submission.profile)).judge_shoot(submission, today)

    def judge_profile(self, profile: Profile, old: Callable[[], Profile | None], today: date) -> list[Ruling]:
        """`old` reads the stored profile, which only a finding or the lack of overrides makes necessary."""
        return _Judge.of(for_profile(self._config, profile)).judge_profile(profile, old, today)


class _Judge:
    """For one configuration, with its scopes applied."""

    @staticmethod
    def of(config: Config) -> "_Judge":
        judge: _Judge = config.derived.get(_Judge) or config.derived.setdefault(_Judge, _Judge(config))
        return judge

    def __init__(self, config: Config) -> None:
        self._config = config
        self._enabled = config.feature_gates.worker_pool_validation
        active = [rule for rule in RULES.values() if rule.action(config) is not Action.OFF]
        self._shoot_rules, self._pool_rules, self._profile_rules = (
            [rule for rule in active if rule.scope is scope] for scope in (Scope.SHOOT, Scope.POOL, Scope.PROFILE)
        )

    def judge_shoot(self, submission: Submission, today: date) -> list[Ruling]:
        shoot, old = submission.shoot, submission.old
        if not self._enabled or shoot.metadata.deletion_timestamp:
            return []
        if limit := submission.limit:
            return limit_rulings(limit)
        if problems := submission.new_problems():
            return [Ruling.refusing(problem, FIELD_INVALID) for problem in problems]
        if old and old.spec == shoot.spec and not ha_keys((*shoot.metadata.annotations, *shoot.metadata.labels)):
            return []

        context = Context(submission, self._config, today)
        context.judged = pools_to_judge(context, submission)
        found = _run(context, self._shoot_rules, self._pool_rules)
        found = [each for each in found if not each[2].hidden_by]
        if found and old:
            found = _ratchet(
                found, self._found_in_stored(old, submission, found, context), partial(_stands_for, context)
            )
        return self._rulings(found, shoot.namespace, shoot.metadata.name, today)

    def _found_in_stored(self, old: Shoot, submission: Submission, found: list[_Found], new: Context) -> list[_Found]:
        """For the families of rules that have a finding now, and the pools that are judged."""
        profile = submission.old_profile
        if not (profile and profile.catalog) and submission.catalog and _excuses("profile-unknown", new):
            profile = submission.profile
        context = Context(Submission(old, profile), self._config, new.today)
        names = {pool.worker.name for pool in new.judged}
        related = [each for family in {rule.family for rule, _, _ in found} for each in FAMILIES[family]]
        of_shoot, of_pool = ([rule for rule in related if rule.scope is each] for each in (Scope.SHOOT, Scope.POOL))
        context.judged = [pool for pool in context.pools if pool.worker.name in names]
        stored = _run(context, of_shoot, of_pool)
        return [each for each in stored if not each[2].hidden_by or _excuses(each[2].hidden_by, new)]

    def judge_profile(self, profile: Profile, old: Callable[[], Profile | None], today: date) -> list[Ruling]:
        def run(context: ProfileContext) -> list[_Found]:
            return [(rule, None, finding) for rule in self._profile_rules for finding in rule.check(context)]

        old = cache(old)
        found = run(ProfileContext(profile, self._config, old)) if self._enabled else []
        if found and (stored := old()):
            found = _ratchet(found, run(ProfileContext(stored, self._config, lambda: None)))
        return self._rulings(found, profile.ref.namespace, profile.ref.name, today)

    def _rulings(self, found: list[_Found], namespace: str, name: str, today: date) -> list[Ruling]:
        config, broken = self._config, {rule.id: rule for rule, _, _ in found}
        terms = {
            id_: (rule.action(config), config.exemption(id_, namespace, name, today)) for id_, rule in broken.items()
        }
        return [_ruling(rule.id, finding, *terms[rule.id]) for rule, _, finding in found]


def _ruling(rule: str, finding: Finding, action: Action, exemption: Exemption | None) -> Ruling:
    if exemption:
        action = Action.AUDIT
    elif finding.advisory and action is Action.DENY:
        action = Action.WARN
    message = finding.message if isinstance(finding.message, str) else finding.message()
    return Ruling(rule, action, finding.field, message, exemption)


def pools_to_judge(context: Context, submission: Submission) -> list[Pool]:
    """Without those that are as stored, in the same surroundings. The ratchet would drop all their findings."""
    old, same_profile = submission.old, submission.profile is submission.old_profile
    if old is None or not same_profile or context.region_changed or old.kubelet != context.shoot.kubelet:
        return context.pools
    return [pool for pool in context.pools if pool.worker != pool.stored]


def _run(context: Context, shoot_rules: Sequence[Rule], pool_rules: Sequence[Rule]) -> list[_Found]:
    found: list[_Found] = [(rule, None, finding) for rule in shoot_rules for finding in rule.check(context)]
    found += [
        (rule, pool.worker.name, finding)
        for pool in context.judged
        for rule in pool_rules
        for finding in rule.check(pool, context)
    ]
    return found


def _excuses(rule: str, context: Context) -> bool:
    """Whether a stored finding of that rule excuses another. Not if anyone can bring it in, as a step on the way."""
    return context.denies(rule)


def _stands_for(context: Context, stored: Rule, rule: Rule) -> bool:
    """Of two rules in one family."""
    return stored is rule or _excuses(stored.id, context) or not context.denies(rule.id)


def _ratchet(
    found: list[_Found], stored: list[_Found], stands_for: Callable[[Rule, Rule], bool] = operator.is_
) -> list[_Found]:
    """Keep the violations that the update brings in or makes worse."""
    tolerated: dict[Hashable, float] = {}
    for was, pool, finding in stored:
        for rule in (each for each in FAMILIES[was.family] if stands_for(was, each)):
            identity = (rule.id, pool, finding.key)
            tolerated[identity] = max(finding.shortfall, tolerated.get(identity, 0))
    return [
        (rule, pool, finding)
        for rule, pool, finding in found
        if finding.shortfall > tolerated.get((rule.id, pool, finding.key), -1)
    ]
