"""A bound on what the mutator does for one request.

The limits on a Shoot are not enough, since a pool can need the steps several times. The work is counted, not timed,
so that the same request always gets the same answer.
"""

from webhook.model.errors import Problem
from webhook.model.kubelet import Kubelet
from webhook.model.outline import WORKERS_PATH
from webhook.model.shoot import NAMESPACED_CLOUD_PROFILE, Shoot

MAX_WORK = 90_000
_POOL, _TENANTS_POOL = 70, 110
"""Settling a pool takes as long as handling that many kubelet settings, and longer with a tenant's overrides."""


class TooMuchWorkError(Exception):
    problem = Problem(
        WORKERS_PATH,
        f"settling so many pools takes more than {MAX_WORK} units of work; change fewer at once, or split the Shoot",
    )


class Work:
    def __init__(self, shoot: Shoot) -> None:
        self._shoot_level, self._left = shoot.kubelet, MAX_WORK
        self._per_pool = _TENANTS_POOL if shoot.spec.cloud_profile.kind == NAMESPACED_CLOUD_PROFILE else _POOL

    def allows(self, *blocks: Kubelet | None) -> bool:
        """Whether a pool with these blocks can be settled once more."""
        return self._cost(blocks) <= self._left

    def spend(self, *blocks: Kubelet | None) -> None:
        self._left -= self._cost(blocks)
        if self._left < 0:
            raise TooMuchWorkError

    def _cost(self, blocks: tuple[Kubelet | None, ...]) -> int:
        return self._per_pool + max([len(each.rest) for each in (self._shoot_level, *blocks) if each])
