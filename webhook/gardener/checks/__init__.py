"""What Gardener would refuse in a completed Shoot. The server never runs these: there, Gardener itself does."""

from webhook.gardener.checks import capacity, fields, images, operations, pools, versions, volumes
from webhook.gardener.checks.change import Change, Refusal

_OF_THE_SHOOT = (
    *(fields.of_shoot_level, versions.control_plane, versions.retired_fields, operations.named_pools),
    *(pools.provider_type, pools.pod_addresses, pools.node_local_dns, capacity.nodes, capacity.reservations),
)
_OF_EACH_POOL = (
    *(fields.of_pool, versions.pool, images.image, images.fit, images.runtime, volumes.sizes, volumes.kind),
    *(pools.update_budgets, pools.in_place, capacity.preserved_machines),
    *(volumes.required_on_aws, pools.listed_zones_on_aws),
)


def refusals(change: Change) -> list[Refusal]:
    """Gardener's plugins do not look at an update that changes nothing, and kubectl does not send one."""
    if change.shoot.problems or change.shoot.metadata.deletion_timestamp or change.is_empty:
        return []
    found = [each for check in _OF_THE_SHOOT for each in check(change)]
    return found + [each for pool in change.pools() for check in _OF_EACH_POOL for each in check(pool, change)]
