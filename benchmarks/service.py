"""The webhook as a service: latency behind the API server, start, memory, bursts and profile edits."""

import http.client
import json
import statistics
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from benchmarks.bench import Bench, Row, resident_megabytes
from benchmarks.workload import encode
from dev.control_plane import GARDENER, SHOOTS
from dev.process import LOOPBACK

_SOAK_MINUTES = 10


def latency(bench: Bench) -> Iterator[Row]:
    plane, manifests = bench.plane, [bench.landscape.shoot(seed) for seed in range(20)]
    for manifest in manifests:
        stored = json.loads(plane.request("POST", SHOOTS, bench.landscape.mutated(manifest))[1])
        manifest["metadata"]["resourceVersion"] = stored["metadata"]["resourceVersion"]
        manifest["spec"]["provider"]["workers"][0]["maximum"] += 1

    def dry_runs(port: int | None, mutated: bool) -> list[float]:
        plane.kubectl("delete", "mutatingwebhookconfigurations,validatingwebhookconfigurations", "--all")
        if port:
            plane.register(port, plane.certificates.ca)
        time.sleep(1.5)
        bodies, times = [encode(bench.landscape.mutated(each) if mutated else each) for each in manifests], []
        with closing(http.client.HTTPSConnection(LOOPBACK, plane.port, context=plane.certificates.client())) as api:
            for number in range(200):
                started, index = time.perf_counter(), number % len(manifests)
                path = f"{SHOOTS}/{manifests[index]['metadata']['name']}?dryRun=All"
                api.request("PUT", path, bodies[index], {"Content-Type": "application/json", **plane.authorization})
                answer = api.getresponse().read()
                times.append((time.perf_counter() - started) * 1000)
                if (b"kubeReserved" in answer) != (mutated or port == webhook.port) or b'"Failure"' in answer:
                    raise RuntimeError(answer)
        return times[20:]

    noop, noop_port = bench.noop()
    with noop, bench.webhook() as webhook:
        for mutated, label in ((False, "without our fields"), (True, "with our fields")):
            rounds = [[dry_runs(port, mutated) for port in (None, noop_port, webhook.port)] for _ in range(3)]
            none, nothing, ours = (
                statistics.median(t for times in each for t in times) for each in zip(*rounds, strict=True)
            )
            measured = f"{ours:.1f} ms, {ours / nothing:.2f}x do-nothing's {nothing:.1f} ms; no webhook {none:.1f} ms"
            yield Row(f"Median dry-run PUT, {label}", measured, "at most 1.25x", ours <= 1.25 * nothing)
        dry_runs(None, mutated=False)
    plane.request("DELETE", SHOOTS)


def load(bench: Bench) -> Iterator[Row]:
    landscape, _ = bench.landscape, bench.plane
    started = time.perf_counter()
    with bench.webhook() as webhook:
        yield Row("From start to ready", f"{time.perf_counter() - started:.1f} s")
        reviews = landscape.reviews("UPDATE", 5, mutated=False)
        with _editing_largest_profile(bench, every=0.5):
            longest = bench.load(webhook.port, "/mutate", reviews, 10, connections=1).longest
        yield Row("Longest request while the largest profile is replaced", f"{longest:.0f} ms", "50 ms", longest <= 50)

        small, large = (landscape.profiles[index] for index in (0, -1))
        sizes = " and ".join(str(len(each["spec"]["machineTypes"])) for each in (small, large))
        rates = [bench.load(webhook.port, "/validate", landscape.misspelt(each), 8).rate for each in (small, large)]
        yield Row(f"A misspelt type among {sizes}", f"{rates[0]:.0f}/s and {rates[1]:.0f}/s")

        memory = resident_megabytes(webhook)
        yield Row("Resident memory under load", f"{memory:.0f} MB", "150 MB", memory <= 150)
        burst = bench.load(webhook.port, "/mutate", reviews, 8, connections=500)
        measured = f"{burst.errors} errors, {resident_megabytes(webhook):.0f} MB"
        yield Row("A burst of 500 connections", measured, "no error", not burst.errors)


def soak(bench: Bench) -> Iterator[Row]:
    landscape, memory, errors = bench.landscape, [], 0
    with bench.webhook() as webhook, _editing_largest_profile(bench, every=2):
        for minute in range(_SOAK_MINUTES):
            seeds = range(minute * 1000, minute * 1000 + 1000)
            for route in ("/mutate", "/validate"):
                errors += bench.load(webhook.port, route, map(landscape.varied, seeds), 30).errors
            memory.append(resident_megabytes(webhook))
            webhook.log.write_bytes(b"")
        requests = webhook.metric("shoot_admission_requests_total")
        errors += int(webhook.metric("shoot_admission_requests_total", result="error"))
    measured = f"{requests:.0f} reviews, {errors} errors; MB by minute: {' '.join(f'{each:.0f}' for each in memory)}"
    flat = not errors and max(memory[5:]) <= max(memory[:5]) + 2 and max(memory) <= 150
    yield Row(f"A soak of {_SOAK_MINUTES} minutes", measured, "no growth", flat)


@contextmanager
def _editing_largest_profile(bench: Bench, every: float) -> Iterator[None]:
    path, stop = f"{GARDENER}/cloudprofiles/{bench.landscape.profiles[-1]['metadata']['name']}", threading.Event()
    statuses: list[int] = []

    def edit() -> None:
        while not stop.wait(every):
            profile = json.loads(bench.plane.request("GET", path)[1])
            profile["metadata"]["annotations"] = {"shoot-admission/kube-reserved": f'"*": {{pid: {time.time_ns()}}}'}
            statuses.append(bench.plane.request("PUT", path, profile)[0])

    (editor := threading.Thread(target=edit)).start()
    try:
        yield
    finally:
        stop.set()
        editor.join()
    if set(statuses) != {200}:
        raise RuntimeError(f"the profile edits ended in {set(statuses)}")
