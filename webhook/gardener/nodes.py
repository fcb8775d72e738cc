"""What Gardener puts on each node: labels, and pods of its own."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from webhook.gardener.defaults import cri
from webhook.model.profile import MachineType
from webhook.model.quantity import MI
from webhook.model.settings import dig
from webhook.model.shoot import Shoot
from webhook.model.shoot_fields import Worker

ARCH, OS, HOSTNAME = "kubernetes.io/arch", "kubernetes.io/os", "kubernetes.io/hostname"
ZONE, REGION = "topology.kubernetes.io/zone", "topology.kubernetes.io/region"
INSTANCE_TYPE, ROLE = "node.kubernetes.io/instance-type", "node.kubernetes.io/role"
POOL, SYSTEM_COMPONENTS = "worker.gardener.cloud/pool", "worker.gardener.cloud/system-components"
OF_EVERY_NODE = (ARCH, OS, ZONE, REGION, INSTANCE_TYPE, ROLE)

_SYNONYMS = {
    "beta.kubernetes.io/arch": ARCH,
    "beta.kubernetes.io/os": OS,
    "beta.kubernetes.io/instance-type": INSTANCE_TYPE,
    "failure-domain.beta.kubernetes.io/zone": ZONE,
    "failure-domain.beta.kubernetes.io/region": REGION,
    "worker.garden.sapcloud.io/group": POOL,
}


def usual_label(key: str) -> str:
    """Each storage driver has a key of its own for the zone, such as `topology.ebs.csi.aws.com/zone`."""
    return ZONE if key.startswith("topology.") and key.endswith("/zone") else _SYNONYMS.get(key, key)


def zone_label(region: str, zone: str) -> str:
    """Azure's profile has the zone `1`, and its nodes have `westeurope-1`."""
    return f"{region}-{zone}" if zone.isdecimal() else zone


def node_labels(machine: MachineType, region: str, zone: str, of_pool: Mapping[str, str]) -> dict[str, str]:
    of_machine = {ARCH: machine.architecture, OS: "linux", INSTANCE_TYPE: machine.name, ROLE: "node"}
    return {**of_pool, **of_machine, REGION: region, ZONE: zone_label(region, zone)}


def pool_labels(worker: Worker, document: Any) -> dict[str, str]:
    """`NodeLabelsForWorkerPool`. `document` is the pool with all its fields."""
    own, runtimes = dig(document, "labels"), dig(document, "cri", "containerRuntimes")
    labels = {key: str(value) for key, value in own.items()} if isinstance(own, dict) else {}
    for each in runtimes if isinstance(runtimes, list) else ():
        labels[f"containerruntime.worker.gardener.cloud/{dig(each, 'type')}"] = "true"
    if worker.system_components.allow:
        labels[SYSTEM_COMPONENTS] = "true"
    return labels | {POOL: worker.name, "worker.gardener.cloud/cri-name": cri(worker)}


class Daemon(NamedTuple):
    """A DaemonSet in `kube-system`, with the requests that it starts with."""

    name: str
    cpu_milli: int
    memory: int


KUBE_PROXY = Daemon("kube-proxy", 20, 64 * MI)
"""There is one for each pool, named after it."""
_ALWAYS = (
    Daemon("apiserver-proxy", 20, 45 * MI),
    Daemon("node-exporter", 3, 50 * MI),
    Daemon("node-problem-detector", 20, 20 * MI),
    Daemon("csi-driver-node", 0, 106 * MI),
)
"""From `pkg/component`. The storage driver is the AWS provider's, and stands for the others'."""
_NODE_LOCAL_DNS = Daemon("node-local-dns", 30, 35 * MI)
CALICO, CILIUM = Daemon("calico-node", 250, 100 * MI), Daemon("cilium", 100, 400 * MI)
"""From the networking extensions' charts. Cilium's agent is counted with its Envoy."""


def daemons_of(shoot: Shoot | None) -> list[Daemon]:
    if shoot is None:
        return [KUBE_PROXY, CALICO, *_ALWAYS]
    spec = shoot.spec
    optional = {
        KUBE_PROXY: spec.kubernetes.kube_proxy.enabled,
        _NODE_LOCAL_DNS: spec.system_components.node_local_dns.enabled,
    }
    network = CILIUM if spec.networking.type == "cilium" else CALICO
    return [*(each for each, is_on in optional.items() if is_on), network, *_ALWAYS]
