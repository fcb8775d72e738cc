"""What clients have sent, as far as the object shows it.

`kubectl apply` keeps the manifest in an annotation, and server-side apply in its manager's fields. A manifest
that carries our record is an export, and says nothing about whose its values are.
"""

from collections.abc import Container, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from webhook.gardener.apply import LAST_APPLIED
from webhook.model.bulk import weigh
from webhook.model.keys import MANAGED, RESERVED_KEYS, Keys, Path
from webhook.model.kubelet import Wire
from webhook.model.outline import MAX_POOLS, MAX_VALUES
from webhook.model.quantity import Quantity
from webhook.model.record import RECORD_ANNOTATION
from webhook.model.settings import MAX_DEPTH, Settings, dig
from webhook.model.shoot import Named, Shoot

_MAX_MANAGERS = 100
_SOME_VALUE = object()
"""A manager's fields have names, and no values."""


def _only(*path: str) -> Any:
    """A type that has a manager's fields below that path, so that the decoder skips all its others."""
    if not path:
        return dict[str, msgspec.Raw]
    below = ("below", _only(*path[1:]) | None, None)
    return msgspec.defstruct("Fields", [below], bases=(Wire,), rename={"below": f"f:{path[0]}"}, frozen=True)


_decode_reserved = msgspec.json.Decoder(_only("spec", "kubernetes", "kubelet", "kubeReserved")).decode


class _Blocks(NamedTuple):
    shoot_level: dict[Path, Any]
    pools: dict[str, dict[Path, Any]]
    """Each maps the paths in a kubelet block to the values there."""

    def of(self, pool: str | None) -> dict[Path, Any]:
        return self.shoot_level if pool is None else self.pools.setdefault(pool, {})


class Applied:
    """Parsed at the first question, since most requests raise none."""

    def __init__(self, shoot: Shoot) -> None:
        self._metadata = shoot.metadata

    def paths(self, pool: str) -> Container[Path]:
        """Those that it names in that pool's block."""
        return self._blocks.pools.get(pool, ())

    def names_block(self, pool: str) -> bool:
        return pool in self._blocks.pools

    def sets(self, pool: str | None, key: str, value: Quantity) -> bool:
        """In that pool, or at Shoot level. An annotation with another value is out of date, and does not count."""
        named = self._blocks.shoot_level if pool is None else self._blocks.pools.get(pool, {})
        raw = named.get(MANAGED[key].path)
        with suppress(ValueError):
            return raw is _SOME_VALUE or (raw is not None and Quantity.parse(raw) == value)
        return False

    @cached_property
    def managed_at_shoot_level(self) -> Keys:
        """The keys of the Shoot's `kubeReserved` that any client has sent, with a visible manifest or without."""
        return frozenset(key for each in self._metadata.managed_fields for key in _reserved_keys(each.fields_v1))

    @cached_property
    def may_echo(self) -> bool:
        """Whether a client merged a manifest into the stored Shoot, and so sent our values back unasked."""
        exported = f'"f:{RECORD_ANNOTATION}"'.encode()
        return LAST_APPLIED in self._metadata.annotations or any(exported in each for each in self._managers)

    @property
    def _managers(self) -> list[bytes]:
        managers = (each.fields_v1 for each in self._metadata.managed_fields if each.operation == "Apply")
        return [bytes(fields) for fields in islice(managers, _MAX_MANAGERS)]

    @cached_property
    def _blocks(self) -> _Blocks:
        blocks = _Blocks({}, {})
        for pool, block in _last_applied(self._metadata.annotations.get(LAST_APPLIED, "").encode()):
            _collect(block, blocks.of(pool))
        weight = 0
        for fields in self._managers:
            if (weight := weight + weigh(fields)) > MAX_VALUES:
                break  # The manifest then does not show, as with a bare PUT.
            for pool, block in _server_side_applied(fields):
                _collect(block, blocks.of(pool), "f:")
        return blocks


def _last_applied(text: bytes) -> Iterator[tuple[str | None, Settings]]:
    manifest = _decode(text)
    if dig(manifest, "metadata", "annotations", RECORD_ANNOTATION):
        return
    if isinstance(block := dig(manifest, "spec", "kubernetes", "kubelet"), dict):
        yield None, block
    workers = dig(manifest, "spec", "provider", "workers")
    for worker in workers[:MAX_POOLS] if isinstance(workers, list) else ():
        if isinstance(block := dig(worker, "kubernetes", "kubelet"), dict) and isinstance(worker.get("name"), str):
            yield worker["name"], block


def _server_side_applied(text: bytes) -> Iterator[tuple[str | None, Settings]]:
    fields = _decode(text)
    if dig(fields, "f:metadata", "f:annotations", f"f:{RECORD_ANNOTATION}") is not None:
        return
    if isinstance(block := dig(fields, "f:spec", "f:kubernetes", "f:kubelet"), dict):
        yield None, block
    workers = dig(fields, "f:spec", "f:provider", "f:workers")
    for key, worker in islice(workers.items(), MAX_POOLS) if isinstance(workers, dict) else ():
        if isinstance(block := dig(worker, "f:kubernetes", "f:kubelet"), dict):
            with suppress(msgspec.DecodeError):
                yield msgspec.json.decode(key.removeprefix("k:"), type=Named).name, block


def _reserved_keys(text: msgspec.Raw) -> list[str]:
    try:
        fields = _decode_reserved(text)
    except (msgspec.DecodeError, RecursionError):
        return []
    while isinstance(fields, Wire):
        (fields,) = msgspec.structs.astuple(fields)
    return [key for key in RESERVED_KEYS if f"f:{key}" in (fields or ())]


def _decode(text: bytes) -> Any:
    if b'kubelet"' in text:
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(text)
    return None


def _collect(block: Any, into: dict[Path, Any], prefix: str = "", path: Path = ()) -> None:
    into[path] = _SOME_VALUE if prefix else block
    if isinstance(block, dict) and len(path) < MAX_DEPTH:
        for key, child in block.items():
            if child is not None and key.startswith(prefix):
                _collect(child, into, prefix, (*path, key.removeprefix(prefix)))
