"""Shoots too large to decide on.

Both webhooks refuse one, since a mutator that skipped it would drop its values. One that is stored already passes
with a warning, and its pools only get back what they had.
"""

from collections.abc import Iterator

from webhook.model.errors import Problem
from webhook.model.keys import KUBE_RESERVED
from webhook.model.kubelet import Kubelet
from webhook.model.outline import MAX_POOLS, WORKERS_PATH, too_many_pools
from webhook.model.record import RECORD_ANNOTATION, read_record
from webhook.model.settings import Settings
from webhook.model.shoot import NAMESPACED_CLOUD_PROFILE, Shoot

MAX_TENANTS_POOLS = 500
"""With a NamespacedCloudProfile, whose machine types and overrides can make each pool costly."""
MAX_ZONES, MAX_ZONES_OF_MANY, MANY_POOLS = 6000, 3000, 250
MAX_SETTINGS = 20_000
MAX_OBJECT_BYTES = 3 * 2**20
MAX_ANNOTATION_BYTES = 256 * 1024
"""The API server's own limit, which it checks only after the mutating webhooks."""
_FOR_GARDENER = 1024
"""Its controllers add annotations, and must find room for them."""
_OUR_ADDITIONS = 8


def exceeded_limit(shoot: Shoot) -> Problem | None:
    if shoot.oversize:
        return shoot.oversize
    pools, level = len(shoot.workers), shoot.kubelet
    if pools > MAX_POOLS:
        return too_many_pools()
    if pools > MAX_TENANTS_POOLS and shoot.profile_ref.kind == NAMESPACED_CLOUD_PROFILE:
        message = f"there are more than {MAX_TENANTS_POOLS} worker pools with a NamespacedCloudProfile; split the Shoot"
        return Problem(WORKERS_PATH, message)
    annotations = shoot.metadata.annotations
    if sum(map(len, annotations)) + sum(map(len, annotations.values())) > MAX_ANNOTATION_BYTES:
        return Problem("metadata.annotations", "the annotations have more than 256 KiB in all; remove some")
    zones = settings = 0
    for worker in shoot.workers:
        own = worker.kubernetes and worker.kubernetes.kubelet
        zones += len(worker.zones)
        settings += max(own.weight - _OUR_ADDITIONS, level.weight) if own else level.weight
    if zones > (most := MAX_ZONES_OF_MANY if pools > MANY_POOLS else MAX_ZONES):
        return Problem(WORKERS_PATH, f"the pools list {zones} zones, more than {most}; remove some")
    if pools * len(level.text) > MAX_OBJECT_BYTES:
        message = f"a copy of these settings in each of {pools} pools would exceed 3 MiB; remove some"
        return Problem("spec.kubernetes.kubelet", message)
    if settings > MAX_SETTINGS:
        return Problem(WORKERS_PATH, f"the pools have more than {MAX_SETTINGS} kubelet settings in all; remove some")
    return None


def room_for_record(shoot: Shoot, stored: str | None) -> int:
    """How many bytes it may have. One that does not grow always fits."""
    others = "".join(key + value for key, value in shoot.metadata.annotations.items() if key != RECORD_ANNOTATION)
    left = MAX_ANNOTATION_BYTES - _FOR_GARDENER - len(RECORD_ANNOTATION) - len(others.encode(errors="surrogatepass"))
    return max(left, len((stored or "").encode(errors="surrogatepass")))


def restored_blocks(shoot: Shoot, old: Shoot) -> Iterator[tuple[int, Settings]]:
    """For each recorded pool, its stored block under whatever arrives. An unreadable record may list any."""
    record, stored = read_record(old.metadata.annotations.get(RECORD_ANNOTATION)), old.workers_by_name()
    recorded = record.pools if record else stored
    for index, worker in enumerate(shoot.workers[:MAX_POOLS]):
        before = stored.get(worker.name)
        if worker.name in recorded and before and before.kubelet and before.machine.type == worker.machine.type:
            yield index, _under(before.kubelet, worker.kubelet)


def _under(stored: Kubelet, arrived: Kubelet | None) -> Settings:
    below, above = stored.settings, arrived.settings if arrived else {}
    reserved = {**below.get(KUBE_RESERVED, {}), **above.get(KUBE_RESERVED, {})}
    return {**below, **above, **({KUBE_RESERVED: reserved} if reserved else {})}
