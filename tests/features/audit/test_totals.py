"""The decision on one screen."""

import csv
import json

import pytest

from tests.support.garden import Garden
from tests.support.objects import HOLD, STATIC, ZONES, pool, profile, shoot
from tests.support.workloads import listed


def older(name, *pools, **more):
    return shoot(*pools, name=name, kubelet={"kubeReserved": STATIC}, metadata={"uid": name}, **more)


@pytest.fixture
def fleet(write):
    asleep = older("asleep", pool(maximum=20), hibernation={"enabled": True}) | {"status": {"hibernated": True}}
    shoots = [older(f"s{index}", pool(minimum=8, maximum=8), pool("big", "r6i.4xlarge")) for index in range(40)]
    denied = older("denied", pool(), pool("b", minimum=0, zones=ZONES), annotations={HOLD: "true"})
    write("prices.csv", "instanceType,hourlyPrice\nm6i.large,0.1\n")
    return write("fleet.json", listed(*shoots, asleep, denied))


def test_the_totals_come_first_and_then_the_ten_worst(run, fleet):
    lines = [" ".join(each.split()) for each in run("audit --prices prices.csv", fleet, status=1).stdout.splitlines()]
    assert lines[:7] == [
        "42 Shoots, 83 of 83 pools outstanding: 0% done",
        "at risk of freezing 82 pools, by what this configuration would reserve",
        "memory that changes hands 588.8Gi to 1.2Ti from pods",
        "nodes to replace 360 to 440",
        "extra nodes 120",
        "extra cost a month 5,840.00, without 40 pools for whose machine type and region there is no price",
        "pools by risk 40 fixed-size",
    ]
    assert {"At risk of freezing (10 of 82)", "fixed-size: it cannot grow (10 of 40)", "With a deny finding"} <= set(
        lines
    )
    assert (len(lines) < 90, any("/s39" in each for each in lines)) == (True, False)
    assert run("audit --all", fleet, status=1).stdout.count("kubectl -n") == 41


def test_another_configuration_has_another_price(run, write, fleet):
    def extra_nodes(**reservation):
        summary = run("audit -o json", fleet, "--config", write("c.yaml", {"reservation": reservation}), status=1).data[
            "summary"
        ]
        return (
            summary["impact"]["extraNodes"]["maximum"],
            summary["mayFreezePools"],
            summary["poolsByAdoption"]["static"],
        )

    assert [extra_nodes(), extra_nodes(formula="eks"), extra_nodes(staticBelow="32Gi")] == [
        (120, 82, 0),
        (80, 82, 0),
        (40, 40, 43),
    ]


def test_csv_has_the_impact(run, fleet):
    rows = csv.DictReader(run("audit -o csv --prices prices.csv", fleet, status=1).stdout.splitlines())
    row = next(each for each in rows if each["type"] == "pool")
    assert (row["memoryLostPercent"], row["extraMonthlyCostMaximum"], row["risks"]) == ("12.7", "146.0", "fixed-size")


def test_the_totals_can_reach_100_percent(run, write):
    nearly = Garden().send(shoot(name="nearly"))
    pinned = older("pinned", pool(kubelet={"kubeReserved": STATIC}))
    file, cloud = write("s.json", listed(nearly, pinned)), write("p.yaml", profile({"m6i.large": {"memory": "1900Mi"}}))
    data = run("audit -o json", file, profiles=cloud).data
    assert [(each["pools"][0]["adoption"], each["pools"][0]["outstanding"]) for each in data["results"]] == [
        ("stale", False),
        ("user-set", False),
    ]
    assert (data["summary"]["percentDone"], data["summary"]["impact"]["pools"]) == (100, 0)
    assert run("audit -o json --min-change 0", file, profiles=cloud).data["summary"]["percentDone"] == 50


@pytest.mark.parametrize("document", [shoot(kubelet={"kubeReserved": STATIC}), shoot(pool(type="unknown"))])
def test_what_a_refresh_cannot_reach_stays_outstanding(run, write, document):
    assert run("audit -o json", write("s.yaml", document), status=None).data["summary"]["percentDone"] == 0


def test_fail_on_owned_names_the_shoots(run, write):
    file = write("s.json", listed(*(Garden().send(shoot(name=f"s{index}")) for index in range(12)), older("free")))
    names = [f"garden-demo/s{index}" for index in range(12)]
    assert run("audit --fail-on owned", file, status=1).stdout.split()[-12:] == names
    done = run("audit --fail-on owned --output json", file, status=1)
    assert (done.stderr.split()[-12:], json.loads(done.stdout)["summary"]["dependOnWebhook"]) == (names, 12)


@pytest.mark.parametrize(
    ("config", "is_left_out"),
    [("selector: tier=canary", True), ("featureGates: {KubeReservedDefaults: false}", True), ("{}", False)],
)
def test_it_says_whose_cost_the_totals_lack(run, write, config, is_left_out):
    text = run("audit --config", write("config.yaml", config), write("s.yaml", older("s"))).stdout
    assert ("1 Shoot: the gate is off or the selector does not match" in text) == is_left_out


def test_an_incomplete_audit_says_so_beside_its_figure(run, write):
    text = run("audit", write("s.yaml", older("s")), write("broken.yaml", "["), status=2).stdout
    assert text.splitlines()[0] == "1 Shoot, 1 of 1 pool outstanding: 0% done, of what could be read"
