"""A kubelet block: the few values that we interpret, beside all its settings as they were sent."""

import re
from functools import cached_property, lru_cache
from typing import Any, ClassVar

import msgspec

from webhook.model.keys import MANAGED, Path, Values
from webhook.model.quantity import Quantity
from webhook.model.settings import Leaves, Settings, dig, leaves_of, settings_of
from webhook.model.text import describe, quote

_EVICTION: Path = ("evictionHard", "memoryAvailable")
_MAX_SHARED_BYTES = 1024
_PERCENTAGE = re.compile(r"(-?\d{1,9})(?:\.(\d{1,9}))?%", re.ASCII)


class Threshold:
    """An eviction threshold: a quantity, or a percentage of the capacity."""

    __slots__ = ("_amount", "_whole", "negative", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self._whole: int | None = None
        """What stands for the whole capacity in a percentage: 2.5% is 25 of 1000."""
        if percentage := _PERCENTAGE.fullmatch(text):
            units, decimals = percentage.groups("")
            self._amount, self._whole = int(units + decimals), 100 * 10 ** len(decimals)
        else:
            self._amount = Quantity.parse(text).value
        self.negative = self._amount < 0

    @staticmethod
    def parse(raw: object) -> "Threshold":
        if not isinstance(raw, str):
            raise ValueError(f'expected a string such as "100Mi" or "5%", got {describe(raw)}')
        try:
            return _threshold(raw)
        except ValueError:
            raise ValueError(f"{quote(raw)} is not a threshold; write it like 100Mi or 5%") from None

    def of(self, capacity: int) -> int:
        return self._amount if self._whole is None else capacity * self._amount // self._whole


_threshold = lru_cache(maxsize=256)(Threshold)


class Wire(msgspec.Struct, frozen=True, rename="camel", gc=False):
    """The part of an API object that we read. The decoder skips the rest without building it."""


def _struct(types: Settings) -> type[Wire]:
    fields = [(name, (_struct(kind) if isinstance(kind, dict) else kind) | None, None) for name, kind in types.items()]
    return msgspec.defstruct("Fields", fields, bases=(Wire,), frozen=True)  # type: ignore[return-value]


class Kubelet:
    """Immutable, and shared between the Shoots that have the same block."""

    schema: ClassVar[type[Wire]] = _struct(
        settings_of({key.path: key.wire for key in MANAGED.values()} | {_EVICTION: Threshold})
    )

    def __init__(self, settings: Settings, spelling: Settings | None = None) -> None:
        """For settings that fit `schema`. `parse` checks that."""
        self.settings = settings
        """The whole block, as it was sent."""
        if spelling is None:
            spelling = {name: raw for name, key in MANAGED.items() if (raw := dig(settings, *key.path)) is not None}
        self.spelling = spelling
        """The managed keys that it sets, as they were sent."""
        self.values: Values = {name: Quantity.parse(raw) for name, raw in spelling.items()}
        self.eviction = None if (raw := dig(settings, *_EVICTION)) is None else Threshold.parse(raw)

    @staticmethod
    def parse(raw: Any) -> "Kubelet":
        """A fleet has few distinct blocks, and a request has each of its own twice."""
        text = msgspec.json.encode(raw)
        return _shared_block(text) if len(text) <= _MAX_SHARED_BYTES else _checked(raw, text)

    @staticmethod
    def of(rest: Leaves, spelling: Settings) -> "Kubelet":
        """From the parts of other blocks."""
        return Kubelet(settings_of({**rest, **{MANAGED[name].path: raw for name, raw in spelling.items()}}), spelling)

    @cached_property
    def rest(self) -> Leaves:
        """All settings but the managed keys."""
        leaves = leaves_of(self.settings)
        for name in self.spelling:
            del leaves[MANAGED[name].path]
        return leaves

    @cached_property
    def leaves(self) -> Leaves:
        """All settings, with the managed keys as quantities."""
        return {**self.rest, **{MANAGED[name].path: value for name, value in self.values.items()}}

    @cached_property
    def negative(self) -> bool:
        return any(value.nanos < 0 for value in self.values.values()) or bool(self.eviction and self.eviction.negative)

    @cached_property
    def text(self) -> bytes:
        return msgspec.json.encode(self.settings)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Kubelet) and self.settings == other.settings)


def _checked(raw: Any, text: bytes) -> Kubelet:
    msgspec.convert(raw, Kubelet.schema, dec_hook=parse_custom)
    block = Kubelet(raw)
    block.text = text
    return block


@lru_cache(maxsize=1024)
def _shared_block(text: bytes) -> Kubelet:
    return _checked(msgspec.json.decode(text), text)


def parse_custom(kind: Any, raw: object) -> object:
    """msgspec's hook for the types that parse themselves."""
    return kind.parse(raw)


NO_KUBELET = Kubelet({})
