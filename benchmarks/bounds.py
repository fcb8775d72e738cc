"""What a tenant can cost a replica, and what many NamespacedCloudProfiles do."""

import json
import re
import socket
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from ssl import SSLContext

from benchmarks.bench import Bench, Row, resident_megabytes
from benchmarks.hostile import combined, single
from benchmarks.hostile.objects import CONFIG, Attack, Objects
from benchmarks.workload import Json, encode
from dev.control_plane import GARDENER, NAMESPACE, ControlPlane
from dev.process import LOOPBACK, Process, fetch, wait_for
from dev.webhook import Webhook, review
from webhook.admission.submission import Submission
from webhook.model.config import Config
from webhook.model.profile_reader import read_profile
from webhook.model.profile_set import ProfileSet
from webhook.model.shoot import Shoot
from webhook.planning.preview import as_created

_PROFILES, _MAX_MILLISECONDS, _TRIES = 2000, 250, 5


def hostile(bench: Bench) -> Iterator[Row]:
    landscape, tls = bench.landscape, bench.plane.certificates.client()
    objects = Objects(landscape.profiles[-1], seed=1)
    own = combined.tenants_profile(objects)
    stored = [own, *_to_fill_the_cache(bench.plane, objects)]
    for each in stored:
        _store(bench.plane, each, landscape.profiles[-1])
    known, config = ProfileSet(map(read_profile, [*landscape.profiles, own]), reconcile=True), Config.read(CONFIG)

    def mutated(document: Json) -> Json:
        shoot = Shoot.of(document)
        return as_created(Submission(shoot, known.get(shoot.profile_ref)), config).document()

    (file := bench.folder / "hostile.json").write_bytes(encode(CONFIG))
    with bench.webhook(f"--config={file}") as webhook:
        if not webhook.metric("shoot_admission_uncached_profiles"):
            raise RuntimeError("the profile cache is not full")
        for what, attacks in (
            ("at one limit", single.attacks(objects, 1, mutated)),
            ("at ten times one limit", single.attacks(objects, 10, mutated)),
            ("at many limits", chain(combined.shoots(objects, own, 60, mutated), combined.profiles(objects, 20))),
        ):
            costs = _milliseconds(webhook, attacks, tls)
            worst = sorted(costs, key=lambda name: -min(costs[name]))[:3]
            measured = "; ".join(f"{min(costs[name]):.0f} ms ({name})" for name in worst)
            measured += f". The slowest try of any took {max(map(max, costs.values())):.0f} ms"
            met = min(costs[worst[0]]) <= _MAX_MILLISECONDS
            yield Row(f"CPU for the worst of {len(costs)} reviews {what}", measured, f"{_MAX_MILLISECONDS} ms", met)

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
        what = "Peak memory after those, with a full cache and bodies of 2.8 MiB: 200 at once, 100 idle, 70 unfinished"
        yield Row(what, measured, "300 MB", peak <= 300 and small == 200)
    for namespace in {each["metadata"]["namespace"] for each in stored}:
        bench.plane.request("DELETE", _profiles_in(namespace))


def _to_fill_the_cache(plane: ControlPlane, objects: Objects) -> Iterator[Json]:
    for namespace in (f"garden-full-{index}" for index in range(6)):
        plane.add_project(namespace)
        for index in range(8):
            amounts = objects.rng.sample(range(10**6), 1000)
            overrides = {f"t{each}": {"cpu": f"{each}m", "memory": f"{each}Ki"} for each in amounts}
            profile = objects.profile(overrides, f"full-{index}")
            profile["metadata"]["namespace"] = namespace
            yield profile


def _milliseconds(webhook: Webhook, attacks: Iterable[Attack], tls: SSLContext) -> dict[str, list[float]]:
    """Each review's tries. A busy host only adds time, so the costly ones are sent again.

    That is in rounds, in which each pushes what the others left out of the webhook's caches.
    """
    costs: dict[str, list[float]] = defaultdict(list)
    reviews: Iterable[tuple[str, Attack]] = ((route, attack) for attack in attacks for route in attack.routes)
    for _ in range(_TRIES):
        costly = []
        for route, attack in reviews:
            started = _cpu_seconds(webhook)
            status, body = fetch(webhook.port, "POST", route, attack.body, tls=tls)
            if status != 200 or b'"code":500' in body[:500]:
                raise RuntimeError(f"{attack.name}: {status} {body[:300]!r}")
            (tries := costs[f"{route} {attack.name}"]).append((_cpu_seconds(webhook) - started) * 1000)
            if tries[0] > _MAX_MILLISECONDS / 2:
                costly.append((route, attack))
        reviews = costly
    return costs


def profiles(bench: Bench) -> Iterator[Row]:
    plane, parent = bench.plane, bench.landscape.profiles[-1]
    objects = Objects(parent, seed=1)

    def create(index: int) -> None:
        added = [{"name": f"own-{index}", "cpu": "2", "memory": "8Gi"}]
        _store(plane, objects.profile({}, f"own-{index}", machineTypes=added), parent)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(create, range(_PROFILES)))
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
    plane.request("DELETE", _profiles_in(NAMESPACE))


def _store(plane: ControlPlane, own: Json, parent: Json) -> None:
    """With the status that Gardener would give it."""
    path = _profiles_in(own["metadata"]["namespace"])
    stored = json.loads(plane.request("POST", path, own)[1])
    machines = parent["spec"]["machineTypes"] + own["spec"].get("machineTypes", [])
    stored["status"] = {"cloudProfileSpec": parent["spec"] | {"machineTypes": machines}}
    status, body = plane.request("PUT", f"{path}/{own['metadata']['name']}/status", stored)
    if status != 200:
        raise RuntimeError(f"a profile could not be stored: {body[:300]!r}")


def _profiles_in(namespace: str) -> str:
    return f"{GARDENER}/namespaces/{namespace}/namespacedcloudprofiles"


def _cpu_seconds(process: Process) -> float:
    return int(re.split(r"\s", Path(f"/proc/{process.popen.pid}/schedstat").read_text())[0]) / 1e9
