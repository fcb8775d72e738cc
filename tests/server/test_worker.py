"""Large reviews in the worker process: whatever it does, the replica and the other projects go on."""

import asyncio
import json
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from dev.process import fetch, wait_for
from dev.webhook import Certificates, Webhook, review
from tests.server.test_limits import pools
from tests.support.objects import PROFILE_FILE, namespaced_profile, pool, profile, shoot
from webhook.server.refusal import RefusedError
from webhook.server.turns import MAX_REQUESTS, Turns

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

LARGE = shoot(*pools(60))
OWN = namespaced_profile(
    {"*": {"memory": "5Gi"}, "bad": 1}, machineTypes=[{"name": f"t{n}", "cpu": 2, "memory": "9Gi"} for n in range(500)]
)


class Replica(Webhook):
    def send(self, document, namespace="garden-demo", path="/mutate?timeout=10s"):
        body = json.dumps(review(document, namespace=namespace)).encode()
        return fetch(self.port, "POST", path, body, tls=self.tls)

    def worker(self):
        """Once it has answered."""
        wait_for(lambda: self.send(LARGE)[0] == 200, "the worker")
        return int(Path(f"/proc/{self.popen.pid}/task/{self.popen.pid}/children").read_text())

    def wait_for_queue(self, length):
        wait_for(lambda: self.metric("shoot_admission_worker_queue") == length, "the queue")


def start(folder):
    (folder / "own.json").write_text(json.dumps(OWN))
    certificates, profiles = (
        Certificates(folder),
        [f"--profiles={each}" for each in (PROFILE_FILE, folder / "own.json")],
    )
    replica = Replica(
        folder, *profiles, "--feature-gates=KubeReservedDefaults=true", "--shutdown-delay=0", *certificates.flags
    )
    replica.tls = certificates.client()
    return replica


@pytest.fixture(scope="module")
def replica(tmp_path_factory):
    with start(tmp_path_factory.mktemp("replica")) as started:
        yield started.ready()


def test_a_stuck_worker_holds_up_only_large_reviews_and_is_replaced_at_the_deadline(replica):
    stuck, restarts = replica.worker(), replica.metric("shoot_admission_worker_restarts_total")
    os.kill(stuck, signal.SIGSTOP)
    with ThreadPoolExecutor(8) as threads:
        first = threads.submit(replica.send, LARGE, "flood", "/mutate?timeout=7s")
        replica.wait_for_queue(1)
        others = [threads.submit(replica.send, LARGE, each) for each in [*["flood"] * (MAX_REQUESTS - 1), "other"]]
        replica.wait_for_queue(MAX_REQUESTS + 1)
        assert (replica.send(LARGE, "flood")[0], replica.send(shoot(), "flood")[0]) == (429, 200)
        status, body = replica.send(namespaced_profile(), "flood", "/validate")
        answer = json.loads(body)["response"]
        assert (status, answer["allowed"], answer["status"]["code"]) == (200, False, 429), "profiles fail open"
        assert [each.result()[0] for each in (first, *others)] == [504, *[200] * MAX_REQUESTS]
    assert replica.worker() != stuck
    assert replica.metric("shoot_admission_worker_restarts_total") == restarts + 1
    assert [replica.metric("shoot_admission_refusals_total", code=each) for each in ("429", "504")] == [2, 1]


def test_a_dead_worker_fails_one_request_at_most(replica):
    os.kill(busy := replica.worker(), signal.SIGSTOP)
    with ThreadPoolExecutor(1) as threads:
        request = threads.submit(replica.send, LARGE)
        replica.wait_for_queue(1)
        os.kill(busy, signal.SIGKILL)
        assert (request.result()[0], replica.send(LARGE)[0]) == (503, 200)
    os.kill(idle := replica.worker(), signal.SIGKILL)
    wait_for(lambda: not Path(f"/proc/{idle}").exists(), "its end")
    assert replica.send(LARGE)[0] == 200


def test_its_memory_is_capped(replica):
    greedy = shoot(pool(kubelet={"x": [{"a": {}}] * 600_000}))
    assert (replica.send(greedy)[0], replica.send(LARGE)[0], replica.status("/readyz")) == (503, 200, 200)


def test_a_large_profile_goes_along_and_shows_its_faults_on_use(replica):
    assert replica.metric("shoot_admission_unreadable_overrides") == 0
    answer = json.loads(replica.send(shoot(pool(type="t7"), cloudProfile={"kind": OWN["kind"], "name": "own"}))[1])
    assert "memory=5Gi (override)" in answer["response"]["auditAnnotations"]["injected"]
    assert replica.metric("shoot_admission_unreadable_overrides") == 1
    assert json.loads(replica.send(profile(), "", "/validate")[1])["response"]["allowed"]


@pytest.mark.parametrize("end", [signal.SIGTERM, signal.SIGKILL])
def test_it_ends_with_the_replica(tmp_path, end):
    with start(tmp_path).ready() as replica, ThreadPoolExecutor(1) as threads:
        worker = replica.worker()
        if end is signal.SIGTERM:
            os.kill(worker, signal.SIGSTOP)
            request = threads.submit(replica.send, LARGE)
            replica.wait_for_queue(1)
            os.killpg(replica.popen.pid, end)
            wait_for(lambda: "draining" in replica.log.read_text(), "the drain")
            os.kill(worker, signal.SIGCONT)
            assert (request.result()[0], replica.popen.wait(20)) == (200, 0)
    status = Path(f"/proc/{worker}/status")
    wait_for(lambda: not status.exists() or "zombie" in status.read_text(), "the worker's end")


async def test_namespaces_take_turns():
    async def take(namespace, patience=5):
        async with turns.of(namespace, patience):
            order.append(namespace)
            await asyncio.sleep(0.01)

    turns, order = Turns(), []
    await asyncio.gather(*map(take, "aaaabbc"))
    assert ("".join(order), len(turns)) == ("abcabaa", 0)
    async with turns.of("a", 1):
        with pytest.raises(RefusedError):
            await take("b", 0.01)
    await take("b")
