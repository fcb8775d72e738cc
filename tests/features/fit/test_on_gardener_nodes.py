"""What a real node has, and a real Shoot, that a manifest does not show."""

import pytest
import yaml

from tests.features.fit.conftest import shapes
from tests.support.garden import Garden
from tests.support.objects import STATIC, ZONES, A, B, C, pool, profile, shoot
from tests.support.workloads import POOL, ZONE, claiming, needs, pod, spread, volume, workload

ONLY = ("--region=eu-west-1", "--include=m6i.large")


def asking(name="web", replicas=1, **requests):
    requests = {key.replace("_", "-"): value for key, value in requests.items()}
    return workload(name, replicas, containers=[{"resources": {"requests": requests}}])


def test_gardeners_own_pods_get_their_room(fit):
    assert shapes(fit(workload(cpu="1617m"), flags=ONLY)) == [("m6i.large", 1, 1, 1)]
    fit(workload(cpu="1618m"), flags=ONLY, status=1)


@pytest.mark.parametrize(
    ("name", "spec", "instead_of"),
    [
        ("kube-proxy-old-v1.33", {"nodeSelector": {POOL: "old"}}, 20),
        ("cilium", {}, 250),
        ("csi-driver-node-disk", {}, 0),
    ],
)
def test_a_dump_knows_their_requests_better(fit, name, spec, instead_of):
    pods = [
        pod(f"p{cpu}", "n1", cpu=f"{cpu}m", owner=f"DaemonSet {name}", namespace="kube-system", **spec)
        for cpu in (5, 100)
    ]
    room = 1617 + instead_of - 100
    fit(workload(cpu=f"{room}m"), *pods, flags=ONLY)
    fit(workload(cpu=f"{room + 1}m"), *pods, flags=ONLY, status=1)


@pytest.mark.parametrize(
    ("replicas", "storage", "formula", "size"),
    [(1, "1Gi", "gardener", 50), (1, "60Gi", "gardener", 100), (9, "60Gi", "gardener", 230), (1, "60Gi", "gke", 170)],
)
def test_the_volume_holds_the_pods_of_a_node(fit, write, replicas, storage, formula, size):
    config = write("c.yaml", {"reservation": {"formula": formula}})
    data = fit(asking(replicas=replicas, cpu="500m", ephemeral_storage=storage), flags=[*ONLY, "--config", config])
    assert (data["workers"][0]["volume"]["size"], data["notModelled"]) == (f"{size}Gi", [])


def test_an_existing_pool_with_too_small_a_disk_takes_nothing(fit, write):
    file = write("s.yaml", shoot(pool(volume={"type": "gp3", "size": "50Gi"})))
    taken = [
        bool(fit(asking(ephemeral_storage=each), flags=["--shoot", file])["existing"]) for each in ("40Gi", "48Gi")
    ]
    assert taken == [True, False]


@pytest.mark.parametrize(
    ("limit", "namespace", "own", "nodes"),
    [
        ({"defaultRequest": {"cpu": "1"}, "default": {"cpu": "100m"}}, "shop", {}, 3),
        ({"default": {"cpu": "1"}}, "shop", {}, 3),
        ({"max": {"cpu": "1"}}, None, {}, 3),
        ({"default": {"cpu": "1"}}, "other", {}, 1),
        ({"default": {"cpu": "1"}}, "shop", {"limits": {"cpu": "100m"}}, 1),
        ({"max": {"cpu": "1"}, "type": "Pod"}, "shop", {}, 1),
    ],
)
def test_a_limit_range_gives_defaults(fit, limit, namespace, own, nodes):
    web = workload(replicas=3, containers=[{"resources": own}]) | {"metadata": {"name": "web", "namespace": "shop"}}
    limits = {
        "kind": "LimitRange",
        "metadata": {"namespace": namespace},
        "spec": {"limits": [{"type": "Container"} | limit]},
    }
    assert shapes(fit(web, limits, flags=ONLY)) == [("m6i.large", nodes, nodes, 1)]


def test_the_image_has_the_machines_capabilities(fit, write):
    def flavor(version, boot):
        return {"version": version, "capabilityFlavors": [{"architecture": ["amd64"], "boot": [boot]}]}

    machines = [
        {"name": each, "cpu": "4", "memory": "16Gi", "capabilities": {"boot": [each]}} for each in ("bios", "uefi", "x")
    ]
    cloud = profile(
        {},
        machineCapabilities=[
            {"name": "architecture", "values": ["amd64"]},
            {"name": "boot", "values": ["bios", "uefi", "x"]},
        ],
        machineTypes=machines,
        machineImages=[{"name": "linux", "versions": [flavor("2.0.0", "uefi"), flavor("1.0.0", "bios")]}],
    )

    def proposed(machine, **more):
        return fit(
            workload(), flags=["--region=eu-west-1", f"--include={machine}"], profiles=write("p.yaml", cloud), **more
        )

    assert [proposed(each)["workers"][0]["machine"]["image"]["version"] for each in ("bios", "uefi")] == [
        "1.0.0",
        "2.0.0",
    ]
    assert "has an image that runs on it" in proposed("x", status=1)["unplaced"][0]["reason"]


@pytest.mark.parametrize(
    "documents",
    [
        [workload()],
        [workload(kind="CronJob")],
        [workload(replicas=2, **spread("web"))],
        [workload(replicas=4, **needs(ZONE, "In", C)), workload("other", 9)],
    ],
)
def test_ha_pools_pass_the_rules(fit, run, write, documents):
    workers = fit(*documents, flags=["--region=eu-west-1", "--ha"])["workers"]
    assert {(each["annotations"]["shoot-admission/ha"], *sorted(each["zones"])) for each in workers} == {
        ("true", *ZONES)
    }
    assert run("check -o json", write("s.yaml", shoot(*workers))).data["results"][0]["findings"] == []


def test_ha_for_one_size_and_for_a_pod_that_is_tied_to_a_zone(fit, run):
    [worker] = run("fit -o json --region eu-west-1 --cpu 1 --memory 1Gi --ha").data["workers"]
    assert (worker["minimum"], worker["maximum"], worker["zones"]) == (3, 3, ZONES)
    assert shapes(fit(workload(replicas=2, **needs(ZONE, "In", C)), flags=[*ONLY, "--ha"])) == [("m6i.large", 4, 4, 3)]


CLAIM = {"kind": "PersistentVolumeClaim", "metadata": {"name": "data"}, "spec": {"storageClassName": "near"}}
NEAR = [{"matchLabelExpressions": [{"key": "topology.gke.io/zone", "values": [C]}]}]


@pytest.mark.parametrize(
    "documents",
    [
        [workload(nodeSelector={"topology.ebs.csi.aws.com/zone": C})],
        [workload(**needs("topology.cinder.csi.openstack.org/zone", "In", C))],
        [workload(**claiming("data")), volume("data", C, namespace="")],
        [workload(**claiming("data")), CLAIM | {"spec": {"volumeName": "pv-x"}}, volume("x", C, ZONE)],
        [
            workload(**claiming("data")),
            CLAIM,
            {"kind": "StorageClass", "metadata": {"name": "near"}, "allowedTopologies": NEAR},
        ],
    ],
)
def test_a_zone_by_another_name(fit, documents):
    assert [(each["zones"], each.get("labels")) for each in fit(*documents)["workers"]] == [([C], None)]


def test_each_replica_follows_its_own_volume(fit):
    (db := workload("db", 2, kind="StatefulSet"))["spec"]["volumeClaimTemplates"] = [{"metadata": {"name": "data"}}]
    data = fit(db, volume("data-db-0", B, namespace=""), volume("data-db-1", C, namespace=""))
    assert ([each["zones"] for each in data["workers"]], data["notModelled"]) == ([[B], [C]], [])


def test_azures_nodes_have_the_region_in_their_zone(fit, write):
    cloud = write("p.yaml", profile(regions=[{"name": "west", "zones": [{"name": "1"}, {"name": "2"}]}]))
    pinned = workload(nodeSelector={"topology.disk.csi.azure.com/zone": "west-2"})
    assert fit(pinned, flags=["--region=west"], profiles=cloud)["workers"][0]["zones"] == ["2"]


@pytest.mark.parametrize(
    ("specs", "pools"),
    [
        ([{"nodeSelector": {POOL: "db"}}], {"db": None}),
        ([{"nodeSelector": {"worker.garden.sapcloud.io/group": "db"}}], {"db": None}),
        ([{"nodeSelector": {POOL: "db"}}, {"nodeSelector": {POOL: "db", "team": "x"}}], {"db": {"team": "x"}}),
        ([{}, {"nodeSelector": {POOL: "workload"}}], {"workload-2": None, "workload": None}),
        ([needs(POOL, "NotIn", "workload")], {"workload-2": None}),
        ([needs(POOL, "Exists")], {"workload": None}),
        ([needs(POOL, "In", "a", "b")], {"b": None}),
    ],
)
def test_a_pool_by_its_name(fit, write, specs, pools):
    file = write("s.yaml", shoot(pool(type="t3.small")))
    data = fit(
        *(workload(f"w{index}", memory="2Gi", **each) for index, each in enumerate(specs)), flags=["--shoot", file]
    )
    assert ({each["name"]: each.get("labels") for each in data["workers"]}, data["notModelled"]) == (pools, [])


def test_a_selector_on_system_components(fit, write):
    wanting = workload(memory="2Gi", nodeSelector={"worker.gardener.cloud/system-components": "true"})
    assert fit(wanting, flags=["--shoot", write("s.yaml", shoot())])["existing"][0]["pools"] == ["a"]
    [worker] = fit(wanting, flags=["--shoot", write("s.yaml", shoot(pool(type="t3.small")))])["workers"]
    assert (worker["systemComponents"], worker.get("labels")) == ({"allow": True}, None)


def test_nothing_is_dropped_in_silence(fit, run, write):
    def custom(kind, **spec):
        return {"apiVersion": "example.com/v1", "kind": kind, "metadata": {"name": "x"}, "spec": spec}

    service = {"apiVersion": "v1", "kind": "Service", "spec": {}}
    data = fit(workload(), custom("Job", tasks=[{"replicas": 3}]), custom("Issuer"), {"some": "values"}, service)
    assert data["notModelled"] == [{"workload": "Job x", "constraints": ["its kind"]}]
    assert data["notes"][1:] == ["taken to make no pods: 1 Issuer, 1 without a kind"]
    kindless = write("w.yaml", yaml.safe_dump_all([workload(), {"spec": workload()["spec"]}]))
    assert "kind: is required" in run("fit --region eu-west-1 --workload", kindless, status=2).stderr


def test_a_dump_has_its_stored_reservations_and_a_new_pool_gets_todays(fit, write):
    def proposed(document):
        document["metadata"]["uid"] = "1"
        return fit(workload(memory="54Gi"), flags=["--shoot", write("s.yaml", document)])

    older = shoot(pool(type="m6i.4xlarge", zones=[A]), kubelet={"kubeReserved": STATIC})
    assert proposed(older)["existing"] == [{"workload": "Deployment web", "pools": ["a"]}]
    adopted = Garden(gardener_defaults=True, stamp=True).send(shoot(pool(type="m6i.4xlarge")))
    assert shapes(proposed(adopted)) == [("r6i.4xlarge", 1, 1, 1)]
