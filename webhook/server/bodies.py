"""Reading request bodies within a deadline and a shared budget of bytes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

MAX_BODY_BYTES = 7 * 2**20
"""Two objects of 3 MiB, the most that the API server accepts, and their envelope."""
SMALL_BYTES = 256 * 1024
BUDGET_BYTES = 21 * 2**20
MAX_WAITING = 16
DEADLINE_SECONDS = 10


class RefusedError(Exception):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class _Budget:
    def __init__(self) -> None:
        self._left, self._waiting = BUDGET_BYTES, 0
        self._freed = asyncio.Event()

    async def take(self, size: int) -> None:
        """Few may wait, since each has its connection's buffers full."""
        if size > self._left and self._waiting >= MAX_WAITING:
            raise RefusedError(429, "too many large requests at once; try again")
        self._waiting += 1
        try:
            while size > self._left:
                self._freed.clear()
                await self._freed.wait()
        finally:
            self._waiting -= 1
        self._left -= size

    def give(self, size: int) -> None:
        self._left += size
        self._freed.set()


class Bodies:
    """Small bodies have a budget of their own, so that large ones cannot keep them out."""

    def __init__(self) -> None:
        self._small, self._large = _Budget(), _Budget()

    @staticmethod
    def at_hand(request: web.Request) -> bytes | None:
        """A small body that has arrived whole, as nearly all have."""
        content = request.content
        return content.read_nowait() if content.is_eof() and content.total_bytes <= SMALL_BYTES else None

    @asynccontextmanager
    async def reading(self, request: web.Request) -> AsyncIterator[bytes]:
        """The body counts against the budget until the block ends."""
        size = MAX_BODY_BYTES if request.content_length is None else request.content_length
        if size > MAX_BODY_BYTES:
            raise _too_large()
        budget, taken = self._small if size <= SMALL_BYTES else self._large, 0
        try:
            try:
                async with asyncio.timeout(DEADLINE_SECONDS):
                    await budget.take(size)
                    taken = size
                    body = await _read(request)
            except TimeoutError:
                raise RefusedError(408, f"the body did not arrive within {DEADLINE_SECONDS} s") from None
            yield body
        finally:
            budget.give(taken)


async def _read(request: web.Request) -> bytes:
    """`request.read()` would keep the body for as long as the connection stays idle."""
    chunks, size = [], 0
    while chunk := await request.content.readany():
        chunks.append(chunk)
        if (size := size + len(chunk)) > MAX_BODY_BYTES:
            raise _too_large()
    return b"".join(chunks)


def _too_large() -> RefusedError:
    return RefusedError(413, f"the body is larger than {MAX_BODY_BYTES // 2**20} MiB")
