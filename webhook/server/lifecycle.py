"""Start, serve, and stop without failing a request."""

import asyncio
import os
import resource
import signal
import ssl
from collections.abc import Callable, Coroutine, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from typing import Any

import structlog
from aiohttp import web

from webhook import __version__
from webhook.model.config import Config
from webhook.model.errors import InputError
from webhook.server.collector import spare_the_collector
from webhook.server.dispatch import Dispatcher
from webhook.server.metrics import Metrics
from webhook.server.profiles import ProfileSource
from webhook.server.routes import Health, admission_app, status_app
from webhook.server.tls import Identity
from webhook.server.worker import Worker

IDLE_SECONDS = 300
"""Longer than the API server's 90, so that it is never we who close a connection that it is about to use."""
DRAIN_SECONDS = 10
_HANDSHAKE_GRACE_SECONDS = 0.5

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Listening:
    host: str | None
    port: int
    metrics_port: int
    shutdown_delay: float


async def serve(
    listening: Listening,
    config: Config,
    source: ProfileSource,
    identity: Identity,
    loops: Sequence[Callable[[], Coroutine[Any, Any, None]]],
) -> None:
    """Serve until a signal. `loops` keep `source` and `identity` current; if one of them dies, so do we."""
    _allow_all_descriptors()
    health, worker = Health(), Worker(config)
    metrics = Metrics(config, source, worker)
    metrics.gauge(
        "certificate_expiry_timestamp_seconds", "When the serving certificate expires.", lambda: identity.expires_at
    )
    signals: asyncio.Queue[signal.Signals] = asyncio.Queue()
    for each in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(each, signals.put_nowait, each)

    async def prepare() -> None:
        await source.synced()
        await identity.installed.wait()
        await worker.started.wait()

    async with AsyncExitStack() as stack:
        await _listen(stack, status_app(metrics, health), listening.host, listening.metrics_port, None)
        stop, prepared = asyncio.create_task(signals.get()), asyncio.create_task(prepare())
        background = [asyncio.create_task(loop()) for loop in (*loops, worker.run)]
        stack.push_async_callback(_cancel, [stop, prepared, *background])

        await _first_of(prepared, stop, *background)
        if stop.done():
            return
        app = admission_app(Dispatcher(config, source, worker), metrics, health)
        site = await _listen(stack, app, listening.host, listening.port, identity.listening_context)
        spare_the_collector()
        health.started = True
        log.info("ready", version=__version__, port=listening.port, profiles=len(source.store))

        await _first_of(stop, *background)
        health.stopping = True
        log.info("shutting down", signal=stop.result().name)
        if stop.result() is signal.SIGTERM:
            # Endpoints and load balancers take a while to notice. A second signal ends the wait.
            with suppress(TimeoutError):
                await asyncio.wait_for(signals.get(), listening.shutdown_delay)
            await site.stop()
            await _drain(health)


def _allow_all_descriptors() -> None:
    """As Go's programs do. Each idle connection takes one, and the usual soft limit is 1,024."""
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    with suppress(ValueError, OSError):  # macOS reports a hard limit that it does not grant.
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


async def _drain(health: Health) -> None:
    """aiohttp's own shutdown stops reading at once, and would fail a request whose body is still on its way."""
    log.info("draining")
    with suppress(TimeoutError):
        async with asyncio.timeout(DRAIN_SECONDS):
            await asyncio.sleep(_HANDSHAKE_GRACE_SECONDS)
            while health.in_flight:
                await asyncio.sleep(0.05)


async def _listen(
    stack: AsyncExitStack, app: web.Application, host: str | None, port: int, context: ssl.SSLContext | None
) -> web.TCPSite:
    runner = web.AppRunner(
        app, access_log=None, keepalive_timeout=IDLE_SECONDS, shutdown_timeout=1, auto_decompress=False
    )
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    site = web.TCPSite(runner, host, port, ssl_context=context, backlog=2048)
    try:
        await site.start()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise InputError(f"cannot listen on {host or '*'}:{port}: {cause}") from None
    return site


async def _first_of(*tasks: asyncio.Task[Any]) -> None:
    done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    for task in done:
        task.result()


async def _cancel(tasks: list[asyncio.Task[Any]]) -> None:
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)
