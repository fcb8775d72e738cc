"""The share of the pod range that each node gets."""

from collections.abc import Iterable

from webhook.gardener.defaults import max_pods
from webhook.model.shoot import Shoot

_IPV6_MASK = 64


def ipv4_mask(shoot: Shoot, pools_max_pods: Iterable[int] = ()) -> int:
    """`calculateDefaultNodeCIDRMaskSize`: unless it is set, twice the addresses that the highest `maxPods` needs."""
    if mask := shoot.spec.kubernetes.kube_controller_manager.node_cidr_mask_size:
        return mask
    pods = max(max_pods(shoot.kubelet), 1, *pools_max_pods)
    return 32 - (2 * pods - 1).bit_length()


def ipv6_mask(shoot: Shoot) -> int:
    """`SetDefaults_Shoot`. Beside IPv4, `nodeCIDRMaskSize` is that family's."""
    masks = shoot.spec.kubernetes.kube_controller_manager
    shared = None if "IPv4" in shoot.spec.networking.ip_families else masks.node_cidr_mask_size
    return masks.node_cidr_mask_size_ipv6 or shared or _IPV6_MASK


def pod_addresses(shoot: Shoot) -> int | None:
    """`ValidateNodeCIDRMaskWithMaxPod`: the highest `maxPods` that is admitted. None if there is no bound."""
    if shoot.spec.networking.ip_families == ["IPv6"]:
        return None
    mask = ipv4_mask(shoot)
    return (1 << 32 - mask) - 2 if 0 < mask <= 30 else None


def may_address_pods_by_eni(shoot: Shoot) -> bool:
    """Gardener's Calico and Cilium give pods addresses from the node's own range, with or without an overlay."""
    return shoot.spec.provider.type in ("aws", "") and shoot.spec.networking.type not in ("calico", "cilium")
