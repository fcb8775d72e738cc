"""Today's values for one pool, with a warning for whatever stands in their way."""

from dataclasses import dataclass

from webhook.admission.reservation.defaults import Defaults, defaults_for, disk_of
from webhook.admission.reservation.pods import UnknownInstanceTypeError
from webhook.admission.submission import Submission
from webhook.model.config import Config
from webhook.model.record import Owned
from webhook.model.shoot import Shoot, Worker
from webhook.model.text import quote

_MAX_OVERRIDE_WARNINGS = 3


@dataclass(slots=True)
class PoolToday:
    defaults: Defaults
    shoot: Shoot
    worker: Worker
    warnings: list[str]

    def reserved(self, pods: int) -> dict[str, Owned]:
        profile = self.defaults.profile
        for problem in profile.problems[:_MAX_OVERRIDE_WARNINGS]:
            self.warnings.append(f"{profile.ref}: skipped an unreadable override: {problem.message}")
        values = self.defaults.reserved(pods, disk_of(self.worker))
        return {key: Owned(default.value, default.source) for key, default in values.items()}

    def max_pods(self) -> Owned | None:
        try:
            default = self.defaults.max_pods(self.shoot)
        except UnknownInstanceTypeError as error:
            self.warnings.append(f"pool {quote(self.worker.name)}: maxPods not computed, {error}")
            return None
        return Owned(default.value, default.source) if default else None


def today_for(submission: Submission, config: Config, warnings: list[str], worker: Worker) -> PoolToday | None:
    if defaults := defaults_for(config, submission.profile, worker.machine.type):
        return PoolToday(defaults, submission.shoot, worker, warnings)
    lack = f"has no machine type {quote(worker.machine.type)}" if submission.catalog else "is unknown"
    warnings.append(f"pool {quote(worker.name)}: nothing computed, {submission.shoot.profile_ref} {lack}")
    return None
