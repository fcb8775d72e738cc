"""Whether the Shoot's address ranges can hold its nodes."""

from collections.abc import Iterator
from functools import lru_cache
from ipaddress import ip_network

from webhook.admission.context import Context
from webhook.admission.registry import Finding, Scope, rule
from webhook.admission.reservation.pods import DEFAULT_IPV4_MASK
from webhook.model.config import Action
from webhook.model.text import count, shorten

_DEFAULT_IPV6_MASK = 64


@rule("network-capacity", Action.DENY, Scope.SHOOT)
def ranges_hold_the_nodes(context: Context) -> Iterator[Finding]:
    """Each node takes an address of the node range and a subnet of the pod range, and neither can grow freely."""
    spec = context.shoot.spec
    mask = spec.kubernetes.kube_controller_manager.node_cidr_mask_size
    minimum = sum(pool.worker.minimum for pool in context.pools)
    maximum = sum(pool.worker.maximum for pool in context.pools)
    for name, cidr, room in (
        ("pods", spec.networking.pods, _subnets(spec.networking.pods[:64], mask)),
        ("nodes", spec.networking.nodes, _hosts(spec.networking.nodes[:64])),
    ):
        if room is not None and max(minimum, maximum) > room:
            advisory = minimum <= room
            bound, total = ("maximums", maximum) if advisory else ("minimums", minimum)
            fix = "lower them, or use a larger range"
            message = f"{shorten(cidr)} holds {count(room, 'node')}, but the {bound} add up to {total}; {fix}"
            yield Finding(f"spec.networking.{name}", message, (name, bound), total - room, advisory)


@lru_cache(maxsize=256)
def _subnets(cidr: str, mask: int | None) -> int | None:
    try:
        network = ip_network(cidr, strict=False)
    except ValueError:  # Absent, or for Gardener's own validation to report.
        return None
    mask = mask or (DEFAULT_IPV4_MASK if network.version == 4 else _DEFAULT_IPV6_MASK)
    if mask > network.max_prefixlen:
        return None
    return 1 << mask - network.prefixlen if mask >= network.prefixlen else 0


@lru_cache(maxsize=256)
def _hosts(cidr: str) -> int | None:
    try:
        return max(ip_network(cidr, strict=False).num_addresses - 2, 0)
    except ValueError:
        return None
