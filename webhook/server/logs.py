"""One JSON object a line, on standard error."""

import logging
import sys
from datetime import UTC, datetime
from typing import Any

import msgspec
import structlog
from structlog.typing import EventDict

_encode = msgspec.json.Encoder(enc_hook=repr).encode


def configure(level: str) -> None:
    structlog.configure(
        processors=[_render],
        wrapper_class=structlog.make_filtering_bound_logger(logging.getLevelNamesMapping()[level.upper()]),
        logger_factory=structlog.BytesLoggerFactory(sys.stderr.buffer),
        cache_logger_on_first_use=True,
    )
    logging.basicConfig(handlers=[_Libraries()], level=logging.WARNING, force=True)
    logging.captureWarnings(True)


def _render(logger: Any, method: str, event: EventDict) -> bytes:
    """One processor in place of structlog's usual four, since each review logs a line."""
    if "exc_info" in event:
        event = structlog.processors.format_exc_info(logger, method, event)
    event["level"], event["time"] = "error" if method == "exception" else method, datetime.now(UTC)
    return _encode(event)


class _Libraries(logging.Handler):
    """What aiohttp and asyncio log, in the same form."""

    def emit(self, record: logging.LogRecord) -> None:
        error = {"error": repr(record.exc_info[1])[:300]} if record.exc_info else {}
        structlog.get_logger().warning(record.getMessage()[:300], logger=record.name, **error)
