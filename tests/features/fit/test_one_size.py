import pytest
import yaml

from tests.support.objects import EXAMPLES, B, C, pool, shoot

FIT = "fit --profile example --region eu-west-1"


def test_real_eni_limits_and_prices(run, public_data):
    limits = public_data / "aws/instance-info.jsonl"
    assert (
        run("reserve -o json --cpu 2 --memory 8Gi --machine-type m5.large --eni-limits", limits).data["maxPods"] == 29
    )
    command = "fit -o json --profile aws --region eu-west-1 --cpu 1 --memory 5Gi --arch amd64 --prices"
    data = run(command, public_data / "aws/prices-eu-west-1.json", profiles=public_data / "cloudprofiles").data
    assert [(each["machineType"], each["hourlyPrice"]) for each in data["candidates"][:2]] == [
        ("t3.large", 0.0912),
        ("m5.large", 0.107),
    ]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--cpu 8 --memory 120Gi", ["r6i.8xlarge", "g5.16xlarge"]),
        (f"--cpu 8 --memory 120Gi --zone {C}", ["r6i.8xlarge"]),
        ("--cpu 1 --memory 1Gi --gpu 1", ["g5.2xlarge", "g5.16xlarge"]),
        ("--cpu 1 --memory 1Gi --arch arm64", ["m7g.xlarge"]),
        ("--cpu 7 --memory 20Gi", ["m6i.4xlarge", "r6i.4xlarge", "r6i.8xlarge", "g5.2xlarge", "g5.16xlarge"]),
        ("--cpu 9 --memory 20Gi --prices p", ["r6i.8xlarge", "m6i.4xlarge", "r6i.4xlarge", "g5.16xlarge"]),
        (
            "--cpu 9 --memory 20Gi --prices p --capacity-type ON_DEMAND",
            ["m6i.4xlarge", "r6i.4xlarge", "r6i.8xlarge", "g5.16xlarge"],
        ),
    ],
)
def test_fit_ranks_and_its_worker_is_admitted(run, write, flags, expected):
    write("p", (EXAMPLES / "prices.json").read_text().encode("utf-16"))
    assert [each["machineType"] for each in run(f"{FIT} {flags} -o json").data["candidates"]] == expected
    [worker] = yaml.safe_load(run(f"{FIT} {flags} -o yaml").stdout)
    assert (worker["machine"]["type"], worker["minimum"]) == (expected[0], 0)
    assert run("check -o json", write("s.yaml", shoot(pool(), worker))).data["results"][0]["findings"] == []


def test_fit_counts_reservation_eviction_and_overhead_to_the_byte(run):
    room = 137438953472 - 10307921511 - 10007273794 - 104857600
    cpu, memory = 15890 - 313, room - 385 * 2**20  # Less Gardener's own pods.
    best = run(f"{FIT} --cpu {cpu}m --memory {memory} -o json").data["candidates"][0]
    assert (best["machineType"], best["allocatable"]) == ("r6i.4xlarge", {"cpuMilli": 15890, "memoryBytes": room})
    for flags in (f"--cpu {cpu + 1}m --memory {memory}", f"--cpu {cpu}m --memory {memory + 1}"):
        assert run(f"{FIT} {flags} -o json").data["candidates"][0]["machineType"] == "r6i.8xlarge"


def test_fit_applies_the_selector_only_to_a_shoot(run, write):
    def room(flags):
        command = f"{FIT} --cpu 15 --memory 100Gi --config c.yaml {flags} -o json"
        return run(command).data["candidates"][0]["allocatable"]["cpuMilli"]

    write("c.yaml", {"selector": "tier=canary"})
    assert (room(""), room(f"--shoot {write('s.yaml', shoot())}")) == (15890, 15920)


def test_fit_for_a_shoot(run, write):
    image = {"image": {"name": "gardenlinux", "version": "1877.2.0"}}
    pools = [pool("workload", zones=[B], machine=image), pool("big", "m6i.4xlarge"), pool("off", "m6i.4xlarge", 0, 0)]
    write("s.yaml", shoot(*pools, kubelet={"evictionHard": {"memoryAvailable": "10Gi"}}))
    data = run(f"{FIT} --cpu 1 --memory 8Gi --shoot s.yaml -o json").data
    [worker] = data["workers"]
    assert (data["pools"], worker["name"], worker["zones"]) == (["big"], "workload-2", [B])
    assert worker["machine"] == {"type": "m6i.4xlarge", "architecture": "amd64", **image}


@pytest.mark.parametrize(
    ("flags", "status", "says"),
    [
        ("--memory 1Ti", 1, '1Ti of memory beside Gardener\'s own pods; the most is 224.4Gi, on "r6i.8xlarge"'),
        ("--cpu 64", 1, "has 64 of CPU"),
        (f"--gpu 1 --zone {C}", 1, "has 1 or more GPUs"),
        ("--arch riscv", 1, 'has the architecture "riscv"'),
        (f"--ha --zone {C}", 1, "is available in 3 zones, for --ha"),
        (f"--prices {EXAMPLES}/prices.json --region us-west-1", 2, 'no price for Linux in the region "us-west-1"'),
        ("--zone x", 2, 'has no zone "x"'),
        ("--region eu-west-2", 2, 'did you mean "eu-west-1"?'),
        ("--profile exmaple", 2, 'did you mean "example"?'),
        ("--prices p", 2, "p:3: hourlyPrice: expected a valid number"),
    ],
)
def test_fit_says_what_stands_in_the_way(run, write, flags, status, says):
    write("p", '[\n{"instanceType": "x",\n"hourlyPrice": "0,1"}]')
    assert says in run(f"{FIT} --cpu 1 --memory 1Gi {flags}", status=status).output
