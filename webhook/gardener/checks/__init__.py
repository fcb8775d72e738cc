"""What Gardener would refuse in a completed Shoot. The server never runs these: there, Gardener itself does."""

from datetime import datetime

from webhook.gardener.checks import images, pools, versions, volumes
from webhook.gardener.checks.change import Change, Refusal
from webhook.model.offer import Offer
from webhook.model.shoot import Shoot

_OF_THE_SHOOT = (versions.control_plane, pools.provider_type, pools.pod_addresses)
_OF_EACH_POOL = (
    *(versions.pool, images.image, images.runtime, volumes.sizes, volumes.kind),
    *(pools.update_budgets, pools.in_place, volumes.required_on_aws, pools.listed_zones_on_aws),
)


def refusals(shoot: Shoot, old: Shoot | None, offer: Offer, now: datetime) -> list[Refusal]:
    if shoot.problems or shoot.oversize or shoot.metadata.deletion_timestamp:
        return []
    change = Change(shoot, old, offer, now)
    found = [each for check in _OF_THE_SHOOT for each in check(change)]
    return found + [each for pool in change.pools() for check in _OF_EACH_POOL for each in check(pool, change)]
