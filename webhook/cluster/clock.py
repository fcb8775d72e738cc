"""The API server's time, which is one clock for all replicas."""

import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime


class SharedClock:
    """Right to a second. Until the first answer, it is this machine's."""

    def __init__(self) -> None:
        self._read, self._read_at = datetime.now(UTC), time.monotonic()

    def set(self, date_header: str | None) -> None:
        with suppress(ValueError):
            self._read, self._read_at = parsedate_to_datetime(date_header or "").replace(tzinfo=UTC), time.monotonic()

    def now(self) -> datetime:
        return self._read + timedelta(seconds=time.monotonic() - self._read_at)

    def skew(self) -> timedelta:
        """How far this machine is ahead."""
        return datetime.now(UTC) - self.now()
