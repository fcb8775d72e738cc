"""What a tenant can cost a replica and its other users, and what many NamespacedCloudProfiles do."""

import json
import statistics
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from http.client import HTTPSConnection
from pathlib import Path

from benchmarks.bench import Bench, Row, resident_megabytes
from benchmarks.workload import Json, encode
from dev.control_plane import GARDENER, NAMESPACE, ControlPlane
from dev.process import LOOPBACK, fetch, wait_for
from dev.webhook import Webhook, review

_PROFILES, _CONNECTIONS, _FLOODING = 2000, 12, "garden-flood"
_SECONDS = 10


def flood(bench: Bench) -> Iterator[Row]:
    """Twelve connections of one project send large reviews, one after the other, whatever the answer."""
    landscape, plane, tls = bench.landscape, bench.plane, bench.plane.certificates.client()
    ordinary = list(map(encode, landscape.reviews("UPDATE", 5, mutated=False, count=50)))
    large = _with_settings(landscape.shoot(0, 1000), 40)
    body = encode(review(large, landscape.mutated(large), namespace=_FLOODING))
    parent, statuses = landscape.profiles[-1], Counter[int]()

    nearly = _with_settings(landscape.shoot(0, 10), 90)
    nearly_large = encode(review(nearly, namespace=_FLOODING))

    def send(body: bytes) -> None:
        statuses[fetch(webhook.port, "POST", "/mutate?timeout=10s", body, tls=tls)[0]] += 1

    def edit_a_profile() -> None:
        plane.request("DELETE", f"{_profiles_in(NAMESPACE)}/edited")
        _store(plane, _own(parent, "edited", types=4000), parent)

    def latencies() -> tuple[float, float]:
        times, end = list[float](), time.monotonic() + _SECONDS
        with closing(HTTPSConnection(LOOPBACK, webhook.port, context=tls)) as connection:
            while time.monotonic() < end:
                started = time.perf_counter()
                connection.request("POST", "/mutate", ordinary[len(times) % len(ordinary)])
                if b'"allowed":true' not in connection.getresponse().read():
                    raise RuntimeError("an ordinary review failed")
                times.append((time.perf_counter() - started) * 1000)
                time.sleep(0.01)
        return statistics.median(times), statistics.quantiles(times, n=100)[-1]

    with bench.webhook() as webhook:
        idle, p99 = latencies()
        yield Row("An ordinary review on an idle replica", f"{idle:.1f} ms, p99 {p99:.1f} ms")
        for what, edits in (("", nullcontext()), (", while profiles are edited", _repeating(edit_a_profile, 1))):
            with _repeating(partial(send, body), _CONNECTIONS), edits:
                median, p99 = latencies()
            measured = f"{median:.1f} ms, {median / idle:.1f}x; p99 {p99:.1f} ms"
            yield Row(f"Beside a flood of {len(body) / 1e6:.1f} MB each{what}", measured, "4x", median <= 4 * idle)
        peak = resident_megabytes(webhook.popen.pid, "VmHWM") + resident_megabytes(_worker_of(webhook), "VmHWM")
        measured = f"{peak:.0f} MB; the flood got {dict(statuses)}"
        with _repeating(partial(send, nearly_large), _CONNECTIONS):
            median, p99 = latencies()
        yield Row(
            "Beside a flood of the largest ordinary ones", f"{median:.1f} ms, {median / idle:.1f}x; p99 {p99:.1f} ms"
        )
        yield Row("Peak memory of the replica and its worker", measured, "300 MB", peak <= 300)
    plane.request("DELETE", _profiles_in(NAMESPACE))


def limits(bench: Bench) -> Iterator[Row]:
    """Each on a new replica, for the sake of the worker's peak."""
    landscape, parent = bench.landscape, bench.landscape.profiles[-1]

    def refreshed(pools: int, settings: int) -> Json:
        stored = landscape.mutated(_with_settings(landscape.shoot(0, pools), settings))
        sent = _with_settings(landscape.shoot(0, pools), settings + 1)
        sent["metadata"]["annotations"] = {"shoot-admission/refresh": "all"}
        return review(sent, stored)

    unknown = landscape.shoot(0)
    unknown["spec"]["provider"]["workers"][0]["zones"] = [f"zone-{index}" for index in range(5900)]
    for what, route, request in (
        ("A refresh of 100 pools, with a change of their 40 settings", "/mutate", refreshed(100, 40)),
        ("The same of 1,000 pools", "/mutate", refreshed(1000, 40)),
        ("The same with 90 settings", "/mutate", refreshed(1000, 90)),
        ("Judging 100 new pools", "/validate", review(landscape.shoot(0, 100))),
        ("Judging 1,000", "/validate", review(landscape.shoot(0, 1000))),
        ("5,900 unknown zones", "/validate", review(unknown)),
        ("A profile with 4,096 types and 256 globs", "/validate", review(_own(parent, "own", 4096, globs=256))),
    ):
        with bench.webhook() as webhook:
            bench.post(webhook.port, "/mutate", review(landscape.shoot(0, 60)))
            before, started = resident_megabytes(_worker_of(webhook), "VmHWM"), time.perf_counter()
            if "[object-limit]" in str(bench.post(webhook.port, route, request).get("status")):
                raise RuntimeError(f"{what}: beyond a limit")
            seconds, more = time.perf_counter() - started, resident_megabytes(_worker_of(webhook), "VmHWM") - before
        yield Row(what, f"{seconds * 1000:.0f} ms, {more:.0f} MB more", "the deadline of 3 s", seconds < 3)


def profiles(bench: Bench) -> Iterator[Row]:
    plane, parent = bench.plane, bench.landscape.profiles[-1]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda index: _store(plane, _own(parent, f"own-{index}"), parent), range(_PROFILES)))
    started = time.perf_counter()
    with bench.webhook(seconds=600) as webhook:
        ready = time.perf_counter() - started
        plane.api_server.stop()
        plane.start_api_server()
        back, age = time.monotonic(), "shoot_admission_profile_cache_age_seconds"
        wait_for(lambda: webhook.metric(age) < time.monotonic() - back - 1, "the relist", 600)
        loads = sum(event["event"] == "profile loaded" for event in webhook.events())
        again, peak = loads - webhook.metric("shoot_admission_profiles"), resident_megabytes(webhook.popen.pid, "VmHWM")
        uncached = webhook.metric("shoot_admission_uncached_profiles")
    measured = f"{peak:.0f} MB; ready in {ready:.0f} s; {uncached:.0f} left out; a relist loaded {again:.0f}"
    what = f"{_PROFILES:,} NamespacedCloudProfiles of the largest parent"
    yield Row(what, measured, "200 MB, 0, 0", peak <= 200 and not again and not uncached)
    plane.request("DELETE", _profiles_in(NAMESPACE))


@contextmanager
def _repeating(action: Callable[[], None], threads: int) -> Iterator[None]:
    def repeat() -> None:
        while not stop.is_set():
            action()

    stop = threading.Event()
    with ThreadPoolExecutor(threads) as pool:
        running = [pool.submit(repeat) for _ in range(threads)]
        try:
            yield
        finally:
            stop.set()
    for each in running:
        each.result()


def _with_settings(shoot: Json, number: int) -> Json:
    shoot["spec"]["kubernetes"]["kubelet"] = {"featureGates": {f"Gate{index}": True for index in range(number)}}
    return shoot


def _own(parent: Json, name: str, types: int = 1, globs: int = 0) -> Json:
    overrides = {f"{name}-*{index}": {"memory": "2Gi"} for index in range(globs)}
    annotations = {"shoot-admission/kube-reserved": json.dumps(overrides)}
    machines = [{"name": f"{name}-{index}", "cpu": "2", "memory": "8Gi"} for index in range(types)]
    return {
        "apiVersion": "core.gardener.cloud/v1beta1",
        "kind": "NamespacedCloudProfile",
        "metadata": {"name": name, "namespace": NAMESPACE, "annotations": annotations},
        "spec": {"parent": {"name": parent["metadata"]["name"]}, "machineTypes": machines},
    }


def _store(plane: ControlPlane, own: Json, parent: Json) -> None:
    """With the status that Gardener would give it."""
    path = _profiles_in(own["metadata"]["namespace"])
    stored = json.loads(plane.request("POST", path, own)[1])
    machines = parent["spec"]["machineTypes"] + own["spec"]["machineTypes"]
    stored["status"] = {"cloudProfileSpec": parent["spec"] | {"machineTypes": machines}}
    status, body = plane.request("PUT", f"{path}/{own['metadata']['name']}/status", stored)
    if status != 200:
        raise RuntimeError(f"a profile could not be stored: {body[:300]!r}")


def _profiles_in(namespace: str) -> str:
    return f"{GARDENER}/namespaces/{namespace}/namespacedcloudprofiles"


def _worker_of(webhook: Webhook) -> int:
    return int(Path(f"/proc/{webhook.popen.pid}/task/{webhook.popen.pid}/children").read_text())
