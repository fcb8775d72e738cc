"""Whether the Shoot's address ranges can hold its nodes."""

from collections.abc import Iterator
from functools import lru_cache
from ipaddress import ip_network

from webhook.admission.context import Context
from webhook.admission.registry import Finding, Scope, rule
from webhook.gardener.defaults import max_pods
from webhook.gardener.network import ipv4_mask, ipv6_mask
from webhook.model.config import Action
from webhook.model.keys import MAX_PODS
from webhook.model.text import count, shorten


@rule("network-capacity", Action.DENY, Scope.SHOOT)
def ranges_hold_the_nodes(context: Context) -> Iterator[Finding]:
    """Each node takes an address of the node range and a subnet of the pod range, and neither can grow freely."""
    spec, stored = context.shoot.spec, context.old.spec.networking if context.old else None
    masks = ipv4_mask(context.shoot, _users_max_pods(context)), ipv6_mask(context.shoot)
    minimum = sum(pool.worker.minimum for pool in context.pools)
    maximum = sum(pool.worker.maximum for pool in context.pools)
    for name, cidr, room in (
        ("pods", spec.networking.pods, _subnets(spec.networking.pods[:64], *masks)),
        ("nodes", spec.networking.nodes, _hosts(spec.networking.nodes[:64])),
    ):
        if room is not None and max(minimum, maximum) > room:
            bound, total = ("maximums", maximum) if minimum <= room else ("minimums", minimum)
            # Gardener fills in a range that was left open: the scheduler's Seed has it, or gardenlet finds it out.
            advisory = minimum <= room or (stored is not None and not getattr(stored, name))
            fix = "lower them, or use a larger range"
            message = f"{shorten(cidr)} holds {count(room, 'node')}, but the {bound} add up to {total}; {fix}"
            yield Finding(f"spec.networking.{name}", message, (name, bound), total - room, advisory)


def _users_max_pods(context: Context) -> Iterator[int]:
    """Gardener chooses the mask before the webhook writes its own."""
    for pool in context.pools:
        if MAX_PODS in pool.kubelet.values and not context.owned(pool, MAX_PODS):
            yield max_pods(pool.kubelet)


@lru_cache(maxsize=256)
def _subnets(cidr: str, ipv4: int, ipv6: int) -> int | None:
    try:
        network = ip_network(cidr, strict=False)
    except ValueError:  # Absent, or for Gardener's own validation to report.
        return None
    mask = ipv4 if network.version == 4 else ipv6
    if mask > network.max_prefixlen:
        return None
    return 1 << mask - network.prefixlen if mask >= network.prefixlen else 0


@lru_cache(maxsize=256)
def _hosts(cidr: str) -> int | None:
    try:
        return max(ip_network(cidr, strict=False).num_addresses - 2, 0)
    except ValueError:
        return None
