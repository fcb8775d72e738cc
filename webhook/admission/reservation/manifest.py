"""What the user's own manifest names, as far as the object shows it.

`kubectl apply` keeps the manifest in an annotation, and server-side apply in its manager's fields. A manifest
that carries our record is an export, and says nothing about whose its values are.
"""

from contextlib import suppress
from typing import Any

import msgspec

from webhook.model.kubelet import key_path
from webhook.model.quantity import Quantity
from webhook.model.record import RECORD_ANNOTATION
from webhook.model.shoot import Shoot

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class Manifests:
    """Parsed on the first question, since most requests have none."""

    __slots__ = ("_blocks", "_shoot")

    def __init__(self, shoot: Shoot) -> None:
        self._shoot = shoot
        self._blocks: dict[str, list[Any]] | None = None

    def name(self, pool: str, path: tuple[str, ...]) -> bool:
        """Whether one of them has this path in the pool's kubelet block."""
        return any(_dig(block, *path) is not None for block in self._of(pool))

    def set(self, pool: str, key: str, value: Quantity) -> bool:
        """Like `name`, but an annotation with another value is out of date: the Shoot was edited since."""
        for block in self._of(pool):
            named = _dig(block, *key_path(key))
            with suppress(ValueError):
                if named is not None and (named == {} or Quantity.parse(named) == value):
                    return True
        return False

    def _of(self, pool: str) -> list[Any]:
        if self._blocks is None:
            self._blocks = {}
            for name, block in (*self._last_applied(), *self._server_side_applied()):
                if isinstance(name, str) and isinstance(block, dict):
                    self._blocks.setdefault(name, []).append(block)
        return self._blocks.get(pool, [])

    def _last_applied(self) -> list[tuple[Any, Any]]:
        manifest = _decode(self._shoot.metadata.annotations.get(LAST_APPLIED, "").encode())
        workers = _dig(manifest, "spec", "provider", "workers")
        if not isinstance(workers, list) or _dig(manifest, "metadata", "annotations", RECORD_ANNOTATION):
            return []
        return [(_dig(worker, "name"), _dig(worker, "kubernetes", "kubelet")) for worker in workers]

    def _server_side_applied(self) -> list[tuple[Any, Any]]:
        blocks = []
        for manager in self._shoot.metadata.managed_fields:
            fields = _decode(bytes(manager.fields_v1)) if manager.operation == "Apply" else None
            workers = _dig(fields, "f:spec", "f:provider", "f:workers")
            exported = _dig(fields, "f:metadata", "f:annotations", f"f:{RECORD_ANNOTATION}") is not None
            for key, worker in workers.items() if isinstance(workers, dict) and not exported else ():
                with suppress(msgspec.DecodeError):
                    name = _dig(msgspec.json.decode(key.removeprefix("k:")), "name")
                    blocks.append((name, _plain(_dig(worker, "f:kubernetes", "f:kubelet"))))
        return blocks


def _decode(text: bytes) -> Any:
    if b'kubelet"' in text:
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(text)
    return None


def _dig(tree: Any, *path: str) -> Any:
    for key in path:
        if not isinstance(tree, dict):
            return None
        tree = tree.get(key)
    return tree


def _plain(fields: Any) -> Any:
    if not isinstance(fields, dict):
        return None
    return {key[2:]: _plain(child) for key, child in fields.items() if key.startswith("f:")}
