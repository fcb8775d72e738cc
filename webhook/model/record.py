"""The `shoot-admission/reservations` annotation: what the webhook wrote into a Shoot."""

from enum import StrEnum
from typing import Literal

import msgspec

from webhook.model.kubelet import ALL_KEYS, MAX_PODS, Kubelet, parse_custom
from webhook.model.quantity import Quantity

RECORD_ANNOTATION = "shoot-admission/reservations"
REFRESH_ANNOTATION = "shoot-admission/refresh"


class Source(StrEnum):
    SHOOT = "shoot"
    OVERRIDE = "override"
    FORMULA = "formula"


class Owned(msgspec.Struct, frozen=True, array_like=True, gc=False):
    value: Quantity
    source: Source


class Entry(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    machine_type: str = msgspec.field(name="type")
    created: bool = False
    owned: dict[str, Owned] = {}


class Record(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    version: Literal[1] = msgspec.field(name="v")
    pools: dict[str, Entry] = {}
    shoot: Kubelet | None = None
    """The Shoot-level block that the pools were settled against. It dates the copies in an export."""
    refresh: str = ""
    """The last value of the refresh annotation."""

    def encode(self) -> str:
        return _encode(self).decode()


NO_RECORD, NO_ENTRY = Record(1), Entry("")


def _plain(value: Kubelet | Quantity) -> object:
    return value.settings if isinstance(value, Kubelet) else value.text


_encode = msgspec.json.Encoder(enc_hook=_plain, order="deterministic").encode
_decode = msgspec.json.Decoder(Record, dec_hook=parse_custom).decode


def read_record(text: str | None) -> Record | None:
    """The record in an annotation's value. None if it is unreadable or of a newer format."""
    if text is None:
        return NO_RECORD
    try:
        record = _decode(text)
    except (msgspec.DecodeError, RecursionError):
        return None
    for entry in record.pools.values():
        pods = entry.owned.get(MAX_PODS)
        if not ALL_KEYS.issuperset(entry.owned) or (pods and abs(pods.value.value) >= 2**31):
            return None
    return record
