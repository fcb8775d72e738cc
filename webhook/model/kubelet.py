"""A kubelet block: the few values that we interpret, beside all its settings as they were sent."""

import re
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Annotated, Any, ClassVar, TypeAlias

import msgspec

from webhook.model.quantity import Quantity
from webhook.model.text import describe, quote

CPU, MEMORY, PID, EPHEMERAL_STORAGE = RESERVED_KEYS = ("cpu", "memory", "pid", "ephemeralStorage")
KUBE_RESERVED, MAX_PODS = "kubeReserved", "maxPods"
MANAGED_KEYS = (*RESERVED_KEYS, MAX_PODS)

Int32: TypeAlias = Annotated[int, msgspec.Meta(ge=-(2**31), lt=2**31)]
Keys: TypeAlias = frozenset[str]
Settings: TypeAlias = Mapping[str, Any]
Values: TypeAlias = Mapping[str, Quantity]

NO_KEYS: Keys = frozenset()
RESERVED, ALL_KEYS = frozenset(RESERVED_KEYS), frozenset(MANAGED_KEYS)

STATIC_TRIPLE: Values = {
    CPU: Quantity.parse("80m"),
    MEMORY: Quantity.parse("1Gi"),
    PID: Quantity.parse("20k"),
}
"""What Gardener's ShootResourceReservation plugin stamps on every Shoot."""

DEFAULT_MAX_PODS = 110

_MAX_SHARED_BYTES = 1024
_PERCENTAGE = re.compile(r"-?\d{1,9}(\.\d{1,9})?%", re.ASCII)


class Threshold:
    """An eviction threshold: a quantity, or a percentage of the capacity."""

    __slots__ = ("_share", "_size", "negative", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self._share = Fraction(text[:-1]) / 100 if _PERCENTAGE.fullmatch(text) else None
        self._size = Quantity.parse(text).value if self._share is None else 0
        self.negative = (self._share or self._size) < 0

    @staticmethod
    def parse(raw: object) -> "Threshold":
        if not isinstance(raw, str):
            raise ValueError(f'expected a string such as "100Mi" or "5%", got {describe(raw)}')
        try:
            return _threshold(raw)
        except ValueError:
            raise ValueError(f"{quote(raw)} is not a threshold; write it like 100Mi or 5%") from None

    def of(self, capacity: int) -> int:
        if self._share is None:
            return self._size
        return capacity * self._share.numerator // self._share.denominator


_threshold = lru_cache(maxsize=256)(Threshold)
DEFAULT_EVICTION = Threshold("100Mi")


class Wire(msgspec.Struct, frozen=True, rename="camel", gc=False):
    """The part of an API object that we read. The decoder skips the rest without building it."""


class _Reserved(Wire, frozen=True):
    cpu: Quantity | None = None
    memory: Quantity | None = None
    pid: Quantity | None = None
    ephemeral_storage: Quantity | None = None


class _Eviction(Wire, frozen=True):
    memory_available: Threshold | None = None


class _Fields(Wire, frozen=True):
    kube_reserved: _Reserved = _Reserved()
    eviction_hard: _Eviction = _Eviction()
    max_pods: Int32 | None = None


class Kubelet:
    """Immutable, and shared between the Shoots that have the same block."""

    __slots__ = ("cpu", "eviction", "is_static", "max_pods", "memory", "negative", "rest", "settings", "values")
    schema: ClassVar[type[Wire]] = _Fields

    def __init__(self, settings: Settings) -> None:
        fields = msgspec.convert(settings, _Fields, dec_hook=parse_custom)
        amounts = zip(RESERVED_KEYS, msgspec.structs.astuple(fields.kube_reserved), strict=True)
        reserved = {key: value for key, value in amounts if value is not None}
        pods = {} if fields.max_pods is None else {MAX_PODS: Quantity.parse(fields.max_pods)}

        self.settings = settings
        """The whole block, as it was sent."""
        self.values: Values = reserved | pods
        """The managed keys that it sets."""
        self.rest = _unmanaged(settings)
        """All else."""
        self.is_static = reserved == STATIC_TRIPLE

        # What is in effect, with Gardener's defaults.
        self.cpu = reserved.get(CPU, STATIC_TRIPLE[CPU])
        self.memory: Quantity = reserved.get(MEMORY, STATIC_TRIPLE[MEMORY])
        self.max_pods = DEFAULT_MAX_PODS if fields.max_pods is None else fields.max_pods
        self.eviction: Threshold = fields.eviction_hard.memory_available or DEFAULT_EVICTION
        self.negative = self.eviction.negative or any(value.nanos < 0 for value in reserved.values())

    @staticmethod
    def parse(raw: Any) -> "Kubelet":
        """A fleet has few distinct blocks, and a request has each of its own twice."""
        text = msgspec.json.encode(raw)
        return _shared_block(text) if len(text) <= _MAX_SHARED_BYTES else Kubelet(raw)

    @property
    def has_static_memory(self) -> bool:
        """Whether its 1Gi is Gardener's, as a default or as part of the triple, and nobody's choice."""
        return self.is_static or MEMORY not in self.values

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kubelet) and self.settings == other.settings


@lru_cache(maxsize=1024)
def _shared_block(text: bytes) -> Kubelet:
    return Kubelet(msgspec.json.decode(text))


def _unmanaged(settings: Settings) -> Settings:
    rest = {key: value for key, value in settings.items() if key not in (MAX_PODS, KUBE_RESERVED)}
    if unknown := {key: value for key, value in settings.get(KUBE_RESERVED, {}).items() if key not in RESERVED_KEYS}:
        rest[KUBE_RESERVED] = unknown
    return rest


def parse_custom(kind: Any, raw: object) -> object:
    """msgspec's hook for the types that parse themselves."""
    return kind.parse(raw)


def key_path(key: str) -> tuple[str, ...]:
    """Where a managed key lives in a kubelet block."""
    return (key,) if key == MAX_PODS else (KUBE_RESERVED, key)


NO_KUBELET = Kubelet({})
