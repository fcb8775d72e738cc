"""Small workloads as manifests, and nodes and pods as they are stored."""

import json

from webhook.model.quantity import Quantity

POOL = "worker.gardener.cloud/pool"
ZONE, HOSTNAME = "topology.kubernetes.io/zone", "kubernetes.io/hostname"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def container(cpu="1", memory="1Gi", name="c", key="requests", **more):
    return {"name": name, "image": "none", "resources": {key: {"cpu": cpu, "memory": memory}}, **more}


def workload(name="web", replicas=1, cpu="1", memory="1Gi", kind="Deployment", **spec):
    template = {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container(cpu, memory)], **spec}}
    body = {"parallelism" if "Job" in kind else "replicas": replicas, "template": template}
    return {
        "kind": kind,
        "metadata": {"name": name},
        "spec": {"jobTemplate": {"spec": body}} if kind == "CronJob" else body,
    }


def apart(name, key=HOSTNAME):
    return {
        "affinity": {
            "podAntiAffinity": {REQUIRED: [{"topologyKey": key, "labelSelector": {"matchLabels": {"app": name}}}]}
        }
    }


def spread(name, key=ZONE):
    constraint = {"maxSkew": 1, "topologyKey": key, "whenUnsatisfiable": "DoNotSchedule"}
    return {"topologySpreadConstraints": [constraint | {"labelSelector": {"matchLabels": {"app": name}}}]}


def needs(key, operator, *values):
    terms = [{"matchExpressions": [{"key": key, "operator": operator, "values": list(values)}]}]
    return {"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}}


def on_gpus(name, gpus=1, **more):
    asked = {
        "name": "c",
        "image": "none",
        "resources": {"limits": {"cpu": "2", "memory": "8Gi", "nvidia.com/gpu": gpus}},
    }
    return workload(name, containers=[asked], tolerations=[{"key": "nvidia.com/gpu", "operator": "Exists"}], **more)


def node(name, pool="a", memory="59Gi", reserved="1124Mi", cpu="16", zone="eu-west-1a", labels=(), taints=()):
    """With Gardener's static reservation, and its eviction threshold."""
    capacity = {"cpu": cpu, "memory": memory, "pods": "110", "ephemeral-storage": "96Gi"}
    left = {
        "cpu": f"{Quantity.parse(cpu).milli - 80}m",
        "memory": str(Quantity.parse(memory).value - Quantity.parse(reserved).value),
        "ephemeral-storage": "91Gi",
    }
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": name, "labels": {HOSTNAME: name, POOL: pool, ZONE: zone, **dict(labels)}},
        "spec": {"taints": list(taints)},
        "status": {"capacity": capacity, "allocatable": capacity | left},
    }


def pod(name, on, memory="1Gi", cpu="100m", owner=None, namespace="shop", **spec):
    """`owner` is like `StatefulSet db`."""
    metadata = {"name": name, "namespace": namespace, "labels": {"app": name.rpartition("-")[0] or name}}
    if owner:
        kind, owners_name = owner.split()
        metadata["ownerReferences"] = [{"apiVersion": "apps/v1", "kind": kind, "name": owners_name, "uid": "1"}]
    spec = {"containers": [container(cpu, memory)], **({"nodeName": on} if on else {}), **spec}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec, "status": {"phase": "Running"}}


def claiming(name):
    return {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": name}}]}


def volume(claim, zone, key="topology.ebs.csi.aws.com/zone", namespace="shop"):
    affinity = needs(key, "In", zone)["affinity"]["nodeAffinity"][REQUIRED]
    spec = {"claimRef": {"namespace": namespace, "name": claim}, "nodeAffinity": {"required": affinity}}
    return {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": f"pv-{claim}"}, "spec": spec}


def listed(*items):
    return json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
