"""What the operator asks for."""

from dataclasses import dataclass
from datetime import timedelta

from webhook.admission.ownership.requests import REFRESH, WITHDRAW
from webhook.fleet.impact.loss import Impact, Risk

_BLIND = (Risk.UNKNOWN, Risk.HIBERNATED)
STOPPING_RISKS = (Risk.POD_TOO_LARGE, Risk.BEYOND_MAXIMUM, *_BLIND)


@dataclass(frozen=True, slots=True)
class Goal:
    max_shoots: int = 5
    max_nodes: int | None = None
    max_failures: int = 1
    min_change: float = 0.05
    soak: timedelta = timedelta()
    accepted_risks: frozenset[Risk] = frozenset()
    ignore_windows: bool = False
    withdraw: bool = False
    by_operator: bool = False
    """Whether the one who asks is among the configuration's `operators`."""

    @property
    def verb(self) -> str:
        return WITHDRAW if self.withdraw else REFRESH

    def stopped_by(self, impact: Impact) -> Risk | None:
        """The way back stays open to a pool whose pods cannot be seen, as long as it gives them memory."""
        harmless = _BLIND if self.withdraw and impact.memory_lost_percent <= 0 else ()
        stopping = (each for each in impact.risks if each in STOPPING_RISKS and each not in harmless)
        return next((each for each in stopping if each not in self.accepted_risks), None)
