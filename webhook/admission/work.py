"""A bound on what the mutator does for one request.

It is enough to settle each pool of the largest Shoot once, but a pool can need the steps several times. The work is
counted, not timed, so that the same request always gets the same answer.
"""

from webhook.model.errors import Problem
from webhook.model.kubelet import Kubelet
from webhook.model.outline import WORKERS_PATH

MAX_WORK = 90_000
_POOL = 70
"""Settling a pool takes as long as handling that many of its kubelet settings."""


class TooMuchWorkError(Exception):
    problem = Problem(
        WORKERS_PATH,
        f"settling so many pools takes more than {MAX_WORK} units of work; change fewer at once, or split the Shoot",
    )


class Work:
    def __init__(self, shoot_level: Kubelet) -> None:
        self._shoot_level, self._left = shoot_level, MAX_WORK

    def allows(self, *blocks: Kubelet | None) -> bool:
        """Whether a pool with these blocks can be settled once more."""
        return self._cost(blocks) <= self._left

    def spend(self, *blocks: Kubelet | None) -> None:
        self._left -= self._cost(blocks)
        if self._left < 0:
            raise TooMuchWorkError

    def _cost(self, blocks: tuple[Kubelet | None, ...]) -> int:
        return _POOL + max([len(each.rest) for each in (self._shoot_level, *blocks) if each])
