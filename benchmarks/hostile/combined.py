"""Seeded updates that press on many limits at once, and that take each pool through as many steps as they can."""

import json
from collections.abc import Callable, Iterator

from benchmarks.hostile.objects import (
    LAST_APPLIED,
    MAX_ANNOTATION_BYTES,
    MODES,
    NESTED,
    RECORD,
    REFRESH,
    ROLLOUT,
    Attack,
    Objects,
    can_be_stored,
)
from benchmarks.workload import Json, encode

PROFILE = "crowded"


def tenants_profile(objects: Objects) -> Json:
    """For the Shoots to use: long names that look alike, and globs that each has to be held against to its end."""
    machines = [
        {"name": objects.word(64, "ab"), "cpu": 2 + index % 90, "memory": f"{4000 + index}Mi"} for index in range(2000)
    ]
    overrides = {"*" + "?*" * 13 + f"a{index}": {"cpu": 1} for index in range(255)} | {"*": {"memory": "1Mi"}}
    return objects.profile(overrides, PROFILE, machineTypes=machines)


def shoots(objects: Objects, profile: Json, number: int, mutated: Callable[[Json], Json]) -> Iterator[Attack]:
    rng, theirs = objects.rng, [each["name"] for each in profile["spec"]["machineTypes"]]
    while number:
        mode, own = rng.choice(MODES), rng.random() < 0.4
        size = min(rng.choice([1000, 1000, 500, 250]), 500 if own else 1000)
        types = theirs if own else objects.types
        pools = [objects.pool(index, machine={"type": rng.choice(types)}) for index in range(size)]
        manifest = objects.shoot(pools, profile=PROFILE if own else "", version="1.33.1")
        traits = [each for each in _TRAITS if rng.random() < 0.5]
        for trait in traits:
            trait(manifest, objects)
        stored = mutated(manifest)
        if damaged := rng.random() < 0.2:
            stored["metadata"]["annotations"][RECORD] = "{"
        sent = json.loads(encode(rng.choice([stored, manifest])))
        sent["metadata"].setdefault("labels", {})["mode"] = mode
        edits = [each for each in _EDITS if rng.random() < 0.4] + [_null] * (rng.random() < 0.1)
        for edit in edits:
            edit(sent, objects, types)
        if can_be_stored(stored) and can_be_stored(sent):
            steps = ", ".join(each.__name__.strip("_").replace("_", " ") for each in (*traits, *edits))
            where = f"{size} pools in mode {mode}{', own profile' * own}{', damaged record' * damaged}"
            yield Attack.of(f"{where}: {steps}", sent, stored)
            number -= 1


def profiles(objects: Objects, number: int) -> Iterator[Attack]:
    rng = objects.rng
    for index in range(number):
        unit, keys = rng.choice(["Ki", "e90", "." + "3" * 50]), ["memory", "cpu", "pid"][: rng.randint(1, 3)]
        names = [objects.word(rng.choice([4, 128])) for _ in range(4096)]
        size = min(28_500 // (3 + 2 * len(keys)), 4096)
        lines = [f"'*{'?' * 20}{i}*': {{memory: 9Ti}}" for i in range(255)] + ["'*': {cpu: 1e99}"]
        lines += [f"t{i}: {{{', '.join(f'{key}: {i}{n}{unit}' for n, key in enumerate(keys))}}}" for i in range(size)]
        spec: Json = {
            "machineTypes": [
                {"name": name, "cpu": f"{i}1{unit}", "memory": f"{i}2{unit}", "gpu": f"{i}3{unit}"}
                for i, name in enumerate(names)
            ],
            "regions": [{"name": "r", "zones": [{"name": f"{i}"} for i in range(9000)]}],
            "ballast": [[]] * 300_000,
        }
        spec = {key: value for key, value in spec.items() if rng.random() < 0.7}
        overrides = "\n".join(lines)[: MAX_ANNOTATION_BYTES - 100].rpartition("\n")[0]
        document = objects.profile(overrides, **spec)
        name = f"profile {index} with {', '.join(spec)}, and {len(keys)} keys in {unit[:4]}"
        yield Attack.of(name, document, rng.choice([None, document]))


def _pools(shoot: Json) -> list[Json]:
    pools: list[Json] = shoot["spec"]["provider"]["workers"]
    return pools


def _settings(shoot: Json, objects: Objects) -> None:
    number = 17_000 // len(_pools(shoot))
    shoot["spec"]["kubernetes"]["kubelet"] = {f"s{index}": index for index in range(number)}


def _own_blocks(shoot: Json, objects: Objects) -> None:
    for index, pool in enumerate(_pools(shoot)):
        if index % 4 != 3:
            pool["kubernetes"] = {"kubelet": {"evictionHard": {"memoryAvailable": f"1.{index}%"}}}


def _pinned(shoot: Json, objects: Objects) -> None:
    for pool in _pools(shoot)[1::2]:
        pool.setdefault("kubernetes", {})["version"] = "1.32.1"


def _disks(shoot: Json, objects: Objects) -> None:
    for index, pool in enumerate(_pools(shoot)):
        pool["volume"] = {"size": f"{50 + index}Gi"}


def _wrong_zones(shoot: Json, objects: Objects) -> None:
    pools = _pools(shoot)
    for pool in pools:
        pool["zones"] = [str(index // 2) for index in range((3000 if len(pools) > 250 else 6000) // len(pools))]


def _ballast(shoot: Json, objects: Objects) -> None:
    shoot["status"] = {"x": [NESTED] * 40, "y": [[]] * 300_000}


def _labels(shoot: Json, objects: Objects) -> None:
    shoot["metadata"]["labels"] = dict.fromkeys(map(str, range(4000)), "")


def _retyped(shoot: Json, objects: Objects, types: list[str]) -> None:
    for pool in _pools(shoot):
        pool["machine"]["type"] = objects.rng.choice(types)


def _misspelt(shoot: Json, objects: Objects, types: list[str]) -> None:
    for pool in _pools(shoot)[:20]:
        pool["machine"]["type"] = objects.word(64, "ab")


def _resized(shoot: Json, objects: Objects, types: list[str]) -> None:
    for index, pool in enumerate(_pools(shoot)):
        pool["volume"] = {"size": f"{20_000 + index}Mi"}


def _new_image(shoot: Json, objects: Objects, types: list[str]) -> None:
    for index, pool in enumerate(_pools(shoot)):
        pool["machine"]["image"] = {"name": "os", "version": f"1.{index}.0"}


def _shoot_level_moved(shoot: Json, objects: Objects, types: list[str]) -> None:
    shoot["spec"]["kubernetes"].setdefault("kubelet", {}).update(s0=-1, kubeReserved={"pid": "9k"})


def _evicting(shoot: Json, objects: Objects, types: list[str]) -> None:
    """So that nothing that is computed fits."""
    for index, pool in enumerate(_pools(shoot)):
        kubelet = pool.setdefault("kubernetes", {}).setdefault("kubelet", {})
        kubelet["evictionHard"] = {"memoryAvailable": f"99.{index}%"}


def _asking(shoot: Json, objects: Objects, types: list[str]) -> None:
    shoot["metadata"]["annotations"].update([objects.rng.choice([(REFRESH, "all"), (ROLLOUT, "withdraw=all")])])


def _exported(shoot: Json, objects: Objects, types: list[str]) -> None:
    if RECORD in (annotations := shoot["metadata"]["annotations"]):
        annotations[RECORD] += " "


def _applied(shoot: Json, objects: Objects, types: list[str]) -> None:
    """In both ways."""
    named = [{"name": pool["name"], "kubernetes": {"kubelet": {}}} for pool in _pools(shoot)]
    shoot["metadata"]["annotations"][LAST_APPLIED] = encode(objects.shoot(named)).decode()
    block: Json = {"f:kubernetes": {"f:kubelet": {f"f:s{index}": {} for index in range(17_000 // len(named))}}}
    workers = {f'k:{{"name":"{pool["name"]}"}}': block for pool in named}
    fields = {"f:spec": {"f:provider": {"f:workers": workers}}}
    shoot["metadata"]["managedFields"] = [{"operation": "Apply", "fieldsV1": fields}]


def _null(shoot: Json, objects: Objects, types: list[str]) -> None:
    """It counts as absent, but the fast decoder stops at it."""
    _pools(shoot)[-1]["annotations"] = None


_TRAITS = (_settings, _own_blocks, _pinned, _disks, _wrong_zones, _ballast, _labels)
_EDITS = (_retyped, _misspelt, _resized, _new_image, _shoot_level_moved, _evicting, _asking, _exported, _applied)
