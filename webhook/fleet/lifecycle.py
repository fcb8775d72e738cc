"""Where a stored Shoot is in its life: what the commands read of it, and no admission decision does."""

from datetime import datetime

from webhook.gardener.maintenance import Window, parse_window
from webhook.model.errors import InputError
from webhook.model.kubelet import Wire
from webhook.model.schema import read_strictly
from webhook.model.shoot import Shoot

PURPOSES = ("evaluation", "testing", "development", "production", "infrastructure")
"""In the order of a rollout. The first is Gardener's default."""


class _Metadata(Wire, frozen=True):
    generation: int = 0
    resource_version: str = ""
    uid: str = ""
    creation_timestamp: str = ""


class _Hibernation(Wire, frozen=True):
    enabled: bool = False


class _TimeWindow(Wire, frozen=True):
    begin: str = ""
    end: str = ""


class _Maintenance(Wire, frozen=True):
    confine_spec_update_rollout: bool = False
    time_window: _TimeWindow = _TimeWindow()


class _Spec(Wire, frozen=True):
    purpose: str = PURPOSES[0]
    hibernation: _Hibernation = _Hibernation()
    maintenance: _Maintenance = _Maintenance()


class Operation(Wire, frozen=True):
    state: str = ""
    last_update_time: str = ""


class Condition(Wire, frozen=True):
    type: str = ""
    status: str = ""
    last_transition_time: str = ""


class _Status(Wire, frozen=True):
    hibernated: bool = False
    observed_generation: int = 0
    last_operation: Operation = Operation()
    conditions: tuple[Condition, ...] = ()
    constraints: tuple[Condition, ...] = ()


class Lifecycle(Wire, frozen=True):
    metadata: _Metadata = _Metadata()
    spec: _Spec = _Spec()
    status: _Status = _Status()

    @staticmethod
    def of(shoot: Shoot) -> "Lifecycle":
        """One that cannot be read counts as awake and not reconciled."""
        try:
            return read_strictly(shoot.text(), Lifecycle, "")
        except InputError:
            return Lifecycle()

    @property
    def hibernated(self) -> bool:
        """Neither on its way into hibernation nor out of it."""
        return self.spec.hibernation.enabled and self.status.hibernated

    @property
    def sleeps(self) -> bool:
        """Also on its way into hibernation, or out of it."""
        return self.spec.hibernation.enabled or self.status.hibernated

    @property
    def confined(self) -> bool:
        return self.spec.maintenance.confine_spec_update_rollout

    @property
    def reconciled(self) -> bool:
        observed = self.status.observed_generation == self.metadata.generation
        return observed and self.status.last_operation.state == "Succeeded"

    @property
    def unhealthy(self) -> list[str]:
        return [each.type for each in self.status.conditions if each.status != "True"]

    @property
    def window(self) -> Window | None:
        return parse_window(self.spec.maintenance.time_window.begin, self.spec.maintenance.time_window.end)

    def in_window(self, now: datetime) -> bool:
        return (window := self.window) is None or window.admits(now)

    def conditions_that_are(self, *statuses: str) -> list[str]:
        return [each.type for each in self.status.conditions if each.status in statuses]
