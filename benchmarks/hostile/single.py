"""Objects that each press on one limit."""

import json
from collections.abc import Callable, Iterator

from benchmarks.hostile.objects import LAST_APPLIED, NESTED, RECORD, REFRESH, Attack, Objects, can_be_stored
from benchmarks.workload import Json, encode


def attacks(objects: Objects, scale: int, mutated: Callable[[Json], Json]) -> Iterator[Attack]:
    """Each object as a CREATE, as an UPDATE of a plain one, and as an UPDATE of what would be stored of it.

    `scale` 1 is at or just below each limit, and 10 ten times that, as far as the API server allows.
    """
    plain_shoot = mutated(objects.shoot([objects.pool(0)]))
    for name, document in (*_shoots(objects, scale), *_annotated(objects, scale), *_profiles(objects, scale)):
        is_shoot = document["kind"] == "Shoot"
        yield Attack.of(f"{name}, create", document)
        yield Attack.of(f"{name}, grow", document, plain_shoot if is_shoot else objects.profile({}))
        if can_be_stored(stored := mutated(document) if is_shoot else document):
            yield Attack.of(f"{name}, update", _changed(stored), stored)


def _changed(stored: Json) -> Json:
    changed: Json = json.loads(encode(stored))
    changed["metadata"].setdefault("annotations", {})[REFRESH] = "all"
    for worker in changed["spec"].get("provider", {}).get("workers", ())[:2000]:
        worker |= {"volume": {"size": "99Gi"}, "maximum": 2}
    return changed


def _shoots(objects: Objects, n: int) -> Iterator[tuple[str, Json]]:
    pool, shoot = objects.pool, objects.shoot
    yield "pools", shoot([pool(index) for index in range(1000 * n)], kubelet={"maxPods": 64, "registryBurst": 1})
    bad = {"minimum": 1, "maximum": 0, "zones": ["x", "x", "y"], "annotations": {"shoot-admission/ha": "true"}}
    yield "wrong pools", shoot([pool(i, **bad, machine={"type": objects.word(60)}) for i in range(1000 * n)])
    own = ({"kubelet": {"kubeReserved": {"memory": f"{i}Ki"}, "x": [0] * 12}} for i in range(1000 * n))
    yield "own blocks", shoot([pool(index, kubernetes=each) for index, each in enumerate(own)])
    yield "zones", shoot([pool(0, zones=[str(index // 2) for index in range(6000 * n**2 // (1 + n // 5))])])
    yield "empty pools", shoot([{"minimum": "1"}, *[{}] * (990 if n == 1 else 900_000)])
    yield "wrong types", shoot([pool(0, annotations=dict.fromkeys(map(str, range(14_000 * n)), 1))])
    pools = [pool(0), pool(1, kubernetes={"kubelet": {"maxPods": 9}})]
    yield "settings", shoot(pools[: 1 + (n == 1)], kubelet=_gates(9900 * n))
    yield "providerConfig", shoot([pool(0, providerConfig=[[]] * 99_000 * n)])
    yield "volumes", shoot([pool(0, dataVolumes=[{}] * 29_000 * n, kubeletDataVolumeName="x")])
    labelled = shoot([pool(0)])
    labelled["metadata"]["labels"] = dict.fromkeys(map(str, range(25_000 * n)), "")
    yield "labels", labelled
    managed = shoot([pool(0)])
    fields: Json = {"f:spec": {"f:kubernetes": {"f:kubelet": {f"f:{index}": {} for index in range(2000)}}}}
    managed["metadata"]["managedFields"] = [{"operation": "Apply", "fieldsV1": fields}] * 11 * n
    yield "managers", managed
    yield "nesting", shoot([pool(0)]) | {"status": {"x": [NESTED] * 10 * n}}


def _annotated(objects: Objects, n: int) -> Iterator[tuple[str, Json]]:
    """At scale 1 the annotations can be stored. Larger ones still reach the mutator."""
    pool, shoot = objects.pool, objects.shoot
    named = json.dumps(shoot([{"name": "p0", "kubernetes": {"kubelet": {"a": 1}}}] * 500 * (1 + n // 2)))
    yield "one pool applied often", shoot([pool(0)], {LAST_APPLIED: named}, kubelet=_gates(10_000))
    wide = encode(shoot([pool(0, kubernetes={"kubelet": {f"{index:x}": 0 for index in range(27_000 * n * 8 // 9)}})]))
    yield "a wide manifest", shoot([pool(0, kubernetes={"kubelet": {"a": 1}})], {LAST_APPLIED: wide.decode()})
    entries = {str(i): {"type": "", "owned": {"cpu": [f"{i}m", "shoot"]}} for i in range(4000 * n)}
    yield "recorded pools", shoot([pool(0)], _record(entries))
    former = {f"{index:x}": index for index in range(19_000 * n)}
    yield "former values", shoot([pool(0)], _record({"p0": {"type": "", "former": former}}))
    pinned = {"type": "", "created": True, "pinned": [[f"{index:x}"] for index in range(10_000 * n)]}
    yield "pinned leaves", shoot([pool(0, kubernetes={"kubelet": _gates(2000)})], _record({"p0": pinned}))
    operations = ";".join(f"rotate-rollout-workers=p{index}" for index in range(5000 * n))
    yield "operations", shoot([pool(i) for i in range(300)], {"gardener.cloud/operation": operations})
    yield "annotations", shoot([pool(0)], dict.fromkeys(map(str, range(25_000 * n)), ""))


def _profiles(objects: Objects, n: int) -> Iterator[tuple[str, Json]]:
    """Only the validator reads these, so their annotations are within the API server's limit."""
    profile, word, much = objects.profile, objects.word, {"memory": "9Ti"}
    yield "brackets", profile({"[" * 128 * n: much, "[" * 10_000: much})
    yield "globs", profile({"*" + "?*" * 14 + f"{index}": much for index in range(256 * n)})
    yield "classes", profile({f"*[!{word(8)}]*[ -~]{index}": much for index in range(256 * n)})
    names = [word(24) for _ in range(4000 * min(n, 7))]
    machines = [{"name": name, "cpu": f"{i}m", "memory": f"{i}Ki", "gpu": i} for i, name in enumerate(names)]
    yield "machine types", profile({f"*{'?' * 20}{index}*": much for index in range(256)}, machineTypes=machines)
    exact = "\n".join(f"t{index}: {{cpu: {index}m, memory: {index}Ki}}" for index in range(4000))
    yield "exact names", profile(exact + "\n'*': {memory: 9Ti}", machineTypes=machines)
    odd = [{"name": f"t{i}", "cpu": f"{i}e90", "memory": f"{i}.5e80", "gpu": f"{i}e70"} for i in range(4000 * n)]
    yield (
        "odd quantities",
        profile({f"t{i}": {"cpu": f"{i}e91", "pid": f"{i}e60"} for i in range(4000)}, machineTypes=odd),
    )
    yield "misspelt keys", profile({name: {"memroy": 1} for name in names[:4000]})
    yield "YAML", profile("a: [" + "1," * 12_000 * n + "]")
    yield "documents", profile("{}" * 12_000 * n)
    regions = [{"name": "r", "zones": [{"name": f"{index}"} for index in range(19_000 * min(n, 8))]}]
    yield "regions", profile({}, regions=regions)


def _gates(number: int) -> Json:
    return {"featureGates": {f"G{index}": True for index in range(number)}}


def _record(entries: Json) -> Json:
    return {RECORD: encode({"v": 1, "pools": entries}).decode()}
