"""A pool's volumes."""

import re
from collections.abc import Iterator

from webhook.gardener.checks.change import Change, Pool, Refusal
from webhook.model.quantity import GI, Quantity
from webhook.model.settings import dig
from webhook.model.text import listing, quote

_SIZE = re.compile(r"[0-9]{1,18}Gi")


def sizes(pool: Pool, change: Change) -> Iterator[Refusal]:
    """`ValidateWorker` and `validateVolumeSize`."""
    worker = pool.worker
    volumes = {f"dataVolumes[{index}]": each for index, each in enumerate(worker.data_volumes)}
    if dig(pool.document, "volume") is not None:
        volumes["volume"] = worker.volume
    for field, volume in volumes.items():
        if not _SIZE.fullmatch(volume.size):
            yield pool.refuse(
                "gardener-volume-unit", f"{field}.size", f"size {quote(volume.size)} must be whole Gi, like 50Gi"
            )
    if worker.volume.type and _SIZE.fullmatch(worker.volume.size):
        least = change.offer.least_volume_size(worker.volume.type, worker.machine.type)
        if Quantity.parse(worker.volume.size).value < least:
            message = (
                f"{worker.volume.size} is too small for {quote(worker.volume.type)}; use {-(-least // GI)}Gi or more"
            )
            yield pool.refuse("gardener-volume-size", "volume.size", message)


def kind(pool: Pool, change: Change) -> Iterator[Refusal]:
    """`validateVolumeTypes`."""
    name, offer = pool.worker.volume.type, change.offer
    if (
        not name
        or not (offer.volume_types or offer.machine_images)
        or (pool.stored and pool.stored.volume.type == name)
    ):
        return
    usable = offer.usable_volume_types(change.shoot.spec.region, pool.worker.zones)
    if name not in usable:
        listed = any(each.name == name for each in offer.volume_types)
        fault = "is not usable in its zones" if listed else "is not in the profile"
        advice = f"use {listing(usable)}" if usable else "leave the type out"
        yield pool.refuse("gardener-volume-type", "volume.type", f"volume type {quote(name)} {fault}; {advice}")


def required_on_aws(pool: Pool, change: Change) -> Iterator[Refusal]:
    """provider-aws, `ValidateWorker`."""
    if (
        change.shoot.spec.provider.type != "aws"
        or pool.worker.volume.type
        or (pool.stored and not pool.stored.volume.type)
    ):
        return
    example = next(iter(change.offer.usable_volume_types(change.shoot.spec.region, pool.worker.zones)), "gp3")
    message = f"AWS needs a volume with a type; set volume: {{type: {example[:64]}, size: 50Gi}}"
    yield pool.refuse("gardener-aws-volume", "volume", message)
