"""The worker process. It reads the configuration and then jobs from its parent, and ends when that does."""

import os
import pickle
import resource
import signal
import sys
from contextlib import suppress
from typing import Any, NamedTuple

from webhook.model.errors import InputError
from webhook.model.packed import Parser
from webhook.model.review import Review
from webhook.server.collector import spare_the_collector
from webhook.server.decisions import Decider, Profiles, Route

MAX_BYTES = 160 * 2**20
HEADER_BYTES = 4


class Job(NamedTuple):
    route: Route
    body: bytes
    profiles: Profiles
    fresh: bool


def frame(message: object) -> tuple[bytes, bytes]:
    payload = pickle.dumps(message)
    return len(payload).to_bytes(HEADER_BYTES), payload


def _send(message: object) -> None:
    sys.stdout.buffer.writelines(frame(message))
    sys.stdout.buffer.flush()


def _receive() -> Any:
    """Raises `EOFError` once the parent is gone."""
    return pickle.loads(sys.stdin.buffer.read(int.from_bytes(sys.stdin.buffer.read(HEADER_BYTES))))


def _answer(decider: Decider, job: Job) -> object:
    try:
        return decider.decide(job.route, Review(job.body), job.profiles, job.fresh)
    except (InputError, RecursionError) as error:
        return error


def main() -> None:
    """Beyond its memory it dies, like of anything else that it does not expect."""
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, signal.SIG_IGN)  # Sent to the whole group, they must not end it before the drain.
    os.nice(5)  # On a shared core, the event loop goes first, but does not starve it.
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))
    decider = Decider(_receive(), Parser())
    spare_the_collector()
    _send("ready")
    with suppress(EOFError):
        while True:
            _send(_answer(decider, _receive()))
