import json

import pytest
import yaml

from tests.support.objects import EXAMPLES, PROFILE_FILE, ZONES, A, B, C, pool, shoot

THREE_ZONES = f"--zone {A} --zone {B} --zone {C}"


def test_kymas_parameters_pass_kymas_policy(run, write):
    result = yaml.safe_load(run(f"pools {THREE_ZONES}", EXAMPLES / "kyma-parameters.json").stdout)["workers"]
    assert result == [
        pool("cpu-worker-0", "m6i.large", 3, 20, ZONES, ha="true", maxUnavailable=0, systemComponents={"allow": True}),
        pool(
            "gpu", "g5.2xlarge", 0, 4, [A], ha="false", maxSurge=1, maxUnavailable=0, systemComponents={"allow": False}
        ),
    ]
    run("check", write("s.yaml", shoot(*result)), "--config", EXAMPLES / "kyma-config.yaml")


@pytest.mark.parametrize(
    ("changes", "zones", "status", "says"),
    [
        ({"region": "ignored"}, THREE_ZONES, 0, "cpu-worker-0"),
        ({"additionalWorkerNodePools": None}, THREE_ZONES, 0, "cpu-worker-0"),
        ({"autoScalerMin": 0}, THREE_ZONES, 1, "[ha-scale-to-zero]"),
        ({"autoScalerMax": "9"}, THREE_ZONES, 2, "p.yaml:4: autoScalerMax: expected a valid integer"),
        ({"additionalWorkerNodepools": []}, THREE_ZONES, 2, "did you mean"),
        ({"autoscalerMax": 50}, THREE_ZONES, 2, 'did you mean "autoScalerMax"'),
        ({}, "--zone a --zone b --zone b", 2, "needs 3 different zones"),
    ],
)
def test_pools(run, write, changes, zones, status, says):
    write("p.yaml", {"parameters": {"machineType": "x", "autoScalerMin": 3, "autoScalerMax": 9, **changes}})
    result = run(f"pools p.yaml {zones}", status=status)
    assert (says in result.output, bool(result.stdout)) == (True, status == 0)


def test_kymas_parameters_carry_over(run, write):
    taints = [{"key": "dedicated", "value": "data", "effect": "NoSchedule"}]
    more = {
        "labels": {"a": "b"},
        "annotations": {"c": "d"},
        "taints": taints,
        "gvisor": {"enabled": True},
        "lables": {},
    }
    sizing = {"machineType": "m6i.large", "autoScalerMin": 3, "autoScalerMax": 9}
    pools = [sizing | more | {"name": "batch", "haZones": False, "additionalVolumeSizeGi": 100}]
    parameters = sizing | {"maxSurge": 6, "maxUnavailable": 1, "additionalWorkerNodePools": pools}
    command = f"pools -o json --zone {A} --zone {B} --zone {C} --profiles {PROFILE_FILE}"
    result = run(command, write("p.json", json.dumps(parameters)))
    system, batch = result.data["workers"]
    assert (system["maxSurge"], system["maxUnavailable"], system["volume"]) == (6, 1, {"type": "gp3", "size": "80Gi"})
    assert (batch["maxSurge"], batch["volume"]["size"], batch["systemComponents"]) == (1, "180Gi", {"allow": False})
    assert (batch["labels"], batch["annotations"]["c"], batch["taints"]) == ({"a": "b"}, "d", taints)
    assert batch["cri"]["containerRuntimes"] == [{"type": "gvisor"}]
    assert '"lables" left out; did you mean "labels"?' in result.stderr
    unknown = write("p.json", json.dumps(parameters | {"machineType": "m6i.larg"}))
    assert "[machine-type-unknown]" in run(command.replace("-o json", ""), unknown, status=1).stderr


@pytest.mark.parametrize(
    ("flags", "machine"),
    [
        (f"{THREE_ZONES} --profiles {PROFILE_FILE}", "m6i.large"),
        (THREE_ZONES, "m6i.large"),
        ("--zone 1 --zone 2 --zone 3", "Standard_D2s_v5"),
        ("--zone europe-west3-a --zone europe-west3-b --zone europe-west3-c", "n2-standard-2"),
    ],
)
def test_the_system_pools_parameters_are_optional(run, write, flags, machine):
    done = run(f"pools -o json {flags}", write("p.json", '{"additionalWorkerNodePools": []}'))
    [system] = done.data["workers"]
    assert (system["machine"]["type"], system["minimum"], system["maximum"], machine in done.stderr) == (
        machine,
        3,
        20,
        True,
    )
