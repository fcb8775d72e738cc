"""One JSON object a line, on standard error. A reader that is slow or gone costs lines, never a review."""

import asyncio
import json
import logging
import os
import select
import sys
from datetime import UTC, datetime
from typing import Any, NoReturn

import msgspec
import structlog
from prometheus_client import Counter
from structlog.typing import EventDict

_encode = msgspec.json.Encoder(enc_hook=repr).encode


MAX_BACKLOG_BYTES = 2**20
DROPPED = Counter(
    "dropped_log_lines", "Log lines that could not be written.", namespace="shoot_admission", registry=None
)


class _Sink:
    """Writes only as much as the descriptor takes at once. Making it non-blocking would affect all who share it."""

    def __init__(self) -> None:
        self._backlog, self._poll = bytearray(), select.poll()
        self._poll.register(2, select.POLLOUT)

    def write(self, line: bytes) -> None:
        if sys.__stderr__ is None or len(self._backlog) + len(line) > MAX_BACKLOG_BYTES:
            DROPPED.inc()
        else:
            self._backlog += line
        self.flush()

    debug = info = warning = error = exception = critical = write

    def flush(self) -> None:
        try:
            while self._backlog and self._poll.poll(0):
                del self._backlog[: os.write(2, self._backlog[: select.PIPE_BUF])]
        except OSError:
            DROPPED.inc(self._backlog.count(b"\n"))
            self._backlog.clear()

    async def run(self) -> NoReturn:
        while True:
            await asyncio.sleep(0.2)
            self.flush()


SINK = _Sink()


def configure(level: str) -> None:
    structlog.configure(
        processors=[_render],
        wrapper_class=structlog.make_filtering_bound_logger(logging.getLevelNamesMapping()[level.upper()]),
        logger_factory=lambda *_: SINK,
        cache_logger_on_first_use=True,
    )
    logging.basicConfig(handlers=[_Libraries()], level=logging.WARNING, force=True)
    logging.captureWarnings(True)


def _render(logger: Any, method: str, event: EventDict) -> bytes:
    """One processor in place of structlog's usual four, since each review logs a line."""
    if "exc_info" in event:
        event = structlog.processors.format_exc_info(logger, method, event)
    event["level"], event["time"] = "error" if method == "exception" else method, datetime.now(UTC)
    line = _encode(event)
    if (
        not line.isascii() or b"\x7f" in line
    ):  # JSON lets C1 controls and U+2028 stand, which steer terminals and split lines.
        line = json.dumps(json.loads(line), separators=(",", ":")).encode()
    return line + b"\n"


class _Libraries(logging.Handler):
    """What aiohttp and asyncio log, in the same form."""

    def emit(self, record: logging.LogRecord) -> None:
        error = {"error": repr(record.exc_info[1])[:300]} if record.exc_info else {}
        structlog.get_logger().warning(record.getMessage()[:300], logger=record.name, **error)
