"""`audit --live`, with a second API server as the Shoot."""

import json
import os
import socket
import subprocess

import pytest

from dev import gardenlet
from dev.control_plane import NAMESPACE, SHOOTS
from dev.process import LOOPBACK, free_port
from dev.webhook import COMMAND
from tests.support.objects import LARGE, pool, real_shoot
from tests.support.viewer import Front
from tests.support.workloads import node, pod
from webhook.cluster.access import Access
from webhook.inputs.garden import connect

DATABASE = pool(type="m6i.4xlarge", maximum=4)


@pytest.fixture(scope="module")
def front(landscape_plane, inside):
    plane = landscape_plane
    others = {"asleep": {"hibernation": {"enabled": True}}, "db": {}, "down": {}, "new": {}}
    shoots = [real_shoot(DATABASE, name=name, **more) for name, more in others.items()]
    for each in [*shoots, real_shoot(pool(kubelet={"kubeReserved": LARGE}), name="own")]:
        status, body = plane.request("POST", SHOOTS, each)
        assert status == 201, body
        gardenlet.reconcile(plane, json.loads(body))
    pods = [pod(f"web-{index}", "n2", "10Mi", "1m", namespace=NAMESPACE) for index in range(2)]
    inside.run(node("n1"), node("n2"), pod("zoo-0", "n1", "54Gi", namespace=NAMESPACE), *pods)
    with Front(plane, inside) as started:
        started.advertise("db")
        started.advertise("down", free_port())
        yield started


def pools(data):
    return {each["name"]: (each["pools"][0]["impact"], " ".join(each["notes"])) for each in data["results"]}


def test_each_shoot_is_seen_or_says_why_not(front, tmp_path):
    flags = f"--kubeconfig={front.kubeconfig}", "--feature-gates=KubeReservedDefaults=true"
    (nowhere := tmp_path / "nowhere").mkdir()
    before, environment = nowhere.stat().st_mtime_ns, os.environ | {"TMPDIR": str(nowhere), "HOME": str(nowhere)}
    done = subprocess.run([*COMMAND, "audit", "--live", "-o", "json", *flags], env=environment, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    found = pools(json.loads(done.stdout))
    assert {name: impact and impact["risks"] for name, (impact, _) in found.items()} == {
        "asleep": ["hibernated"],
        "db": ["pod-too-large"],
        "down": ["unknown"],
        "new": ["unknown"],
        "own": None,
    }
    assert (found["db"][0]["stranded"], found["db"][0]["estimated"]) == ([f"{NAMESPACE}/zoo-0"], False)
    assert ("Connection refused" in found["down"][1], "no suitable advertised address" in found["new"][1]) == (
        True,
        True,
    )
    assert nowhere.stat().st_mtime_ns == before  # No file has been there, even for a moment.


def test_a_shoot_that_takes_too_long_costs_only_itself(front, run, monkeypatch):
    monkeypatch.setattr("webhook.inputs.live.SECONDS", 1.5)
    with socket.create_server((LOOPBACK, 0)) as silent:
        front.advertise("down", silent.getsockname()[1])
        flags = f"--kubeconfig={front.kubeconfig}", "--feature-gates=KubeReservedDefaults=true"
        found = pools(run("audit --live -o json", *flags, profiles=None).data)
    assert (found["down"][0]["risks"], "more than 1.5 s" in found["down"][1]) == (["unknown"], True)
    assert found["db"][0]["risks"] == ["pod-too-large"]


def test_all_pages_are_read(front, monkeypatch):
    monkeypatch.setattr("webhook.cluster.viewer._PAGE_SIZE", 1)
    with connect(Access(str(front.kubeconfig))) as garden:
        names = [each["metadata"]["name"] for each in garden.viewer(NAMESPACE, "db").items("pods")]
    assert names == ["web-0", "web-1", "zoo-0"]
