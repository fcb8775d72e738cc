import pytest

from tests.support.garden import Garden
from tests.support.objects import HOLD, STATIC, ZONES, A, B, pool, shoot
from webhook.model.quantity import GI


def test_explain_gives_each_value_its_source(run, write):
    pools = (
        pool(
            "a",
            "g5.2xlarge",
            4,
            8,
            [A, B],
            kubelet={"kubeReserved": {"pid": 1}, "evictionHard": {"memoryAvailable": "25%"}},
        ),
        pool("b", minimum=4, maximum=5, zones=ZONES),
    )
    write("s.yaml", shoot(*pools, kubelet={"maxPods": 1000, "kubeReserved": {"ephemeralStorage": "1Gi"}}))
    write("c.yaml", {"metering": {"factors": {"*": 0.5, "g5.*": 2.5}}})
    first, second = run("explain s.yaml --config c.yaml -o json").data["results"][0]["pools"]
    assert first["kubeReserved"] == {"cpu": "90m", "memory": "5Gi", "pid": "1", "ephemeralStorage": "1Gi"}
    assert first["sources"] == {
        "cpu": "formula",
        "memory": "override",
        "pid": "pool",
        "ephemeralStorage": "shoot",
        "maxPods": "default",
    }
    assert (first["ha"], first["maxPods"], first["weightedNodes"]) == (False, 110, {"minimum": 10, "maximum": 20})
    assert first["allocatable"] == {"cpuMilli": 7910, "memoryBytes": 31782757990 - 5 * GI - 31782757990 // 4}
    assert (second["ha"], second["maxPods"], second["sources"]["memory"], second["sources"]["maxPods"]) == (
        True,
        1000,
        "default",
        "shoot",
    )
    assert [(zone["minimum"], zone["maximum"]) for zone in second["zones"]] == [(2, 2), (1, 2), (1, 1)]

    text = run("explain s.yaml").stdout
    assert "80m for 4 cores + 2.5m x 4 more" in text
    assert "█" * 8 + "▒" * 12 + "░" * 30 in text


def test_explain_tells_a_stored_value_from_todays(run, write):
    write("old.yaml", Garden(reservation={"formula": "eks"}).send(shoot()))
    text = run("explain --old old.yaml", write("s.yaml", shoot())).stdout
    assert "written earlier; today's formula gives 1.8Gi" in text


@pytest.mark.parametrize(
    ("machine", "eviction", "threshold"),
    [
        ("m6i.xlarge", None, 100 * 2**20),
        ("m6i.xlarge", {"nodeFSAvailable": "5%"}, GI),
        ("m6i.xlarge", {}, GI),
        ("m6i.large", {"nodeFSAvailable": "5%"}, 7945689497 // 20),
    ],
)
def test_gardeners_default_for_the_eviction_threshold(run, write, machine, eviction, threshold):
    kubelet = {"kubeReserved": {"memory": "2Gi"}, "evictionHard": eviction}
    write("s.yaml", shoot(pool(type=machine, kubelet=kubelet)))
    found = run("explain s.yaml -o json").data["results"][0]["pools"][0]["allocatable"]["memoryBytes"]
    assert found == {"m6i.large": 7945689497, "m6i.xlarge": 15891378995}[machine] - 2 * GI - threshold


def test_keep_needs_what_is_stored(run, write):
    done = run("explain --keep", write("s.yaml", shoot()), status=2)
    assert ("a manifest does not show what runs" in done.stderr, done.stdout) == (True, "")


def test_keep_holds_a_pool_that_it_cannot_pin(run, write):
    pools = (
        pool("bare"),
        pool("part", kubelet={"kubeReserved": {"memory": "2Gi"}}),
        pool(kubelet={"kubeReserved": STATIC}),
    )
    patch = run("explain --keep -o json", write("s.yaml", shoot(*pools, metadata={"uid": "1"}))).data
    held = {"annotations": {HOLD: "true"}}
    assert patch["spec"]["provider"]["workers"] == [
        {"name": "bare", **held},
        {"name": "part", "kubernetes": pools[1]["kubernetes"], **held},
        {"name": "a", "kubernetes": pools[2]["kubernetes"]},
    ]
