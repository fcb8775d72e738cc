"""What holds for all pools of one request."""

from datetime import date
from functools import cached_property

from webhook.admission.ownership.manifest import Manifest
from webhook.admission.ownership.requests import REFRESH, WITHDRAW, Requests, read_requests
from webhook.admission.ownership.shoot_level import ShootLevel
from webhook.admission.sizing.wanted import Sizer, holds_floor
from webhook.admission.submission import Submission
from webhook.gardener.effects import Effects
from webhook.gardener.in_place import pending_pools
from webhook.model.config import Config
from webhook.model.keys import NO_KEYS, Keys
from webhook.model.kubelet import NO_KUBELET
from webhook.model.record import NO_RECORD, RECORD_ANNOTATION, read_record
from webhook.model.shoot import Shoot

_NEEDED_BY_ALL = ("metadata", "spec.kubernetes", "spec.cloudProfile", "spec.networking", "spec.provider.type")


def gated_keys(config: Config, shoot: Shoot) -> Keys:
    """The keys that the gates and the selector let us compute for this Shoot."""
    if shoot.metadata.deletion_timestamp or not config.selector.matches(shoot.metadata.labels):
        return NO_KEYS
    return config.feature_gates.keys


def computable_keys(config: Config, shoot: Shoot) -> Keys:
    """What the webhook would compute for this Shoot if it were asked."""
    return gated_keys(config, shoot) if config.reservation.mode.computes else NO_KEYS


class Update:
    """A new Shoot that has a record counts as an update of what that record describes."""

    def __init__(
        self, submission: Submission, config: Config, computable: Keys, today: date, requests: Requests | None = None
    ) -> None:
        """`requests` stands in for those of the annotations, to see what they would do."""
        self.submission, self.config, self.computable, self.today = submission, config, computable, today
        self.shoot, self.old = shoot, old = submission.shoot, submission.old
        self.warnings: list[str] = []
        self.waiting: dict[str, str] = {}
        """The pools that go without a change that was asked for, and why."""
        self.manifest = Manifest(shoot)
        self.sizer = Sizer(config, shoot, submission.profile, holds_floor(config, shoot, today), self.warnings)

        sent = shoot.metadata.annotations.get(RECORD_ANNOTATION)
        self.record_text = old.metadata.annotations.get(RECORD_ANNOTATION) if old else sent
        readable = read_record(self.record_text)
        self.record, self.is_damaged = readable or NO_RECORD, readable is None
        self.incoming_record = self.record if sent == self.record_text else read_record(sent) or NO_RECORD
        self.requests = requests or read_requests(shoot, old, self.record)
        self.running = self.record.running_at(old.metadata.generation) if old else {}

        is_copy = old is None and self.record.pools
        self.level_before = (self.record.shoot or NO_KUBELET) if is_copy else (old or shoot).kubelet

    @property
    def stays_damaged(self) -> bool:
        """U11: only a request, or a new Shoot, replaces a record that cannot be read."""
        if not self.is_damaged or self.requests.rolled_out(WITHDRAW):
            return False
        return not (self.computable and (self.requests.refresh or self.requests.rolled_out(REFRESH) or not self.old))

    @cached_property
    def shoot_level(self) -> ShootLevel:
        replace_stamp = self.config.reservation.replace_gardener_default
        before = Manifest(self.old) if self.old else self.manifest
        return ShootLevel(self.level_before, before, self.shoot.kubelet, self.manifest, replace_stamp)

    @cached_property
    def effects(self) -> Effects:
        return Effects(self.old, self.shoot)

    @cached_property
    def pending(self) -> frozenset[str]:
        return pending_pools(self.shoot) | pending_pools(self.old or self.shoot)

    def computable_for(self, index: int) -> Keys:
        """Nothing is computed from a field that cannot be read. Below `staticBelow`, U9 holds for the reservation."""
        if self.shoot.problems and index in self._unreadable_pools:
            return NO_KEYS
        return self.computable - self.sizer.static_keys(self.shoot.workers[index])

    @cached_property
    def _unreadable_pools(self) -> range | set[int]:
        problems = self.shoot.problems
        if any(each.field.startswith(_NEEDED_BY_ALL) for each in problems):
            return range(len(self.shoot.workers))
        return {index for each in problems if (index := each.pool_index) is not None}
