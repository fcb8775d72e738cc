"""Small workloads, as manifests."""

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
