"""Servers on loopback that are always stopped again."""

import http.client
import random
import socket
import ssl
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Self, TypeVar

import urllib3

LOOPBACK = "127.0.0.1"
_T = TypeVar("_T")
_handed_out: set[int] = set()


def free_port() -> int:
    """Below the range from which the kernel serves outgoing connections, one of which could take it meanwhile."""
    while True:
        if (port := random.SystemRandom().randrange(10_000, 32_768)) not in _handed_out:
            with suppress(OSError), socket.create_server((LOOPBACK, port)):
                _handed_out.add(port)
                return port


def wait_for(condition: Callable[[], _T | None], what: str, seconds: float = 60) -> _T:
    deadline = time.monotonic() + seconds
    while True:
        with suppress(OSError, http.client.HTTPException, urllib3.exceptions.HTTPError):
            if result := condition():
                return result
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.05)


def fetch(
    port: int,
    method: str,
    path: str,
    body: bytes | None = None,
    headers: Mapping[str, str] | None = None,
    tls: ssl.SSLContext | None = None,
) -> tuple[int, bytes]:
    connection = (
        http.client.HTTPSConnection(LOOPBACK, port, context=tls, timeout=60)
        if tls
        else http.client.HTTPConnection(LOOPBACK, port, timeout=60)
    )
    with closing(connection):
        connection.request(method, path, body, {"Content-Type": "application/json", **(headers or {})})
        response = connection.getresponse()
        return response.status, response.read()


class Process:
    def __init__(self, command: Sequence[str | Path], log: Path, env: Mapping[str, str] | None = None) -> None:
        self.log = log
        with log.open("ab") as output:
            # In a session of its own, Ctrl-C does not reach it, and we stop things in order.
            self.popen = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=env, start_new_session=True
            )

    def wait_until(self, condition: Callable[[], object], what: str, seconds: float = 60) -> None:
        def holds() -> object:
            if self.popen.poll() is not None:
                raise RuntimeError(f"exited while we waited for {what}:\n{self.log.read_text()[-2000:]}")
            return condition()

        wait_for(holds, what, seconds)

    def stop(self) -> None:
        self.popen.kill()
        self.popen.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
