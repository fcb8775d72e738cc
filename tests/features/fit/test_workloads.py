import json
import random
from datetime import UTC, datetime
from functools import cache

import pytest
import yaml

from tests.features.fit.conftest import shapes
from tests.support.objects import EXAMPLES, PROFILE_FILE, A, B, C, config, pool, shoot, submission
from tests.support.workloads import HOSTNAME, ZONE, apart, container, needs, on_gpus, spread, workload
from webhook.features.fit import one_size as sizes
from webhook.features.fit.target import Target, Wishes
from webhook.features.pools.parameters import Parameters
from webhook.features.pools.runtime import Runtime
from webhook.fleet.offline.landscape import Landscape
from webhook.fleet.pods.demand import Resources
from webhook.inputs.sources import read_profile_files
from webhook.model.quantity import GI

NOW = datetime(2026, 12, 1, tzinfo=UTC)
GARDENERS = Resources(313, 385 * 2**20, pods=6)
REGIONS = {"aws": "eu-west-1", "az": "westeurope", "gcp": "europe-west3"}


def test_ranges_daemons_and_the_pod_limit(fit):
    only = ("--region=eu-west-1", "--include=m6i.xlarge")
    hpa = {"scaleTargetRef": {"kind": "Deployment", "name": "web"}, "minReplicas": 2, "maxReplicas": 12}
    hpa = {"kind": "HorizontalPodAutoscaler", "metadata": {"name": "h"}, "spec": hpa}
    assert shapes(fit(workload(), hpa, flags=only)) == [("m6i.xlarge", 1, 4, 1)]
    assert shapes(fit(workload(), hpa, workload("d", kind="DaemonSet"), flags=only)) == [("m6i.xlarge", 1, 6, 1)]
    assert shapes(fit(workload(replicas=221, cpu="1m", memory="1Mi"), flags=only)) == [("m6i.xlarge", 3, 3, 1)]


def test_a_large_job_gets_a_pool_that_scales_to_zero(fit):
    data = fit(
        workload(), workload("small", cpu="100m", kind="Job"), workload("big", 2, memory="120Gi", kind="CronJob")
    )
    assert shapes(data) == [("m6i.large", 1, 1, 1), ("r6i.8xlarge", 0, 2, 1)]


def test_placement(fit):
    assert shapes(fit(workload(replicas=4, **apart("web")))) == [("m6i.large", 4, 4, 1)]
    assert shapes(fit(workload(replicas=3, **spread("web")))) == [("m6i.large", 3, 3, 3)]
    assert shapes(fit(workload(nodeSelector={"kubernetes.io/arch": "arm64"})))[0][0] == "m7g.xlarge"
    assert fit(workload(**needs(ZONE, "NotIn", A, B)))["workers"][0]["zones"] == [C]
    own = {"nodeSelector": {"team": "data"}, "tolerations": [{"key": "team", "value": "data", "effect": "NoSchedule"}]}
    plain, dedicated, gpu = fit(workload(), workload("etl", **own), on_gpus("train"))["workers"][::1]
    by_name = {json.dumps(each.get("taints")): each for each in (plain, dedicated, gpu)}
    assert by_name['[{"key": "team", "value": "data", "effect": "NoSchedule"}]']["labels"] == {"team": "data"}
    assert by_name['[{"key": "nvidia.com/gpu", "effect": "NoSchedule"}]']["machine"]["type"] == "g5.2xlarge"


def test_what_fits_nowhere_and_what_is_not_modelled_is_named(fit):
    data = fit(
        workload("huge", memory="1Ti"),
        workload("wide", 4, **apart("wide", ZONE)),
        workload("windows", nodeSelector={"kubernetes.io/os": "windows"}),
        workload("odd", nodeSelector={HOSTNAME: "x"}, **spread("odd", "rack")),
        workload("argo", kind="Rollout"),
        status=1,
    )
    why = {each["workload"].split()[1]: each["reason"] for each in data["unplaced"]}
    assert ("memory" in why["huge"], "4 zones" in why["wide"], "selector" in why["windows"]) == (True, True, True)
    assert [len(each["constraints"]) for each in data["notModelled"]] == [2, 1]


def test_a_dump_counts_each_pod_once(fit):
    def pod(name, owner, kind="ReplicaSet", phase="Running"):
        metadata = {"name": name, "ownerReferences": [{"kind": kind, "name": owner}]}
        return {
            "kind": "Pod",
            "metadata": metadata,
            "spec": {"containers": [container()], "nodeName": "node"},
            "status": {"phase": phase},
        }

    pods = [
        pod("a", "web-5d"),
        pod("b", "web-5d"),
        pod("c", "x", "DaemonSet"),
        pod("d", "x", "DaemonSet"),
        pod("e", "j", "Job", "Succeeded"),
    ]
    only = ("--region=eu-west-1", "--include=m6i.xlarge")
    for items in (pods, [workload(replicas=2), *pods]):
        data = fit({"kind": "List", "items": items}, flags=only)
        assert (shapes(data), data["pools"][0]["utilisation"]["cpu"], data["notModelled"]) == (
            [("m6i.xlarge", 1, 1, 1)],
            0.845,
            [],
        )


def test_existing_pools_take_what_they_can(fit, run, write):
    flags = ["--shoot", EXAMPLES / "shoots/analytics.yaml"]
    data = fit(workload(replicas=3), on_gpus("train"), flags=flags)
    assert ([each["workload"] for each in data["existing"]], shapes(data)) == (
        ["Deployment web"],
        [("g5.2xlarge", 1, 1, 1)],
    )
    crowded = workload(replicas=50, nodeSelector={"worker.gardener.cloud/pool": "system"})
    assert 'selects the pool "system"' in fit(crowded, flags=flags, status=1)["unplaced"][0]["reason"]
    document = yaml.safe_load((EXAMPLES / "shoots/analytics.yaml").read_text())
    document["spec"]["provider"]["workers"] += data["workers"]
    run("plan", write("new.yaml", document), "--old", flags[1])


def least_nodes(pods, room):
    """By trying every way to split them."""

    @cache
    def least(left):
        first = left & -left
        subsets = (each for each in range(left, 0, -1) if each & left == each and each & first)
        fitting = (
            each
            for each in subsets
            if all(sum(pod[axis] for bit, pod in enumerate(pods) if each >> bit & 1) <= room[axis] for axis in (0, 1))
        )
        return min((1 + least(left ^ each) for each in fitting), default=float("inf")) if left else 0

    return least(2 ** len(pods) - 1)


@pytest.mark.parametrize("seed", range(40))
def test_the_cost_is_near_the_best_single_type(fit, write, seed):
    """Of the nodes that run. The maximum may have spare ones, for the gaps that the scheduler leaves."""
    rng, [example] = random.Random(seed), read_profile_files([str(PROFILE_FILE)])
    target = Target(example, "eu-west-1", config(), None, Wishes(), NOW)
    machines = [each for each in target.machines() if each.architecture == "amd64" and not each.gpu]
    prices = {each.name: (each.cpu_milli / 1000 + each.memory / GI / 8) * rng.uniform(0.03, 0.05) for each in machines}
    shapes_ = [(rng.randint(1, 2), rng.randrange(200, 3800, 100), rng.randint(1, 12)) for _ in range(4)]
    pods = [(cpu, memory * GI) for replicas, cpu, memory in shapes_ for _ in range(replicas)]
    best = min(least_nodes(pods, target.room(each).minus(GARDENERS)) * prices[each.name] for each in machines)
    listed = write(
        "prices.csv",
        "Instance Type;Hourly Price\n"
        + "".join(f"{name};{price:.6f}\n".replace(";0.", ";0,") for name, price in prices.items()),
    )
    documents = [
        workload(f"w{index}", replicas, f"{cpu}m", f"{memory}Gi")
        for index, (replicas, cpu, memory) in enumerate(shapes_)
    ]
    cost = fit(*documents, flags=["--region=eu-west-1", f"--prices={listed}"])["monthlyCost"]
    assert best * 730 - 0.02 <= cost["minimum"] <= 1.1 * best * 730 + 0.02


@pytest.fixture(scope="module")
def real(public_data):
    return {each.ref.name: each for each in read_profile_files([str(public_data / "cloudprofiles/landscape.yaml")])}


PICKS = {
    (1, 4, 0): "m8i.large Standard_D2as_v6 c4-standard-2",
    (3, 6, 0): "m8i.xlarge Standard_D4as_v6 c4-standard-4",
    (3, 12, 0): "r8i.xlarge Standard_E4as_v6 c4-highmem-4",
    (3, 24, 0): "r8i.xlarge Standard_E4as_v6 c4-highmem-4",
    (7, 12, 0): "m8i.2xlarge Standard_D8as_v6 c4-standard-8",
    (7, 24, 0): "m8i.2xlarge Standard_D8as_v6 c4d-standard-8",
    (8, 120, 0): "r8i.8xlarge Standard_E20as_v6 c3-highmem-22",
    (15, 50, 0): "m8i.4xlarge Standard_D16as_v6 c4d-standard-16",
    (30, 50, 0): "c7a.8xlarge Standard_D32als_v6 c4-highcpu-32",
    (60, 400, 0): "r8i.16xlarge Standard_E64as_v6 c4d-highmem-64",
    (3, 10, 1): "g6.xlarge Standard_NC4as_T4_v3 g2-standard-4",
    (30, 150, 4): "g6.12xlarge Standard_NC64as_T4_v3 g2-standard-48",
}
"""By cores, Gi and GPUs."""


def test_the_first_picks_on_real_profiles(real):
    targets = [Target(real[name], region, config(), None, Wishes(), NOW) for name, region in REGIONS.items()]
    picks = {
        (cpu, memory, gpu): " ".join(
            sizes.candidates(target, Resources(cpu * 1000, memory * GI, gpu), {})[0].machine.name for target in targets
        )
        for cpu, memory, gpu in PICKS
    }
    assert picks == PICKS


@pytest.mark.parametrize("name", ["alicloud", *REGIONS, "converged-cloud"])
def test_whatever_is_printed_passes_plan(real, name):
    rng, cloud, settings = random.Random(name), real[name], config(reservation={"replaceGardenerDefault": True})
    regions = [each for each, zones in cloud.catalog.regions.items() if len(zones) >= 3]
    for region in rng.sample(regions, min(len(regions), 4)):
        target = Target(cloud, region, settings, None, Wishes(), NOW)
        machines = [each for each in target.machines() if each.memory >= 4 * GI]
        everywhere = [each for each in machines if len(target.zones_for(each)) == len(cloud.catalog.regions[region])]
        for machine in rng.sample(machines, min(len(machines), 25)) if everywhere else ():
            sizing = {"machineType": rng.choice(everywhere).name, "autoScalerMin": 3, "autoScalerMax": 9}
            runtime = Runtime(list(cloud.catalog.regions[region]), None, cloud, settings, NOW)
            pools = runtime.workers(
                Parameters.read(sizing | {"additionalWorkerNodePools": [sizing | {"name": "x", "haZones": False}]})
            )
            provider = {
                "type": json.loads(cloud.text)["spec"]["type"],
                "workers": [*pools, sizes.worker_for(target, machine)],
            }
            document = shoot(
                cloudProfile={"name": name}, region=region, provider=provider, kubernetes={"version": "1.33.4"}
            )
            rulings = Landscape(settings, NOW).apply(submission(document, None, cloud)).rulings
            assert [each.text for each in (*rulings, *runtime.judge(pools)) if each.action == "deny"] == []


def test_the_shoots_architecture_and_subnets(run, write):
    document = shoot(pool(type="m7g.xlarge", zones=[B]))
    document["spec"]["provider"]["infrastructureConfig"] = {"networks": {"zones": [{"name": B}]}}
    [worker] = run("fit -o json --cpu 1 --memory 1Gi --shoot", write("s.yaml", document)).data["workers"]
    assert (worker["machine"]["type"], worker["zones"], worker["volume"]) == (
        "m7g.xlarge",
        [B],
        {"type": "gp3", "size": "50Gi"},
    )
    assert "infrastructureConfig" in run(f"fit --cpu 1 --memory 1Gi --shoot s.yaml --zone {A}", status=2).stderr


@pytest.mark.parametrize(("flags", "is_spot"), [([], True), (["--capacity-type=on-demand"], False)])
def test_a_price_that_is_not_on_demand_is_named(run, flags, is_spot):
    files = f"--workload={EXAMPLES / 'workloads.yaml'}", f"--prices={EXAMPLES / 'prices.json'}"
    notes = run("fit -o json --region eu-west-1", *files, *flags).data["notes"]
    assert any('priced as "spot"' in each for each in notes) == is_spot
