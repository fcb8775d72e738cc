"""Namespaces take turns at one thing."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

from webhook.server.refusal import RefusedError

MAX_REQUESTS = 4
"""Of one namespace: the one that has the turn, and those that wait."""


@dataclass(slots=True)
class _Line:
    front: asyncio.Lock = field(default_factory=asyncio.Lock)
    length: int = 0


class Turns:
    """Only the front of each namespace's line waits for the turn. Locks are fair, so the namespaces go round."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._lines: dict[str, _Line] = {}

    def __len__(self) -> int:
        return sum(line.length for line in self._lines.values())

    @asynccontextmanager
    async def of(self, namespace: str, patience: float) -> AsyncIterator[None]:
        line = self._lines.setdefault(namespace, _Line())
        if line.length >= MAX_REQUESTS:
            raise RefusedError(429, f"this namespace has {MAX_REQUESTS} large requests under way; try again")
        line.length += 1
        try:
            async with AsyncExitStack() as held:
                try:
                    async with asyncio.timeout(patience):
                        await held.enter_async_context(line.front)
                        await held.enter_async_context(self._turn)
                except TimeoutError:
                    raise RefusedError(429, "other large requests are under way; try again") from None
                yield
        finally:
            line.length -= 1
            if not line.length:
                del self._lines[namespace]
