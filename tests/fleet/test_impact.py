"""Who loses what: from the Shoot alone, and with its nodes and pods."""

import pytest
import yaml

from tests.support.objects import REFRESH, STATIC, A, B, pool, profile, shoot
from tests.support.workloads import (
    HOSTNAME,
    POOL,
    REQUIRED,
    ZONE,
    apart,
    claiming,
    container,
    listed,
    needs,
    node,
    pod,
    volume,
    workload,
)

M64 = "m6i.4xlarge"
"""A real one reports 59Gi here. Its pods get 57.9Gi today, and 53.4Gi afterwards."""
OWN = {"kubeReserved": STATIC}
TAINT = {"key": "dedicated", "value": "x", "effect": "NoSchedule"}


def stored(*pools, **more):
    document = shoot(*pools, kubelet={"kubeReserved": STATIC}, **more)
    document["metadata"]["uid"] = "1"
    return document


@pytest.fixture
def impacts(run, write):
    def impacts(pools, *objects, flags=()):
        flags = [*flags, *(["--workload", write("dump.json", listed(*objects))] if objects else [])]
        [result] = run("audit -o json", write("s.yaml", stored(*pools)), *flags).data["results"]
        impacts.notes = result["notes"]
        return {each["name"]: each["impact"] for each in result["pools"]}

    return impacts


def test_from_the_shoot_alone(impacts, write):
    prices = write("prices.csv", "instanceType,hourlyPrice\nm6i.large,0.1\n")
    pools = [
        pool("grows", minimum=0, maximum=20),
        pool("fixed", M64, 3, 3),
        pool("single", maximum=1),
        pool("parked", minimum=0, maximum=0),
        pool("gains", "t3.small", 1, 1),
        pool("own", kubelet=OWN),
    ]
    found = impacts(pools, flags=["--prices", prices])
    assert found["grows"] == {
        "memoryLostPercent": 12.7,  # 819.2Mi of 7.4Gi less 1Gi and 100Mi.
        "extraNodes": {"minimum": 0, "maximum": 3},
        "extraMonthlyCost": {"minimum": 0, "maximum": 219},
        "risks": [],
        "stranded": [],
        "estimated": True,
    }
    assert {name: each and each["risks"] for name, each in found.items()} == {
        "grows": [],
        "fixed": ["fixed-size"],
        "single": ["single-node", "fixed-size"],
        "parked": [],
        "gains": [],
        "own": None,
    }
    assert (found["fixed"]["extraMonthlyCost"], found["gains"]["extraNodes"]) == (None, {"minimum": 0, "maximum": 0})
    assert found["gains"]["memoryLostPercent"] < 0


AFTER = 59 * 2**30 - 5884105192 - 100 * 2**20
AGENT = pod("agent-x", "n1", "1Gi", owner="DaemonSet agent", namespace="kube-system")
LARGER = pool("b", "r6i.4xlarge", 0, 1, kubelet=OWN)


def database(memory="54Gi", **spec):
    return pod("db-0", "n1", memory, owner="StatefulSet db", **spec)


@pytest.mark.parametrize(
    ("others", "objects", "is_stranded"),
    [
        ([], [database()], True),
        ([], [database(str(AFTER))], False),
        ([], [database(str(AFTER + 1))], True),
        ([], [database("53Gi"), AGENT], True),
        ([], [database("53Gi"), pod("agent-n1", "n1", "1Gi", owner="Node n1")], True),
        ([], [database("53Gi"), workload("agent", kind="DaemonSet")], True),
        ([], [database("1Gi", containers=[container("15900m")])], True),
        ([], [database("1Gi", initContainers=[container(memory="54Gi")])], True),
        ([], [database() | {"status": {"phase": "Succeeded"}}, pod("other", "n1")], False),
        ([], [database(nodeSelector={HOSTNAME: "n1"})], True),
        ([], [database("50Gi", nodeSelector={HOSTNAME: "n1"})], False),
        # Another pool can take it, unless it may not go there.
        ([LARGER], [database()], False),
        ([LARGER | {"maximum": 0}], [database()], True),
        ([LARGER | {"taints": [TAINT]}], [database()], True),
        ([LARGER | {"taints": [TAINT]}], [database(tolerations=[TAINT])], False),
        ([LARGER], [database(nodeSelector={POOL: "a"})], True),
        ([LARGER], [database(nodeSelector={"worker.garden.sapcloud.io/group": "a"})], True),
        ([LARGER], [database(nodeSelector={"feature.node.kubernetes.io/x": "1"})], True),
        ([LARGER], [database(**needs(POOL, "NotIn", "b"))], True),
        ([LARGER | {"labels": {"tier": "3"}}], [database(**needs("tier", "Gt", "2"))], False),
        ([LARGER | {"labels": {"tier": "3"}}], [database(**needs("tier", "Lt", "2"))], True),
        ([LARGER], [database(containers=[{"resources": {"limits": {"memory": "54Gi", "x.org/fpga": 1}}}])], True),
        ([LARGER], [database(**claiming("data"))], False),
        ([LARGER | {"zones": [B]}], [database(**claiming("data"))], True),
        ([LARGER | {"zones": [B]}], [database(**claiming("data")), volume("data", A)], True),
        (
            [LARGER | {"zones": [B]}],
            [
                database(**claiming("data")),
                volume("data", A) | {"spec": {"claimRef": {"namespace": "shop", "name": "data"}}},
            ],
            False,
        ),
        # A DaemonSet's pod no longer shows that it is only for the other pool.
        (
            [LARGER | {"taints": [TAINT]}],
            [database("53Gi"), node("n2", "b"), AGENT | {"spec": AGENT["spec"] | {"nodeName": "n2"}}],
            False,
        ),
    ],
)
def test_pod_too_large(impacts, others, objects, is_stranded):
    found = impacts([pool(type=M64), *others], node("n1"), *objects)["a"]
    assert (found["risks"], found["stranded"]) == ((["pod-too-large"], ["shop/db-0"]) if is_stranded else ([], []))
    assert (found["memoryLostPercent"], found["estimated"]) == (7.7, False)


def test_the_smallest_real_node_counts_without_its_huge_pages(impacts):
    pools, fits = [pool(type=M64)], database("53Gi")
    assert impacts(pools, node("n1"), node("n2", memory="58Gi"), fits)["a"]["stranded"] == ["shop/db-0"]
    (paged := node("n1"))["status"]["capacity"]["hugepages-2Mi"] = "1Gi"
    assert impacts(pools, paged, fits)["a"]["stranded"] == ["shop/db-0"]


def test_a_formula_can_take_the_disk_too(impacts, write):
    scratch = pod("build", "n1", containers=[{"resources": {"requests": {"ephemeral-storage": "60Gi"}}}])
    pools, gke = [pool(type=M64, volume={"size": "100Gi"})], write("c.yaml", {"reservation": {"formula": "gke"}})
    assert impacts(pools, node("n1"), scratch)["a"]["stranded"] == []
    assert impacts(pools, node("n1"), scratch, flags=["--config", gke])["a"]["stranded"] == ["shop/build"]


def test_a_daemon_set_can_be_too_large_itself(impacts):
    agent = pod("agent-x", "n1", "54Gi", owner="DaemonSet agent")
    assert impacts([pool(type=M64)], node("n1"), agent)["a"]["stranded"] == ["shop/agent-x"]


def test_manifests_stand_on_estimated_nodes_with_gardeners_own_pods(impacts):
    def found(memory, **spec):
        return impacts([pool(type=M64)], workload("db", memory=memory, kind="StatefulSet", **spec))["a"]

    assert (found("53Gi")["stranded"], found("53.5Gi")["stranded"], found("53Gi")["estimated"]) == ([], ["db"], True)
    assert found("54Gi", nodeSelector={"labelled-by": "something-else"})["stranded"] == ["db"]
    assert found("58.5Gi")["stranded"] == ["db"]  # It may well run today, on a node that reports more.
    assert found("54Gi", replicas=0)["stranded"] == ["db"]
    assert found("63Gi")["stranded"] == []
    assert impacts.notes == ["left out, since no node has room for them before or after: db"]


ZONAL_AFFINITY = {"podAffinity": {REQUIRED: [{"topologyKey": ZONE, "labelSelector": {}}]}}


@pytest.mark.parametrize(
    ("zone", "spec", "is_stranded", "is_noted"),
    [
        (B, {}, False, False),
        (B, claiming("data"), True, False),
        (B, {"affinity": ZONAL_AFFINITY}, True, True),
        (A, {"affinity": ZONAL_AFFINITY}, False, True),
        (A, {"nodeSelector": {"disk": "ssd"}}, True, True),
    ],
)
def test_a_manifest_may_run_in_either_pool(impacts, zone, spec, is_stranded, is_noted):
    found = impacts([pool(type=M64), LARGER | {"zones": [zone]}], workload("db", memory="54Gi", **spec))["a"]
    assert (found["stranded"], "not modelled: db" in "".join(impacts.notes)) == (["db"] * is_stranded, is_noted)


def test_a_node_that_takes_no_pods_is_no_way_out(impacts):
    def risks(maximum, *others):
        return impacts([pool(type=M64), LARGER | {"maximum": maximum}], node("n1"), database(), *others)["a"]["risks"]

    cordoned = node("b1", "b", "118Gi") | {"spec": {"unschedulable": True}}
    assert (risks(1, cordoned), risks(2, cordoned)) == (["pod-too-large"], [])
    full = node("b1", "b", "118Gi"), pod("x", "b1", "100Gi")
    assert risks(2, *full, node("b2", "b", "118Gi", taints=[TAINT])) == ["beyond-maximum"]
    assert "these may stay pending: shop/db-0" in impacts.notes


def test_a_node_that_is_made_up_does_not_move_the_totals(impacts):
    found = impacts([pool(type=M64)], node("n1", memory=str(59 * 2**30 - AFTER + 1)), database())["a"]
    assert (found["extraNodes"]["maximum"], found["estimated"]) == (1, True)


def test_a_stranded_pod_counts_whatever_min_change_says(run, write):
    cloud = write("p.yaml", profile({M64: {"memory": "1Gi", "cpu": "2"}}))
    dump = write("w.json", listed(node("n1"), pod("x", "n1", cpu="15")))
    summary = run("audit -o json", write("s.yaml", stored(pool(type=M64))), "--workload", dump, profiles=cloud).data[
        "summary"
    ]
    assert (summary["impact"]["poolsByRisk"]["pod-too-large"], summary["impact"]["strandedPods"]) == (1, 1)


def two_to_a_node(nodes, memory="28Gi", **spec):
    pods = (pod(f"web-{index}", f"n{index // 2}", memory, owner="ReplicaSet web", **spec) for index in range(2 * nodes))
    return [*(node(f"n{index}") for index in range(nodes)), *pods]


@pytest.mark.parametrize(
    ("pools", "objects", "is_beyond"),
    [
        ([pool(type=M64, maximum=3)], two_to_a_node(2), True),
        ([pool(type=M64, maximum=4)], two_to_a_node(2), False),
        ([pool(type=M64, maximum=2)], two_to_a_node(2, "26Gi"), False),
        ([pool(type=M64, maximum=3)], [workload(replicas=4, memory="28Gi")], True),
        ([pool(type=M64, maximum=4)], [workload(replicas=4, memory="28Gi")], False),
        ([pool(type=M64, maximum=2)], [*two_to_a_node(2, "26Gi"), pod("pending-anyway", None, "40Gi")], False),
        # Their zone has half of the maximum.
        ([pool(type=M64, maximum=6, zones=[A, B])], two_to_a_node(2, **claiming("data")), True),
        ([pool(type=M64, maximum=6, zones=[A, B])], two_to_a_node(2), False),
        # The room of another pool counts, as far as its own pods leave any.
        ([pool(type=M64, maximum=3), LARGER], two_to_a_node(2), False),
        (
            [pool(type=M64, maximum=3), LARGER],
            [*two_to_a_node(2), node("b1", "b", "118Gi"), pod("x", "b1", "100Gi")],
            True,
        ),
        (
            [pool(type=M64, maximum=3), LARGER],
            [workload(replicas=4, memory="28Gi"), workload("x", memory="100Gi")],
            True,
        ),
        # One that overflows cannot join a replica of its own.
        (
            [pool(type=M64, maximum=2)],
            [
                node("n1"),
                node("n2"),
                pod("big", "n1", "50Gi"),
                pod("web-0", "n1", "5Gi", **apart("web")),
                pod("web-1", "n2", "5Gi"),
            ],
            True,
        ),
        (
            [pool(type=M64, maximum=2)],
            [
                node("n1"),
                node("n2"),
                pod("big", "n1", "40Gi"),
                pod("web-0", "n1", "5Gi", **apart("web")),
                pod("web-1", "n2", "5Gi"),
            ],
            False,
        ),
    ],
)
def test_beyond_maximum(impacts, pools, objects, is_beyond):
    found = impacts(pools, *objects)["a"]
    assert (found["risks"], found["stranded"]) == (["beyond-maximum"] * is_beyond, [])


@pytest.mark.parametrize(
    ("shoots", "objects", "says"),
    [
        (2, [database()], "--workload is for one Shoot, and there are more"),
        (1, [node("n1", "elsewhere"), database()], "are they another Shoot's?"),
        (1, [node("n1")], "no Deployment"),
        (1, [node("n1") | {"status": {"capacity": {"memory": "much"}}}, database()], "status.capacity.memory"),
        (1, [workload(replicas=10**9)], "at most 150000"),
    ],
)
def test_a_workload_that_cannot_be_used(run, write, shoots, objects, says):
    fleet = write("s.yaml", yaml.safe_dump_all([stored(name=f"s{index}") for index in range(shoots)]))
    done = run("audit", fleet, "--workload", write("w.json", listed(*objects)), status=2)
    assert (says in done.stderr, done.stdout) == (True, "")


def manifest(*pools, **more):
    return shoot(
        *(each | {"volume": {"type": "gp3", "size": "50Gi"}} for each in pools),
        kubernetes={"version": "1.33.5"},
        **more,
    )


@pytest.mark.parametrize("old", ["manifest", "dump"])
@pytest.mark.parametrize(
    "objects", [[node("n1"), database()], [workload("db", memory="54Gi")]], ids=["pods", "manifests"]
)
@pytest.mark.parametrize(
    ("new", "is_stranded"),
    [
        (manifest(pool(type=M64), annotations={REFRESH: "all"}), True),
        (manifest(pool(type=M64, kubelet={"kubeReserved": {"memory": "6Gi"}})), True),
        (manifest(pool(type="m6i.xlarge")), True),
        (manifest(pool("renamed", M64)), True),
        (manifest(pool(type=M64, taints=[TAINT])), True),
        (manifest(pool(type="r6i.4xlarge")), False),
        (manifest(pool(type=M64, maximum=2)), False),
        (manifest(pool(type=M64, machine={"image": {"name": "gardenlinux", "version": "1877.2.0"}})), False),
    ],
)
def test_plan_fails_for_a_stranded_pod(run, write, old, objects, new, is_stranded):
    before = manifest(pool(type=M64))
    if old == "dump":
        before["metadata"]["uid"], before["spec"]["kubernetes"]["kubelet"] = "1", OWN
    flags = "--old", write("old.yaml", before), "--workload", write("w.json", listed(*objects))
    data = run("plan -o json", write("new.yaml", new), *flags, status=int(is_stranded)).data
    [found] = [each["impact"] for each in data["shoots"][0]["pools"] if each["name"] == "a"]
    assert (data["shoots"][0]["allowed"], len(found["stranded"]), data["summary"]["strandedPods"]) == (
        True,
        is_stranded,
        is_stranded,
    )


def test_each_format_of_plan_names_the_pod(run, write):
    new, old = manifest(pool(type="m6i.xlarge")), manifest(pool(type=M64))
    flags = (
        write("new.yaml", new),
        "--old",
        write("old.yaml", old),
        "--workload",
        write("w.json", listed(node("n1"), database())),
    )
    for output in ("text", "markdown", "junit", "sarif"):
        assert "fits no node afterwards: shop/db-0" in run("plan", *flags, "--output", output, status=1).output
    write("new.yaml", manifest(pool(type=M64), annotations={REFRESH: "all"}))
    text = run("plan", *flags, status=1).stdout
    assert ("for pods: 15920m and 57.9Gi -> 15890m and 53.4Gi" in text, "estimate" in text) == (True, False)
    for side, document in (("new.yaml", new), ("old.yaml", old)):
        write(side, yaml.safe_dump_all([document, document | {"metadata": {"name": "t"}}]))
    assert "is for one Shoot" in run("plan", *flags, status=2).stderr


def test_explain_plan_and_fit_agree(run, write):
    file, room = write("s.yaml", manifest(pool(type=M64))), {"cpuMilli": 15890, "memoryBytes": 57576553188}
    assert run("explain -o json", file).data["results"][0]["pools"][0]["allocatable"] == room
    empty = write("old.yaml", "")
    assert run("plan -o json", file, "--old", empty).data["shoots"][0]["pools"][0]["allocatable"]["after"] == room
    fit = f"fit --region eu-west-1 --cpu 1 --memory 1Gi --include {M64}"
    assert run(f"{fit} -o json").data["candidates"][0]["allocatable"] == room
    for command in (f"explain {file}", f"plan {file} --old {empty}", fit):
        assert "is an estimate" in run(command).stdout
