"""The value of `shoot-admission/rollout`, and whether a pool's nodes have its values yet.

`EveryNodeReady` does not show that a roll is over: `CheckNodesScaling` is content whenever as many nodes are ready as
are wanted, old ones included. A reconcile that has succeeded does. Its flow waits for the Worker, whose actuator waits
until every machine is updated and the old ones are gone (`waitUntilWantedMachineDeploymentsAvailable`). That leaves
out the pools of `status.inPlaceUpdates`, and a reconcile with `skip-readiness`.
"""

from collections.abc import Iterable
from datetime import UTC, datetime
from hashlib import sha256
from typing import NamedTuple

from webhook.admission.ownership.requests import Pools, spelt
from webhook.fleet.adoption import Adoption, PoolStanding
from webhook.fleet.lifecycle import Lifecycle
from webhook.gardener.in_place import pending_pools
from webhook.model.shoot import Shoot

ASLEEP = "hibernated"
_TIME = "%Y%m%dT%H%M%SZ"


class Request(NamedTuple):
    """Such as `refresh=a,b@20270301T220500Z.5f1c9e2a.9d41c07b`: when, after which operation, and a random part."""

    verb: str
    pools: Pools
    time: datetime
    mark: str
    """Stands for the last operation at the time of the write, or says that the Shoot was hibernated."""
    nonce: str

    @classmethod
    def issue(cls, verb: str, pools: Iterable[str], lifecycle: Lifecycle, now: datetime, nonce: str) -> "Request":
        mark = ASLEEP if lifecycle.hibernated else mark_of(lifecycle)
        return cls(verb, Pools(map(spelt, pools)), now.replace(microsecond=0), mark, nonce)

    @classmethod
    def parse(cls, value: str) -> "Request | None":
        verb, _, rest = value.partition("=")
        try:
            time, mark, nonce = rest.partition("@")[2].split(".")
            return cls(verb, Pools.parse(rest), datetime.strptime(time, _TIME).replace(tzinfo=UTC), mark, nonce)
        except ValueError:
            return None

    def __str__(self) -> str:
        return f"{self.verb}={','.join(sorted(self.pools))}@{self.time:{_TIME}}.{self.mark}.{self.nonce}"


def mark_of(lifecycle: Lifecycle) -> str:
    """Not a time of our own, since our clock is not gardenlet's."""
    return sha256(lifecycle.status.last_operation.last_update_time.encode()).hexdigest()[:8]


def adopted_and_rolled(pools: Iterable[PoolStanding], shoot: Shoot, lifecycle: Lifecycle) -> set[str]:
    return {each.name for each in pools if each.adoption is Adoption.ADOPTED} & rolled_pools(shoot, lifecycle)


def rolled_pools(shoot: Shoot, lifecycle: Lifecycle) -> set[str]:
    """Those whose nodes are known to run what the Shoot says. During any reconcile, that is not known."""
    names = set(shoot.workers_by_name())
    if lifecycle.hibernated:
        return names
    if not lifecycle.reconciled:
        return set()
    if lifecycle.confined:  # It looks reconciled while a change waits for its window.
        record = shoot.record()
        names -= record.running_at(shoot.metadata.generation).keys()
        if (request := Request.parse(record.rollout)) and request.mark == mark_of(lifecycle):
            names -= {each for each in names if request.pools.covers(each)}
    return names - pending_pools(shoot)
