"""The Shoot's own kubelet block, as it arrives and as it was."""

from collections.abc import Mapping
from dataclasses import dataclass

from webhook.model.kubelet import ALL_KEYS, MAX_PODS, NO_KEYS, STATIC_TRIPLE, Keys, Kubelet, Values
from webhook.model.record import Owned, Source


@dataclass(slots=True)
class Level:
    """The managed values that count as set, and the keys at which the request changes that."""

    values: Values
    moved: Keys


class ShootLevel:
    __slots__ = ("_as_sent", "_without_static", "earlier", "rest", "values")

    def __init__(self, before: Kubelet, after: Kubelet, exported: Kubelet | None, replace_static: bool) -> None:
        """`exported` is the block that the incoming record was made for, if that is not the stored record."""
        self.values, self.rest = after.values, after.rest
        self.earlier = [before.rest, exported.rest] if exported else [before.rest]
        self._as_sent = self._without_static = _between(_without_static(before), _without_static(after))
        if (before.is_static or after.is_static) and not replace_static:
            self._as_sent = _between(before.values, after.values)

    def for_pool(self, owned: Mapping[str, Owned]) -> Level:
        """For a pool with computed values, Gardener's static triple always counts as unset."""
        if self._as_sent is self._without_static:
            return self._as_sent
        computed = any(key in owned and owned[key].source is not Source.SHOOT for key in STATIC_TRIPLE)
        return self._without_static if computed else self._as_sent


def _between(before: Values, after: Values) -> Level:
    moved = NO_KEYS if before == after else frozenset(key for key in ALL_KEYS if before.get(key) != after.get(key))
    return Level(after, moved)


def _without_static(kubelet: Kubelet) -> Values:
    if kubelet.is_static:
        return {key: value for key, value in kubelet.values.items() if key == MAX_PODS}
    return kubelet.values
