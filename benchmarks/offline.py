"""The commands that need no cluster, on large inputs."""

import random
from collections.abc import Iterator

from benchmarks.bench import Bench, Row
from benchmarks.commands import measure
from benchmarks.workload import Json, encode
from webhook.cli.data import to_yaml


def run(bench: Bench) -> Iterator[Row]:
    landscape, folder = bench.landscape, bench.folder
    profile, largest = landscape.profiles[0], landscape.profiles[-1]
    (profiles := folder / "profiles.json").write_bytes(encode({"kind": "List", "items": [profile, largest]}))
    shoots = [landscape.shoot(seed, profile=profile) for seed in range(500)]

    for side in ("old", "new"):
        (folder / side).mkdir()
        for index, shoot in enumerate(shoots):
            shoot["spec"]["provider"]["workers"][0]["maximum"] += 1
            (folder / side / f"{index}.yaml").write_text(to_yaml(shoot))
    seconds, _ = measure("plan", folder / "new", "--old", folder / "old", "--profiles", profiles)
    yield Row("plan of 500 changed Shoots with 5 pools", f"{seconds:.1f} s", "5 s", seconds <= 5)

    region = max(largest["spec"]["regions"], key=lambda each: len(each.get("zones", ())))["name"]
    where = "--profile", largest["metadata"]["name"], "--region", region
    for replicas, apart in ((10, False), (1, False), (2, True)):
        items = [_deployment(seed, replicas, apart) for seed in range(10_000 // replicas)]
        (file := folder / "workloads.json").write_bytes(encode({"kind": "List", "items": items}))
        seconds, _ = measure("fit", "--workload", file, "--profiles", profiles, *where)
        sizes = f"{len(items):,} sizes{' with anti-affinity' * apart}"
        what = f"fit of 10,000 pods of {sizes}, {len(largest['spec']['machineTypes']):,} machine types"
        yield Row(what, f"{seconds:.1f} s", "5 s", seconds <= 5)

    (many := folder / "many").mkdir()
    for index in range(10_000):
        (many / f"{index}.yaml").hardlink_to(folder / "new" / f"{index % 500}.yaml")
    seconds, memory = measure("check", many, "--profiles", profiles, "-o", "json")
    yield Row("check of 10,000 files", f"{seconds:.0f} s, {memory:.0f} MB", "200 MB", memory <= 200)

    stored = b",".join(encode(landscape.mutated(each)) for each in shoots)
    with (fleet := folder / "fleet.json").open("wb") as out:
        out.writelines([b'{"items": [', stored, *[b"," + stored] * 199, b'], "kind": "List"}'])
    seconds, memory = measure("audit", fleet, "--profiles", profiles, "-o", "json")
    yield Row("audit of 100,000 Shoots in one file", f"{seconds:.0f} s, {memory:.0f} MB", "200 MB", memory <= 200)


def _deployment(seed: int, replicas: int, apart: bool) -> Json:
    rng, labels = random.Random(seed), {"app": f"d{seed}"}
    requests = {"cpu": f"{rng.randrange(50, 2000)}m", "memory": f"{rng.randrange(64, 8000)}Mi"}
    pod: Json = {"containers": [{"resources": {"requests": requests}}]}
    if apart:
        term = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": labels}}
        pod["affinity"] = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    spec = {"replicas": replicas, "template": {"metadata": {"labels": labels}, "spec": pod}}
    return {"kind": "Deployment", "metadata": {"name": f"d{seed}"}, "spec": spec}
