"""The kubelet settings that the webhook can own. To manage one more, add it here and to a formula."""

from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import Annotated, Any, NamedTuple, TypeAlias

import msgspec

from webhook.model.quantity import Quantity

Int32: TypeAlias = Annotated[int, msgspec.Meta(ge=-(2**31), lt=2**31)]
Keys: TypeAlias = frozenset[str]
Path: TypeAlias = tuple[str, ...]
Values: TypeAlias = Mapping[str, Quantity]

KUBE_RESERVED = "kubeReserved"


class Key(NamedTuple):
    path: Path
    """Where it lives in a kubelet block."""
    wire: Any
    """The type that it is parsed as."""
    spell: Callable[[Quantity], int | str]
    gate: str


def _reserved(name: str) -> Key:
    return Key((KUBE_RESERVED, name), Quantity, attrgetter("text"), "KubeReservedDefaults")


CPU, MEMORY, PID, EPHEMERAL_STORAGE, MAX_PODS = "cpu", "memory", "pid", "ephemeralStorage", "maxPods"
MANAGED: Mapping[str, Key] = {
    CPU: _reserved(CPU),
    MEMORY: _reserved(MEMORY),
    PID: _reserved(PID),
    EPHEMERAL_STORAGE: _reserved(EPHEMERAL_STORAGE),
    MAX_PODS: Key((MAX_PODS,), Int32, attrgetter("value"), "MaxPodsDefaults"),
}

RESERVED_KEYS = tuple(name for name, key in MANAGED.items() if key.path[0] == KUBE_RESERVED)
KEY_AT: Mapping[Path, str] = {key.path: name for name, key in MANAGED.items()}
NO_KEYS: Keys = frozenset()
RESERVED, ALL_KEYS = frozenset(RESERVED_KEYS), frozenset(MANAGED)
