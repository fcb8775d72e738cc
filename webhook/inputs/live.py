"""The nodes and pods of running Shoots, a few Shoots at a time.

A project's members decide how many pods their Shoot has, and of what kind. So each is read and judged in another
process, with a limit on its time and its memory. Beyond either, its pods are `unknown`.
"""

import asyncio
import multiprocessing
import os
import resource
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from typing import TYPE_CHECKING

from webhook.cluster.viewer import Viewer
from webhook.fleet.impact.forecast import forecast
from webhook.fleet.impact.loss import Forecast, Risk
from webhook.fleet.impact.subpools import Roll
from webhook.fleet.lifecycle import Lifecycle
from webhook.fleet.pods.workloads import Workloads
from webhook.model.errors import InputError
from webhook.model.markup.documents import Document
from webhook.model.shoot import Shoot

if TYPE_CHECKING:
    from webhook.inputs.garden import Garden

SECONDS, MEMORY_BYTES = 60, 512 * 2**20


class _OutOfTimeError(Exception):
    pass


class Live(ExitStack):
    def __init__(self, garden: "Garden", at_a_time: int, meanwhile: Callable[[], None] = lambda: None) -> None:
        """`meanwhile` is called now and then while we wait."""
        super().__init__()
        self._garden, self._at_a_time, self._meanwhile = garden, at_a_time, meanwhile
        self._workers: ProcessPoolExecutor | None = None
        self._busy: list[Future[Forecast]] = []

    def ask(self, shoot: Shoot, lifecycle: Lifecycle, roll: Roll) -> Callable[[], Forecast]:
        """Returns once a worker has taken it on, with a function that waits for the answer."""
        if lifecycle.sleeps:
            return partial(Forecast.without_pods, list(roll.before), Risk.HIBERNATED)
        self._wait_until(lambda: sum(not each.done() for each in self._busy) < self._at_a_time)
        try:
            viewer = self._garden.viewer(shoot.namespace, shoot.metadata.name)
        except InputError as error:
            return partial(_unknown, roll, str(error))
        try:
            self._workers = self._workers or self._new_workers()
            future = self._workers.submit(_look, viewer, roll, SECONDS)
        except BrokenExecutor:
            self._workers = self._new_workers()
            future = self._workers.submit(_look, viewer, roll, SECONDS)
        self._busy = [*(each for each in self._busy if not each.done()), future]
        return partial(self._answer, future, roll)

    def _answer(self, future: "Future[Forecast]", roll: Roll) -> Forecast:
        self._wait_until(future.done)
        try:
            return future.result()
        except BrokenExecutor:
            return _unknown(roll, "the process that read them was killed")

    def _wait_until(self, holds: Callable[[], bool]) -> None:
        """In the event loop, so that a page that is being read ahead goes on."""
        while not holds():
            self._meanwhile()
            self._garden.wait(asyncio.sleep(0.005))

    def _new_workers(self) -> ProcessPoolExecutor:
        workers = ProcessPoolExecutor(self._at_a_time, multiprocessing.get_context("spawn"), _set_up)
        self.callback(_stop, workers)
        return workers


def _stop(workers: ProcessPoolExecutor) -> None:
    """Without waiting for a Shoot that does not answer."""
    workers.shutdown(wait=False, cancel_futures=True)
    for child in multiprocessing.active_children():
        child.kill()
        child.join()


def _unknown(roll: Roll, why: str) -> Forecast:
    return Forecast.without_pods(list(roll.before), Risk.UNKNOWN, f"its pods could not be seen: {why}")


def _set_up() -> None:
    def give_up(*_: object) -> None:
        raise _OutOfTimeError

    def end_with_the_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_the_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGALRM, give_up)
    with suppress(ValueError):  # There is a lower limit already.
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))


def _look(viewer: Viewer, roll: Roll, seconds: float) -> Forecast:
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        return forecast(roll, _read(viewer))
    except InputError as error:
        why = str(error)
    except _OutOfTimeError:
        why = f"it took more than {seconds:g} s"
    except MemoryError:
        why = f"it took more than {MEMORY_BYTES // 2**20} MiB"
    except Exception as error:  # Whatever one Shoot's pods lead us into must not end the run for the others.
        why = f"they could not be judged ({type(error).__name__})"
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return _unknown(roll, why)


def _read(viewer: Viewer) -> Workloads:
    workloads = Workloads()
    for kind in ("Node", "Pod"):
        for each in viewer.items(f"{kind.lower()}s"):
            workloads.read(kind, Document(each, lambda _: 0))
    return workloads
