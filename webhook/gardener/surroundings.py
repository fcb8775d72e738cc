"""What reaches a pool's nodes later, or through the infrastructure. Only the commands look at it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from webhook.gardener.effects import Cause
from webhook.gardener.in_place import updates_in_place
from webhook.gardener.operations import MAINTAIN, MAINTENANCE_OPERATION, operations, rolled_pools
from webhook.model.settings import dig
from webhook.model.shoot import Shoot

_HASH_NO_INFRASTRUCTURE = ("aws", "gcp", "openstack")
"""By the `generateWorkerPoolHash` of each."""


def outside_causes(old: Shoot, shoot: Shoot) -> Mapping[str, list[Cause]]:
    """By pool."""
    causes: dict[str, list[Cause]] = defaultdict(list)
    for name, reason in rolled_pools(old, shoot, MAINTENANCE_OPERATION).items():
        causes[name].append(Cause(f"{reason} in the next maintenance window"))
    infrastructure = list(_infrastructure(old, shoot))
    for worker in shoot.workers:
        causes[worker.name] += () if updates_in_place(worker) else infrastructure
        if MAINTAIN in operations(shoot):
            causes[worker.name].append(Cause("a maintenance starts, which may update its versions", certain=False))
    return causes


def _infrastructure(old: Shoot, shoot: Shoot) -> Iterator[Cause]:
    provider = shoot.spec.provider.type
    if provider in _HASH_NO_INFRASTRUCTURE:
        return
    before, after = (dig(each.document(), "spec", "provider", "infrastructureConfig") for each in (old, shoot))
    if provider == "azure":
        yield from _azure(before, after)
    elif before != after:
        yield Cause("infrastructureConfig changes, which the provider may count", certain=False)


def _azure(before: Any, after: Any) -> Iterator[Cause]:
    """Its `generateWorkerPoolHash` has the identity's id, the scale set's name and the subnet's."""
    if any(dig(before, "identity", key) != dig(after, "identity", key) for key in ("name", "resourceGroup")):
        yield Cause("infrastructureConfig.identity changes")
    for path in (("zoned",), ("networks", "zones")):
        if bool(dig(before, *path)) != bool(dig(after, *path)):
            yield Cause(f"infrastructureConfig.{'.'.join(path)} comes or goes, which Azure may count", certain=False)
