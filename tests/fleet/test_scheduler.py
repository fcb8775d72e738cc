"""What `fit` proposes and what `audit` foresees, before a real kube-scheduler."""

import json
import os
import random
from collections import Counter
from contextlib import suppress

import pytest
import yaml

from dev.control_plane import NAMESPACE
from dev.process import Process, wait_for
from tests.support.objects import A, B, pool, shoot
from tests.support.workloads import (
    HOSTNAME,
    POOL,
    ZONE,
    apart,
    container,
    listed,
    needs,
    node,
    on_gpus,
    pod,
    spread,
    workload,
)
from webhook.model.quantity import Quantity

PODS, NODES = f"/api/v1/namespaces/{NAMESPACE}/pods", "/api/v1/nodes"


@pytest.fixture(scope="module")
def scheduled(plane, programs):
    program = programs("kube-scheduler")["kube-scheduler"]
    flags = [f"--kubeconfig={plane.kubeconfig}", "--secure-port=0", "--bind-address=127.0.0.1", "--leader-elect=false"]
    with Process([program, *flags], plane.folder / "scheduler.log"):
        yield plane


def generated(seed):
    rng = random.Random(seed)

    def some(name, **spec):
        return workload(
            name, rng.randint(1, 6), f"{rng.randrange(100, 3500, 50)}m", f"{rng.randrange(256, 12000)}Mi", **spec
        )

    own = {"nodeSelector": {"team": "data"}, "tolerations": [{"key": "team", "operator": "Exists"}]}
    special = [
        some("apart", **apart("apart")),
        some("spread", **spread("spread")),
        some("pinned", **needs(ZONE, "In", B)),
        some("arm", nodeSelector={"kubernetes.io/arch": "arm64"}),
        some("own", **own),
        some("sidecar", initContainers=[container("500m", name="i", restartPolicy="Always")]),
        on_gpus("gpu", replicas=2),
    ]
    return [*(some(f"w{index}") for index in range(4)), *rng.sample(special, rng.randint(0, 5))]


def create(plane, path, document):
    status, body = plane.request("POST", path, document)
    assert status == 201, body


@pytest.fixture
def proposed(run):
    return lambda documents: (
        run("fit --workload=- --region=eu-west-1 -o json", stdin=yaml.safe_dump_all(documents)).data
    )


def clear(plane):
    plane.request("DELETE", f"{PODS}?gracePeriodSeconds=0")
    plane.request("DELETE", NODES)


def add_node(plane, name, labels, room, taints=()):
    node = {"kind": "Node", "apiVersion": "v1", "metadata": {"name": name, "labels": {**labels, HOSTNAME: name}}}
    create(plane, NODES, node | {"status": {"capacity": room, "allocatable": room}})
    # This also lifts the taint that a node has until its kubelet reports.
    assert plane.request("PUT", f"{NODES}/{name}", node | {"spec": {"taints": list(taints)}})[0] == 200


def unbound(plane):
    return json.loads(plane.request("GET", f"{PODS}?fieldSelector=spec.nodeName=")[1])["items"]


def test_a_pool_for_one_zone_has_room_when_other_pods_fill_that_zone(proposed):
    """With a single node, the real scheduler left pods pending in one run of three."""
    [pinned] = [each for each in proposed(generated(10))["workers"] if each["zones"] == [B]]
    assert (pinned["minimum"], pinned["maximum"]) == (1, 3)


@pytest.mark.parametrize("seed", range(12))
def test_every_pod_is_bound(scheduled, proposed, seed):
    documents = generated(seed)
    proposal = proposed(documents)
    clear(scheduled)
    for worker, found in zip(proposal["workers"], proposal["pools"], strict=True):
        room = found["allocatable"]
        room = {
            "cpu": f"{room['cpuMilli'] - 313}m",  # Less Gardener's own pods.
            "memory": room["memoryBytes"] - 385 * 2**20,
            "nvidia.com/gpu": room["gpu"],
            "pods": room["pods"],
        }
        for index in range(worker["maximum"]):
            name, zone = f"{worker['name']}-{seed}-{index}", worker["zones"][index % len(worker["zones"])]
            labels = {ZONE: zone, "kubernetes.io/arch": worker["machine"]["architecture"], **worker.get("labels", {})}
            add_node(scheduled, name, labels, room, worker.get("taints", ()))
    for each in documents:
        template = each["spec"]["template"]
        for index in range(each["spec"]["replicas"]):
            metadata = template["metadata"] | {"name": f"{each['metadata']['name']}-{seed}-{index}"}
            create(scheduled, PODS, {"kind": "Pod", "apiVersion": "v1", "metadata": metadata, "spec": template["spec"]})

    with suppress(TimeoutError):
        wait_for(lambda: not unbound(scheduled), "every Pod to be bound", 20)
    assert {each["metadata"]["name"]: each["status"].get("conditions") for each in unbound(scheduled)} == {}


TAINT = {"key": "dedicated", "value": "x", "effect": "NoSchedule"}
MACHINES = {"m6i.xlarge": (4000, 15500, 80, 2791728742), "m6i.4xlarge": (16000, 62000, 110, 5884105192)}
"""What a node reports, in millicores and Mi, and what the formula reserves of it."""


def running(seed):
    """Pools whose nodes are well filled today, and the pods on each node."""
    rng, pools, nodes = random.Random(seed), [], []
    for name in "ab"[: rng.randint(1, 2)]:
        machine, size = rng.choice(list(MACHINES)), rng.randint(1, 3)
        taints = [TAINT] if name == "b" and rng.random() < 0.4 else []
        pools.append(pool(name, machine, maximum=size + rng.choice([0, 0, 1]), taints=taints))
        cpu, memory, *_ = MACHINES[machine]
        for index in range(size):
            host, free, pods = f"{name}{index}-{seed}", int((memory - 1424) * rng.uniform(0.55, 1)), []
            while free > 500:
                asked = min(free, int(memory * rng.choice([0.05, 0.1, 0.2, 0.4, 1]) * rng.uniform(0.5, 1)))
                spec = rng.choice([{}, {"nodeSelector": {POOL: name}}, apart(f"p{len(pods)}")])
                spec |= {"tolerations": [TAINT]} if taints or rng.random() < 0.3 else {}
                cores = f"{int(cpu * 0.9 * asked / memory * rng.random()) + 1}m"
                pods.append(
                    pod(f"p{len(pods)}-{host.replace('-', 'x')}", host, f"{asked}Mi", cores, None, NAMESPACE, **spec)
                )
                free -= asked
            nodes.append((node(host, name, f"{memory}Mi", cpu=f"{cpu}m", taints=taints), pods))
    return pools, nodes


class Roll:
    """The new nodes, each less its DaemonSet, and an autoscaler that adds one while a pod that could use it waits."""

    def __init__(self, plane, pools, name):
        self.plane, self.name, self.sizes = plane, name, Counter()
        self.pools, self.pending = {each["name"]: each for each in pools}, {}
        clear(plane)

    def room(self, name):
        cpu, memory, reserved_cpu, reserved = MACHINES[self.pools[name]["machine"]["type"]]
        return {"cpu": f"{cpu - reserved_cpu - 100}m", "memory": (memory - 400) * 2**20 - reserved, "pods": 109}

    def grow(self, name):
        if may_grow := self.sizes[name] < self.pools[name]["maximum"]:
            self.sizes[name] += 1
            host, taints = f"{self.name}-{name}{self.sizes[name]}", self.pools[name]["taints"]
            add_node(self.plane, host, {POOL: name, ZONE: A}, self.room(name), taints)
        return may_grow

    def pools_for(self, pod):
        asked = Quantity.parse(pod["spec"]["containers"][0]["resources"]["requests"]["memory"]).value
        names = sorted(self.pools, key=lambda each: each != pod["spec"]["nodeName"][0])
        names = [each for each in names if "tolerations" in pod["spec"] or not self.pools[each]["taints"]]
        selected = pod["spec"].get("nodeSelector", {}).get(POOL)
        return [each for each in names if selected in (None, each) and asked <= self.room(each)["memory"]]

    def start(self, pods):
        pods = {each["metadata"]["name"]: each for each in pods}
        while pods:
            for each in pods.values():
                create(self.plane, PODS, each | {"spec": each["spec"] | {"nodeName": None}})
            wait_for(lambda: all(each["status"].get("conditions") for each in unbound(self.plane)), "a verdict")
            pods = {name: pods[name] for name in (each["metadata"]["name"] for each in unbound(self.plane))}
            for name in pods:
                self.plane.request("DELETE", f"{PODS}/{name}?gracePeriodSeconds=0")
            if not any(self.grow(name) for each in pods.values() for name in self.pools_for(each)):
                self.pending |= pods
                return


@pytest.mark.parametrize("seed", range(*map(int, os.environ.get("SCHEDULER_SEEDS", "10").split())))
def test_no_pod_that_stays_pending_is_missed(scheduled, run, write, seed, record_property):
    pools, nodes = running(seed)
    agents = (
        pod("agent-" + (name := host["metadata"]["name"]), name, "300Mi", owner="DaemonSet agent") for host, _ in nodes
    )
    everyone = sorted((each for _, pods in nodes for each in pods), key=lambda each: each["metadata"]["name"])
    dump = write("dump.json", listed(*(host for host, _ in nodes), *agents, *everyone))
    [result] = run("audit -o json", write("s.yaml", shoot(*pools)), "--workload", dump).data["results"]
    impacts = [each["impact"] for each in result["pools"]]

    roll, homes = Roll(scheduled, pools, f"roll{seed}"), [host["metadata"]["labels"][POOL] for host, _ in nodes]
    if seed % 2:  # One by one.
        for home, (_, pods) in zip(homes, nodes, strict=True):
            roll.grow(home)
            roll.start(pods)
    else:
        for home in homes:
            roll.grow(home)
        roll.start(everyone)
    again, roll.pending = roll.pending, {}
    roll.start(again.values())

    too_large = {f"{NAMESPACE}/{name}" for name, each in roll.pending.items() if not roll.pools_for(each)}
    assert {name for each in impacts for name in each["stranded"]} == too_large
    is_foreseen, is_so = any("beyond-maximum" in each["risks"] for each in impacts), len(roll.pending) > len(too_large)
    record_property("beyond-maximum", f"foreseen={is_foreseen} pending={is_so} too-large={bool(too_large)}")
    assert is_foreseen or not is_so
