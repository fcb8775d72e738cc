"""Shoots and NamespacedCloudProfiles for one parent, and the reviews that carry them."""

import random
from string import ascii_lowercase, digits
from typing import Any, NamedTuple

from benchmarks.workload import Json, encode
from dev.webhook import review

MAX_OBJECT_BYTES, MAX_ANNOTATION_BYTES = 3 * 2**20, 256 * 1024
OVERRIDES, RECORD, REFRESH, ROLLOUT = (
    f"shoot-admission/{name}" for name in ("kube-reserved", "reservations", "refresh", "rollout")
)
LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
NESTED = "NESTED"
"""Stands for lists as deep as the API server allows, which Python's encoder cannot write."""

MODES = ("Initial", "Auto", "Recreate", "Off", "Withdraw")
CONFIG: Json = {
    "featureGates": {"KubeReservedDefaults": True, "MaxPodsDefaults": True},
    "reservation": {"formula": "gke", "mode": "Recreate"},
    "rules": {"reservation-low": "deny"},
    "maxPods": {"podsPerCore": 3},
    "policy": {"systemPool": "p0", "machineTypes": ["?*"], "sameImage": True, "immutableHA": True},
    "exceptions": [{"namespace": f"garden-{index}-*", "rules": ["zone-unknown"]} for index in range(50)],
    "scopes": [{"match": {"selector": f"mode={mode}"}, "reservation": {"mode": mode}} for mode in MODES],
}
"""An operator's, with all that adds to the work."""


class Attack(NamedTuple):
    name: str
    body: bytes
    routes: tuple[str, ...]

    @classmethod
    def of(cls, name: str, new: Json, old: Json | None = None) -> "Attack":
        """The API server checks the size of the annotations after the mutator, and before the validator."""
        if len(encode(new)) > MAX_OBJECT_BYTES or (old and not can_be_stored(old)):
            raise ValueError(f"{name} is not admissible")
        body = encode(review(new, old)).replace(f'"{NESTED}"'.encode(), b"[" * 9900 + b"]" * 9900)
        return cls(name, body, ("/mutate", "/validate") if can_be_stored(new) else ("/mutate",))


def can_be_stored(document: Json) -> bool:
    annotations = document["metadata"].get("annotations", {})
    size = sum(len(key) + len(value) for key, value in annotations.items())
    return size <= MAX_ANNOTATION_BYTES and len(encode(document)) <= MAX_OBJECT_BYTES


class Objects:
    def __init__(self, parent: Json, seed: int) -> None:
        self.rng, self._parent = random.Random(seed), parent["metadata"]["name"]
        self.types = [each["name"] for each in parent["spec"]["machineTypes"]]
        region = max(parent["spec"]["regions"], key=lambda each: len(each.get("zones", ())))
        self._region, self.zones = region["name"], [zone["name"] for zone in region["zones"]]

    def word(self, length: int, letters: str = ascii_lowercase + digits) -> str:
        return "".join(self.rng.choices(letters, k=length))

    def pool(self, index: int, **fields: Any) -> Json:
        sizes = {"minimum": 1, "maximum": 3, "zones": self.zones[:1]}
        return {"name": f"p{index}", "machine": {"type": self.rng.choice(self.types)}, **sizes, **fields}

    def shoot(self, pools: list[Json], annotations: Json | None = None, profile: str = "", **kubernetes: Any) -> Json:
        """`profile` names a NamespacedCloudProfile."""
        reference = {"kind": "NamespacedCloudProfile", "name": profile} if profile else {"name": self._parent}
        spec = {"cloudProfile": reference, "region": self._region, "kubernetes": kubernetes}
        return _object("Shoot", "hostile", annotations or {}, spec | {"provider": {"workers": pools}})

    def profile(self, overrides: Json | str, name: str = "hostile", **spec: Any) -> Json:
        text = overrides if isinstance(overrides, str) else encode(overrides).decode()
        return _object("NamespacedCloudProfile", name, {OVERRIDES: text}, {"parent": {"name": self._parent}} | spec)


def _object(kind: str, name: str, annotations: Json, spec: Json) -> Json:
    metadata = {"name": name, "namespace": "garden-demo", "annotations": annotations}
    return {"apiVersion": "core.gardener.cloud/v1beta1", "kind": kind, "metadata": metadata, "spec": spec}
