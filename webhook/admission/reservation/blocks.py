"""Kubelet blocks as trees of settings."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from webhook.model.kubelet import KUBE_RESERVED, MAX_PODS, Settings
from webhook.model.quantity import Quantity

FAIL_SWAP_ON = "failSwapOn"


def managed(block: Settings) -> dict[str, Any]:
    """The managed keys, spelt as the block spells them."""
    return {**(block.get(KUBE_RESERVED) or {}), MAX_PODS: block.get(MAX_PODS)}


def spelling(key: str, value: Quantity) -> int | str:
    return value.value if key == MAX_PODS else value.text


def assemble(rest: Settings, values: Mapping[str, Any]) -> dict[str, Any]:
    block, reserved = dict(rest), dict(values)
    if MAX_PODS in reserved:
        block[MAX_PODS] = reserved.pop(MAX_PODS)
    if reserved:
        block[KUBE_RESERVED] = {**block[KUBE_RESERVED], **reserved} if KUBE_RESERVED in block else reserved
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
