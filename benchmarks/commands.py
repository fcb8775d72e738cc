"""The commands: `check`, `audit`, `rollout` and `calibrate`."""

import json
import random
import statistics
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench, Row
from benchmarks.workload import encode
from dev.control_plane import SHOOTS
from dev.webhook import COMMAND
from webhook.cli.data import to_yaml

# A child's peak memory starts at its parent's, so a small parent does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
if subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode not in (0, 1):
    sys.exit("the command failed")
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6)
"""


def run(bench: Bench) -> Iterator[Row]:
    landscape, profile = bench.landscape, bench.landscape.profiles[0]
    (profile_file := bench.folder / "profile.yaml").write_text(to_yaml(profile))
    (shoot_file := bench.folder / "shoot.yaml").write_text(to_yaml(landscape.shoot(0, profile=profile)))
    seconds = statistics.median(measure("check", shoot_file, "--profiles", profile_file)[0] for _ in range(9))
    what = f"check of one Shoot, {len(profile['spec']['machineTypes'])} machine types"
    yield Row(what, f"{seconds:.2f} s", "about 0.5 s", seconds <= 0.55)

    names = [machine["name"] for machine in profile["spec"]["machineTypes"][:10]]
    for nodes in (10, 100):
        _write_samples(samples := bench.folder / "samples.csv", nodes, names)
        seconds, memory = measure(
            "calibrate", "--samples", samples, "--profile", profile["metadata"]["name"], "--profiles", profile_file
        )
        yield Row(f"calibrate of {nodes * 10_000:,} samples", f"{seconds:.1f} s, {memory:.0f} MB", "15 s", seconds < 15)

    yield from _over_a_fleet(bench)


def _over_a_fleet(bench: Bench) -> Iterator[Row]:
    # Under another formula every pool is stale, which is the most work and the largest report.
    (config := bench.folder / "config.json").write_bytes(encode({"reservation": {"formula": "gke"}}))
    flags = f"--config={config}", f"--kubeconfig={bench.plane.kubeconfig}"
    for start, end in ((0, 1000), (1000, 10_000)):
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(partial(_store_healthy, bench), range(start, end)))
        seconds, memory = measure("audit", "-o", "json", *flags)
        is_met = seconds < 30 and memory < 300
        yield Row(f"audit of {end:,} Shoots", f"{seconds:.1f} s, {memory:.0f} MB", "30 s, 300 MB", is_met)
    # As in a landscape, there has just been a write. A server that has been idle serves pages from etcd, not its cache.
    bench.plane.kubectl("label", "shoot/shoot-0", "written=true")
    # Each could start, so five are looked at and the others wait for the budget.
    seconds, memory = measure("rollout", "--min-change=0", "--ignore-windows", "--accept-risk=unknown", *flags)
    is_met = seconds <= 35 and memory <= 200
    yield Row("a pass of rollout over 10,000", f"{seconds:.1f} s, {memory:.0f} MB", "35 s, 200 MB", is_met)


def _store_healthy(bench: Bench, seed: int) -> None:
    shoot = bench.landscape.mutated(bench.landscape.shoot(seed))
    code, body = bench.plane.request("POST", SHOOTS, shoot)
    if code == 201:
        stored = json.loads(body)
        stored["status"] = shoot["status"] | {"observedGeneration": stored["metadata"]["generation"]}
        code, body = bench.plane.request("PUT", f"{SHOOTS}/{stored['metadata']['name']}/status", stored)
    if code != 200:
        raise RuntimeError(f"the fleet could not be stored: {body!r}")


def measure(*args: str | Path) -> tuple[float, float]:
    seconds, megabytes = subprocess.check_output([sys.executable, "-c", _MEASURE, *COMMAND, *args]).split()
    return float(seconds), float(megabytes)


def _write_samples(path: Path, nodes: int, machine_types: list[str]) -> None:
    rng = random.Random(1)
    with path.open("w") as file:
        file.write("timestamp,node,machine_type,cpu_cores,memory_bytes\n")
        for node in range(nodes):
            for minute in range(10_000):
                time = f"2026-01-{1 + minute // 1440:02}T{minute // 60 % 24:02}:{minute % 60:02}:{node % 60:02}Z"
                file.write(f"{time},node-{node},{machine_types[node % 10]},{rng.random():.4f},{rng.randrange(10**9)}\n")
