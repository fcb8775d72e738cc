import pytest

from tests.support.objects import namespaced_profile, profile
from webhook.model.profile_reader import read_profile


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, "amd64"),
        ({"architecture": "arm64", "capabilities": None}, "arm64"),
        ({"architecture": "amd64", "capabilities": {"architecture": ["arm64"]}}, "arm64"),
        ({"architecture": "arm64", "capabilities": {"architecture": ["amd64", "arm64"]}}, "arm64"),
    ],
)
def test_architecture(fields, expected):
    parsed = read_profile(profile(machineTypes=[{"name": "x", "cpu": 0.5, "memory": 2**30, **fields}]))
    machine = parsed.catalog.machine_types["x"]
    assert (machine.architecture, machine.cpu_milli, machine.memory, machine.usable) == (expected, 500, 2**30, True)


def test_a_namespaced_profile_from_a_file_is_merged_over_its_parent():
    own = namespaced_profile(machineTypes=[{"name": "x", "cpu": 1, "memory": "1Gi"}], limits={"maxNodesTotal": 7})
    assert read_profile(own).catalog is None
    catalog = read_profile(own).merged_with(read_profile(profile())).catalog
    assert ({"x", "m6i.large"} <= catalog.machine_types.keys(), catalog.max_nodes, len(catalog.regions)) == (True, 7, 2)


def test_the_only_architecture_of_machine_capabilities_is_the_default():
    parent = read_profile(profile(machineCapabilities=[{"name": "architecture", "values": ["arm64"]}]))
    own = namespaced_profile(machineTypes=[{"name": "x", "cpu": 1, "memory": "1Gi"}])
    machines = read_profile(own).merged_with(parent).catalog.machine_types
    assert (machines["x"].architecture, machines["m6i.large"].architecture) == ("arm64", "arm64")


def test_a_limit_of_0_leaves_the_parents():
    own = read_profile(namespaced_profile(limits={"maxNodesTotal": 0}))
    assert own.merged_with(read_profile(profile())).catalog.max_nodes == 500
