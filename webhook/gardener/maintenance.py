"""The maintenance time window."""

from datetime import UTC, datetime
from typing import NamedTuple

_DAY, _QUIET_END = 86400, 15 * 60


class Window(NamedTuple):
    begin: int
    end: int
    """In seconds since midnight UTC. It may lie before `begin`."""

    def admits(self, now: datetime) -> bool:
        """`EffectiveMaintenanceTimeWindow`: nothing starts in the last 15 minutes."""
        return (_seconds(now) - self.begin) % _DAY <= (self.end - self.begin) % _DAY - _QUIET_END

    def __str__(self) -> str:
        return " to ".join(f"{each // 3600:02}:{each // 60 % 60:02}" for each in self) + " UTC"


def parse_window(begin: str, end: str) -> Window | None:
    """`EffectiveShootMaintenanceTimeWindow`: without one that can be read, any time will do."""
    try:
        return Window(*(_seconds(datetime.strptime(each, "%H%M%S%z")) for each in (begin, end)))
    except ValueError:
        return None


def _seconds(moment: datetime) -> int:
    utc = moment.astimezone(UTC)
    return utc.hour * 3600 + utc.minute * 60 + utc.second
