"""Kubelet blocks as trees of settings."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from webhook.model.kubelet import MAX_PODS, RESERVED_KEYS, Settings

RESERVED = "kubeReserved"
FAIL_SWAP_ON = "failSwapOn"
_RESERVED_KEYS = frozenset(RESERVED_KEYS)


def unmanaged(block: Settings) -> dict[str, Any]:
    """The block without the keys whose ownership the record tracks."""
    rest = dict(block)
    rest.pop(MAX_PODS, None)
    reserved = rest.pop(RESERVED, None)
    if reserved and not _RESERVED_KEYS.issuperset(reserved):
        rest[RESERVED] = {key: value for key, value in reserved.items() if key not in _RESERVED_KEYS}
    return rest


def managed(block: Settings) -> dict[str, Any]:
    """Those keys, spelt as the block spells them."""
    return {**(block.get(RESERVED) or {}), MAX_PODS: block.get(MAX_PODS)}


def assemble(rest: Settings, values: Mapping[str, Any]) -> dict[str, Any]:
    block, reserved = dict(rest), dict(values)
    if MAX_PODS in reserved:
        block[MAX_PODS] = reserved.pop(MAX_PODS)
    if reserved:
        block[RESERVED] = {**block[RESERVED], **reserved} if RESERVED in block else reserved
    return block


def significant(rest: Settings) -> Settings:
    """Without the `failSwapOn: true` that Gardener adds to every block."""
    return {key: value for key, value in rest.items() if value is not True or key != FAIL_SWAP_ON}


def follow(
    arrived: Settings,
    before: Sequence[Settings],
    after: Settings,
    named: Callable[[tuple[str, ...]], bool],
    path: tuple[str, ...] = (),
) -> dict[str, Any]:
    """Move a copy along with its original, leaf by leaf.

    A leaf that is absent, or that equals one of the original's earlier states and is not named by the user's
    manifest, takes the original's value. Any other is the user's.
    """
    result = dict(after)
    for key, value in arrived.items():
        if value is None or value == after.get(key):
            continue
        if isinstance(value, dict):
            earlier = [_map(state.get(key)) for state in before]
            nested = follow(value, earlier, _map(after.get(key)), named, (*path, key))
            if nested or key in after:
                result[key] = nested
        elif named((*path, key)) or all(value != state.get(key) for state in before):
            result[key] = value
    return result


def _map(value: Any) -> Settings:
    return value if isinstance(value, dict) else {}
