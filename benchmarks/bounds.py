"""What a tenant can cost a replica, and what many NamespacedCloudProfiles do."""

import json
import re
import socket
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

from benchmarks.bench import Bench, Row, resident_megabytes
from benchmarks.hostile import Hostile
from benchmarks.workload import Json, encode
from dev.control_plane import GARDENER, NAMESPACE
from dev.process import LOOPBACK, Process, fetch, wait_for
from dev.webhook import review

_PROFILES = 2000


def hostile(bench: Bench) -> Iterator[Row]:
    landscape, tls = bench.landscape, bench.plane.certificates.client()
    (config := bench.folder / "auto.json").write_text('{"reservation": {"mode": "Recreate"}}')
    with bench.webhook(f"--config={config}") as webhook:
        for scale in (1, 10):
            costs = {}
            for attack in Hostile(landscape.profiles[-1], scale).attacks(landscape.mutated):
                for route in ("/mutate", "/validate"):
                    started = _cpu_seconds(webhook)
                    status, body = fetch(webhook.port, "POST", route, attack.body, tls=tls)
                    costs[f"{route} {attack.name}"] = (_cpu_seconds(webhook) - started) * 1000
                    if status != 200 or b'"code":500' in body[:500]:
                        raise RuntimeError(f"{attack.name}: {status} {body[:300]!r}")
            worst = sorted(costs, key=costs.__getitem__, reverse=True)[:3]
            measured = "; ".join(f"{costs[name]:.0f} ms ({name})" for name in worst)
            yield Row(
                f"CPU for the worst of {len(costs)} hostile reviews, size {scale}x",
                measured,
                "250 ms",
                costs[worst[0]] <= 250,
            )

        shoot = landscape.shoot(0)
        large = encode(review(shoot | {"status": {"x": "x" * int(2.8 * 2**20)}}))
        with ThreadPoolExecutor(200) as pool:
            statuses = list(pool.map(lambda _: fetch(webhook.port, "POST", "/mutate", large, tls=tls)[0], range(200)))
        with ExitStack() as connections:
            for ending in [large] * 100 + [large[:-1]] * 70:
                connection = connections.enter_context(
                    tls.wrap_socket(socket.create_connection((LOOPBACK, webhook.port)), server_hostname=LOOPBACK)
                )
                connection.settimeout(0.2)
                with suppress(TimeoutError):
                    connection.sendall(
                        b"POST /mutate HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n%b" % (len(large), ending)
                    )
                    connection.recv(1)
            small = fetch(webhook.port, "POST", "/mutate", encode(review(shoot)), tls=tls)[0]
        peak = resident_megabytes(webhook, "VmHWM")
        measured = f"{peak:.0f} MB; {statuses.count(429)} of the 200 were told to retry; a small request got {small}"
        what = "Peak memory after those, and 2.8 MiB bodies: 200 at once, 100 left idle, 70 unfinished"
        yield Row(what, measured, "300 MB", peak <= 300 and small == 200)


def profiles(bench: Bench) -> Iterator[Row]:
    plane, parent = bench.plane, bench.landscape.profiles[-1]
    path = f"{GARDENER}/namespaces/{NAMESPACE}/namespacedcloudprofiles"

    def create(index: int) -> int:
        added = [{"name": f"own-{index}", "cpu": "2", "memory": "8Gi"}]
        own: Json = {
            "apiVersion": parent["apiVersion"],
            "kind": "NamespacedCloudProfile",
            "metadata": {"name": f"own-{index}"},
        }
        own["spec"] = {"parent": {"name": parent["metadata"]["name"]}, "machineTypes": added}
        stored = json.loads(plane.request("POST", path, own)[1])
        stored["status"] = {
            "cloudProfileSpec": parent["spec"] | {"machineTypes": parent["spec"]["machineTypes"] + added}
        }
        return plane.request("PUT", f"{path}/own-{index}/status", stored)[0]

    with ThreadPoolExecutor(3) as pool:
        if set(pool.map(create, range(_PROFILES))) != {200}:
            raise RuntimeError("the profiles could not be stored")
    started = time.perf_counter()
    with bench.webhook(seconds=600) as webhook:
        ready, cpu = time.perf_counter() - started, _cpu_seconds(webhook)
        plane.api_server.stop()
        plane.start_api_server()
        back, age = time.monotonic(), "shoot_admission_profile_cache_age_seconds"
        wait_for(lambda: webhook.metric(age) < time.monotonic() - back - 1, "the relist", 600)
        loads = sum(event["event"] == "profile loaded" for event in webhook.events())
        parsed_again, peak = loads - webhook.metric("shoot_admission_profiles"), resident_megabytes(webhook, "VmHWM")
    measured = f"{peak:.0f} MB; ready in {ready:.0f} s, with {cpu:.1f} s of CPU; a relist parsed {parsed_again:.0f}"
    yield Row(
        f"{_PROFILES:,} NamespacedCloudProfiles of the largest parent",
        measured,
        "200 MB, 0",
        peak <= 200 and not parsed_again,
    )
    plane.request("DELETE", path)


def _cpu_seconds(process: Process) -> float:
    return int(re.split(r"\s", Path(f"/proc/{process.popen.pid}/schedstat").read_text())[0]) / 1e9
