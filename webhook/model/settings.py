"""Nested settings as a flat map from paths to leaves, and back."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from webhook.model.keys import Path

Settings: TypeAlias = Mapping[str, Any]
Leaves: TypeAlias = Mapping[Path, Any]

MAX_DEPTH = 4
"""Gardener's kubelet settings are two levels deep."""


def leaves_of(settings: Settings, above: Path = ()) -> dict[Path, Any]:
    """A list is one leaf, and so is a map that is empty or at `MAX_DEPTH`. A null is absent."""
    leaves = {}
    for key, value in settings.items():
        if isinstance(value, dict) and value and len(above) + 1 < MAX_DEPTH:
            leaves.update(leaves_of(value, (*above, key)))
        elif value is not None:
            leaves[(*above, key)] = value
    return leaves


def settings_of(leaves: Leaves) -> dict[str, Any]:
    """Where one path leads through another's leaf, the later one wins."""
    settings: dict[str, Any] = {}
    for path, value in leaves.items():
        parent = settings
        for key in path[:-1]:
            if not isinstance(parent.get(key), dict):
                parent[key] = {}
            parent = parent[key]
        if value == {}:
            parent.setdefault(path[-1], {})
        else:
            parent[path[-1]] = value
    return settings


def dig(tree: Any, *path: str) -> Any:
    for key in path:
        if not isinstance(tree, dict):
            return None
        tree = tree.get(key)
    return tree
