"""The webhook as a service: latency behind the API server, start, memory, bursts and profile edits."""

import http.client
import json
import statistics
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import product

from benchmarks.bench import Bench, Row, resident_megabytes
from benchmarks.workload import Json, encode
from dev.control_plane import GARDENER, SHOOTS
from dev.process import LOOPBACK

_SOAK_MINUTES = 10


def latency(bench: Bench) -> Iterator[Row]:
    """A label sends each Shoot to one subject, so that the subjects can take turns request by request."""
    plane, landscape, subjects = bench.plane, bench.landscape, ("none", "nothing", "ours")
    updates: list[tuple[str, Json]] = []
    for seed, subject in product(range(20), subjects):
        manifest = landscape.shoot(seed)
        manifest["metadata"]["name"] += f"-{subject}"
        manifest["metadata"]["labels"][subject] = "true"
        stored = json.loads(plane.request("POST", SHOOTS, landscape.mutated(manifest))[1])
        manifest["metadata"]["resourceVersion"] = stored["metadata"]["resourceVersion"]
        manifest["spec"]["provider"]["workers"][0]["maximum"] += 1
        updates.append((subject, manifest))

    def medians(mutated: bool) -> list[float]:
        bodies = [encode(landscape.mutated(manifest) if mutated else manifest) for _, manifest in updates]
        times: dict[str, list[float]] = {subject: [] for subject in subjects}
        with closing(http.client.HTTPSConnection(LOOPBACK, plane.port, context=plane.certificates.client())) as api:
            for (subject, manifest), body in list(zip(updates, bodies, strict=True)) * 20:
                started, path = time.perf_counter(), f"{SHOOTS}/{manifest['metadata']['name']}?dryRun=All"
                api.request("PUT", path, body, {"Content-Type": "application/json", **plane.authorization})
                answer = api.getresponse().read()
                times[subject].append((time.perf_counter() - started) * 1000)
                if (b"kubeReserved" in answer) != (mutated or subject == "ours") or b'"Failure"' in answer:
                    raise RuntimeError(answer)
        return [statistics.median(each) for each in times.values()]

    noop, noop_port = bench.noop()
    with noop, bench.webhook() as webhook:
        plane.register(noop_port, plane.certificates.ca, "nothing")
        plane.register(webhook.port, plane.certificates.ca, "ours")
        time.sleep(2)
        for mutated, label in ((False, "without our fields"), (True, "with our fields")):
            none, nothing, ours = medians(mutated)
            measured = f"{ours:.1f} ms, {ours / nothing:.2f}x do-nothing's {nothing:.1f} ms; no webhook {none:.1f} ms"
            yield Row(f"Median dry-run PUT, {label}", measured, "at most 1.25x", ours <= 1.25 * nothing)
        plane.kubectl("delete", "mutatingwebhookconfigurations,validatingwebhookconfigurations", "--all")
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
        for what, misspelt in (("A known", False), ("A misspelt", True)):
            work = [landscape.creations(each, misspelt=misspelt) for each in (small, large)]
            rounds = [[bench.load(webhook.port, "/validate", each, 2).rate for each in work] for _ in range(5)]
            rates = " and ".join(f"{statistics.median(each):.0f}/s" for each in zip(*rounds, strict=True))
            yield Row(f"{what} machine type among {sizes}", rates)

        memory = resident_megabytes(webhook.popen.pid)
        yield Row("Resident memory under load", f"{memory:.0f} MB", "150 MB", memory <= 150)
        burst = bench.load(webhook.port, "/mutate", reviews, 8, connections=500)
        measured = f"{burst.errors} errors, {resident_megabytes(webhook.popen.pid):.0f} MB"
        yield Row("A burst of 500 connections", measured, "no error", not burst.errors)


def soak(bench: Bench) -> Iterator[Row]:
    landscape, memory, errors = bench.landscape, [], 0
    with bench.webhook() as webhook, _editing_largest_profile(bench, every=2):
        for minute in range(_SOAK_MINUTES):
            seeds = range(minute * 1000, minute * 1000 + 1000)
            for route in ("/mutate", "/validate"):
                errors += bench.load(webhook.port, route, map(landscape.varied, seeds), 30).errors
            memory.append(resident_megabytes(webhook.popen.pid))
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
