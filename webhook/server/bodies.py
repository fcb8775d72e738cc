"""Reading request bodies within a deadline, and within one cap on the bytes that large ones hold."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from webhook.server.refusal import RefusedError

ORDINARY_BYTES = 128 * 1024
MAX_BODY_BYTES = 7 * 2**20
"""Two objects of 3 MiB, the most that the API server accepts, and their envelope."""
MAX_HELD_BYTES = 6 * MAX_BODY_BYTES
DEADLINE_SECONDS = 10


class Bodies:
    def __init__(self) -> None:
        self._held = 0

    @staticmethod
    def at_hand(request: web.Request) -> bytes | None:
        """An ordinary body that has arrived whole, as nearly all have."""
        content = request.content
        return content.read_nowait() if content.is_eof() and content.total_bytes <= ORDINARY_BYTES else None

    @asynccontextmanager
    async def reading(self, request: web.Request) -> AsyncIterator[bytes]:
        """A large body counts until the block ends. An ordinary one does not, so nothing can keep it out."""
        size = MAX_BODY_BYTES if request.content_length is None else request.content_length
        if size > MAX_BODY_BYTES:
            raise _too_large()
        share = size if size > ORDINARY_BYTES else 0
        if self._held + share > MAX_HELD_BYTES:
            raise RefusedError(429, "too many large requests at once; try again")
        self._held += share
        try:
            yield await _read(request)
        finally:
            self._held -= share


async def _read(request: web.Request) -> bytes:
    """`request.read()` would keep the body for as long as the connection stays idle."""
    chunks, size = [], 0
    try:
        async with asyncio.timeout(DEADLINE_SECONDS):
            while chunk := await request.content.readany():
                chunks.append(chunk)
                if (size := size + len(chunk)) > MAX_BODY_BYTES:
                    raise _too_large()
    except TimeoutError:
        raise RefusedError(408, f"the body did not arrive within {DEADLINE_SECONDS} s") from None
    return b"".join(chunks)


def _too_large() -> RefusedError:
    return RefusedError(413, f"the body is larger than {MAX_BODY_BYTES // 2**20} MiB")
