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
MAX_PODS = "maxPods"
MANAGED_KEYS = (*RESERVED_KEYS, MAX_PODS)

Int32: TypeAlias = Annotated[int, msgspec.Meta(ge=-(2**31), lt=2**31)]
Settings: TypeAlias = Mapping[str, Any]
Values: TypeAlias = Mapping[str, Quantity]

STATIC_TRIPLE: Values = {
    CPU: Quantity.parse("80m"),
    MEMORY: Quantity.parse("1Gi"),
    PID: Quantity.parse("20k"),
}
"""What Gardener's ShootResourceReservation plugin stamps on every Shoot."""

DEFAULT_MAX_PODS = 110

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
    """`settings` is the whole block, `values` the managed keys that it sets."""

    __slots__ = ("eviction", "settings", "values")
    schema: ClassVar[type[Wire]] = _Fields

    def __init__(self, settings: Settings) -> None:
        fields = msgspec.convert(settings, _Fields, dec_hook=parse_custom)
        reserved = zip(RESERVED_KEYS, msgspec.structs.astuple(fields.kube_reserved), strict=True)
        values = {key: value for key, value in reserved if value is not None}
        if fields.max_pods is not None:
            values[MAX_PODS] = Quantity.parse(fields.max_pods)
        self.settings = settings
        self.values: Values = values
        self.eviction = fields.eviction_hard.memory_available or DEFAULT_EVICTION

    @staticmethod
    def parse(raw: Any) -> "Kubelet":
        return Kubelet(raw)

    @property
    def cpu(self) -> Quantity:
        return self.values.get(CPU) or STATIC_TRIPLE[CPU]

    @property
    def memory(self) -> Quantity:
        return self.values.get(MEMORY) or STATIC_TRIPLE[MEMORY]

    @property
    def max_pods(self) -> int:
        return self.values[MAX_PODS].value if MAX_PODS in self.values else DEFAULT_MAX_PODS

    @property
    def reserved(self) -> Values:
        return {key: value for key, value in self.values.items() if key != MAX_PODS}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kubelet) and self.settings == other.settings


def parse_custom(kind: Any, raw: object) -> object:
    """msgspec's hook for the types that parse themselves."""
    return kind.parse(raw)


def key_path(key: str) -> tuple[str, ...]:
    """Where a managed key lives in a kubelet block."""
    return (key,) if key == MAX_PODS else ("kubeReserved", key)


NO_KUBELET = Kubelet({})
