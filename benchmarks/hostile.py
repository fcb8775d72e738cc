"""Reviews that the API server would pass on, made to cost as much as they can."""

import json
import random
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from benchmarks.workload import Json, encode
from dev.webhook import review

MAX_OBJECT_BYTES, MAX_ANNOTATION_BYTES = 3 * 2**20, 250 * 1024
_OVERRIDES, _RECORD = "shoot-admission/kube-reserved", "shoot-admission/reservations"
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class Attack(NamedTuple):
    name: str
    body: bytes


class Hostile:
    """`scale` 1 is at or just below each limit, and 10 ten times that, as far as the API server allows."""

    def __init__(self, profile: Json, scale: int, seed: int = 1) -> None:
        self._profile, self._scale, self._rng = profile, scale, random.Random(seed)
        self._types = [each["name"] for each in profile["spec"]["machineTypes"]]
        self._region = max(profile["spec"]["regions"], key=lambda each: len(each.get("zones", ())))

    def attacks(self, mutated: Callable[[Json], Json]) -> Iterator[Attack]:
        """Each object as a CREATE, as an UPDATE of a plain one, and as an UPDATE of what would be stored of it."""
        for name, document in (*self._shoots(), *self._profiles()):
            if len(encode(document)) > MAX_OBJECT_BYTES:
                raise ValueError(f"{name} is not admissible")
            is_shoot = document["kind"] == "Shoot"
            stored = mutated(document) if is_shoot else document
            changed = json.loads(encode(stored))
            changed["metadata"].setdefault("annotations", {})["shoot-admission/refresh"] = "all"
            for worker in changed["spec"]["provider"]["workers"][:2000] if is_shoot else ():
                worker |= {"volume": {"size": "99Gi"}, "maximum": 2}
            plain = self._shoot([self._pool(0)]) if is_shoot else self._own({})
            for how, new, old in (("create", document, None), ("grow", document, plain), ("update", changed, stored)):
                yield Attack(f"{name}, {how}", _deepened(encode(review(new, old))))

    def _shoots(self) -> Iterator[tuple[str, Json]]:
        n, pool, shoot = self._scale, self._pool, self._shoot
        gates = {"featureGates": {f"G{index}": True for index in range(10_000 * n)}}
        yield "pools", shoot([pool(index) for index in range(1000 * n)], kubelet={"maxPods": 64, "registryBurst": 1})
        bad = {"minimum": 1, "maximum": 0, "zones": ["x", "x", "y", "z", "y", "z"], "annotations": {"a": "b"}}
        yield "wrong pools", shoot([pool(i, **bad, machine={"type": self._word(60)}) for i in range(1000 * n)])
        own = ({"kubelet": {"kubeReserved": {"memory": f"{i}Ki"}, "x": [0] * 12}} for i in range(1000 * n))
        yield "own blocks", shoot([pool(index, kubernetes=each) for index, each in enumerate(own)])
        yield "zones", shoot([pool(0, zones=[str(index // 2) for index in range(6000 * n**2 // (1 + n // 5))])])
        yield "empty pools", shoot([{"minimum": "1"}, *[{}] * (990 if n == 1 else 900_000)])
        yield "wrong types", shoot([pool(0, annotations=dict.fromkeys(map(str, range(14_000 * n)), 1))])
        yield (
            "settings",
            shoot(
                [pool(0), pool(1, kubernetes={"kubelet": {"maxPods": 9}})][: 1 + (n == 1)],
                kubelet={"featureGates": dict(list(gates["featureGates"].items())[: 9900 * n])},
            ),
        )
        named = json.dumps(shoot([{"name": "p0", "kubernetes": {"kubelet": {"a": 1}}}] * 500 * (1 + n // 2)))
        yield "last-applied", shoot([pool(0)], {_LAST_APPLIED: named}, kubelet=gates)
        entries = {str(i): {"type": "", "owned": {"cpu": [f"{i}m", "shoot"]}} for i in range(430 * n)}
        yield "record", shoot([pool(0)], {_RECORD: encode({"v": 1, "pools": entries}).decode()})
        operations = ";".join(f"rotate-rollout-workers=p{index}" for index in range(800 * n))
        yield "operations", shoot([pool(i) for i in range(300)], {"gardener.cloud/operation": operations})
        yield "providerConfig", shoot([pool(0, providerConfig=[[]] * 99_000 * n)])
        yield "volumes", shoot([pool(0, dataVolumes=[{}] * 29_000 * n, kubeletDataVolumeName="x")])
        labelled = shoot([pool(0)])
        labelled["metadata"]["labels"] = dict.fromkeys(map(str, range(25_000 * n)), "")
        yield "labels", labelled
        managed = shoot([pool(0)])
        fields: Json = {"f:spec": {"f:kubernetes": {"f:kubelet": {f"f:{index}": {} for index in range(2000)}}}}
        managed["metadata"]["managedFields"] = [{"operation": "Apply", "fieldsV1": fields}] * 11 * n
        yield "managers", managed
        yield "nesting", shoot([pool(0)]) | {"status": {"x": ["NESTED"] * 10 * n}}

    def _profiles(self) -> Iterator[tuple[str, Json]]:
        n, own = self._scale, self._own
        much = {"memory": "9Ti"}
        yield "brackets", own({"[" * 128 * n: much, "[" * 10_000: much})
        yield "globs", own({"*" + "?*" * 14 + f"{index}": much for index in range(256 * n)} | {})
        yield "classes", own({f"*[!{self._word(8)}]*[ -~]{index}": much for index in range(256 * n)})
        names = [self._word(24) for _ in range(4000 * min(n, 7))]
        machines = [{"name": name, "cpu": f"{i}m", "memory": f"{i}Ki", "gpu": i} for i, name in enumerate(names)]
        yield "machine types", own({f"*{'?' * 20}{index}*": much for index in range(256)}, machineTypes=machines)
        exact = "\n".join(f"t{index}: {{cpu: {index}m, memory: {index}Ki, pid: {index}}}" for index in range(4000))
        yield "exact names", own(exact + "\n'*': {memory: 9Ti}", machineTypes=machines)
        yield "misspelt keys", own({name: {"memroy": 1} for name in names[:4000]})
        yield "YAML", own("a: [" + "1," * 12_000 * n + "]")
        yield "documents", own("{}" * 12_000 * n)

    def _word(self, length: int) -> str:
        return "".join(self._rng.choices("abcdefghijklmnopqrstuvwxyz0123456789", k=length))

    def _pool(self, index: int, **fields: Any) -> Json:
        zone = self._region["zones"][0]["name"]
        sizes = {"minimum": 1, "maximum": 3, "zones": [zone]}
        return {"name": f"p{index}", "machine": {"type": self._rng.choice(self._types)}, **sizes, **fields}

    def _shoot(self, pools: list[Json], annotations: Json | None = None, **kubernetes: Any) -> Json:
        spec = {"cloudProfile": {"name": self._profile["metadata"]["name"]}, "region": self._region["name"]}
        return _object("Shoot", annotations or {}, spec | {"kubernetes": kubernetes, "provider": {"workers": pools}})

    def _own(self, overrides: Json | str, **spec: Any) -> Json:
        text = overrides if isinstance(overrides, str) else encode(overrides).decode()
        parent = {"parent": {"name": self._profile["metadata"]["name"]}}
        return _object("NamespacedCloudProfile", {_OVERRIDES: text}, parent | spec)


def _object(kind: str, annotations: Json, spec: Json) -> Json:
    if len(encode(annotations)) > MAX_ANNOTATION_BYTES * 1.3:  # Quotes are escaped here, and do not count there.
        raise ValueError(f"the annotations are not admissible: {list(annotations)}")
    metadata = {"name": "hostile", "namespace": "garden-demo", "annotations": annotations}
    return {"apiVersion": "core.gardener.cloud/v1beta1", "kind": kind, "metadata": metadata, "spec": spec}


def _deepened(body: bytes) -> bytes:
    """Python's encoder cannot nest as deeply as the API server does."""
    return body.replace(b'"NESTED"', b"[" * 9900 + b"]" * 9900)
