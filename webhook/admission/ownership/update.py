"""What holds for all pools of one request."""

from datetime import date
from functools import cached_property

from webhook.admission.ownership.history import read_history
from webhook.admission.ownership.manifest import Applied
from webhook.admission.ownership.requests import Requests
from webhook.admission.ownership.shoot_level import ShootLevel
from webhook.admission.sizing.wanted import Sizer
from webhook.admission.submission import Submission
from webhook.admission.work import Work
from webhook.gardener.effects import Effects
from webhook.gardener.in_place import pending_pools
from webhook.model.config import Action, Config
from webhook.model.keys import NO_KEYS, Keys
from webhook.model.shoot import Shoot

FLOOR_RULE = "reservation-low"
_NEEDED_BY_ALL = ("metadata", "spec.kubernetes", "spec.cloudProfile", "spec.networking", "spec.provider.type")


def gated_keys(config: Config, shoot: Shoot) -> Keys:
    """The keys that the gates and the selector let us compute for this Shoot."""
    if shoot.metadata.deletion_timestamp or not config.selector.matches(shoot.metadata.labels):
        return NO_KEYS
    return config.feature_gates.keys


def holds_floor(config: Config, shoot: Shoot, today: date) -> bool:
    return (
        config.rules.get(FLOOR_RULE) is Action.DENY
        and config.feature_gates.worker_pool_validation
        and not config.exemption(FLOOR_RULE, shoot.namespace, shoot.metadata.name, today)
    )


class Update:
    def __init__(
        self, submission: Submission, config: Config, enabled: Keys, today: date, requests: Requests | None = None
    ) -> None:
        """`requests` stands in for those of the annotations, to see what they would do."""
        self.submission, self.config = submission, config
        self.shoot, self.old = shoot, old = submission.shoot, submission.old
        self.enabled = enabled
        """The keys that may be computed."""
        self.warnings: list[str] = []
        self.history = read_history(shoot, old, bool(enabled), requests)
        self.applied, self.work = Applied(shoot), Work(shoot)
        self.sizer = Sizer(config, shoot, submission.profile, holds_floor(config, shoot, today), self.warnings)

    @cached_property
    def shoot_level(self) -> ShootLevel:
        replace_stamp = self.config.reservation.replace_gardener_default
        before = Applied(self.old) if self.old else self.applied
        return ShootLevel(self.history.shoot_level, before, self.shoot.kubelet, self.applied, replace_stamp)

    @cached_property
    def effects(self) -> Effects:
        return Effects(self.old, self.shoot)

    @cached_property
    def pending(self) -> frozenset[str]:
        return pending_pools(self.shoot) | pending_pools(self.old or self.shoot)

    def enabled_for(self, index: int) -> Keys:
        """Nothing is computed from a field that cannot be read."""
        return NO_KEYS if self.shoot.problems and index in self._unreadable_pools else self.enabled

    @cached_property
    def _unreadable_pools(self) -> range | set[int]:
        problems = self.shoot.problems
        if self.shoot.has_more_problems or any(each.field.startswith(_NEEDED_BY_ALL) for each in problems):
            return range(len(self.shoot.workers))
        return {index for each in problems if (index := each.pool_index) is not None}
