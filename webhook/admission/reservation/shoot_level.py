"""Which of the Shoot's own managed values count as the user's, and which of them this request moves."""

from functools import cached_property
from typing import NamedTuple

from webhook.admission.reservation.applied import Applied
from webhook.gardener.defaults import STAMP, stamped
from webhook.model.keys import ALL_KEYS, MEMORY, NO_KEYS, RESERVED, Keys, Values
from webhook.model.kubelet import Kubelet
from webhook.model.record import Ours


class Level(NamedTuple):
    values: Values
    """Those that count as set."""
    moved: Keys
    """The keys that this request sets, changes or removes."""
    inherited: bool
    """Whether a pool without a block is left to inherit the reservation."""


class ShootLevel:
    def __init__(
        self, before: Kubelet, applied_before: Applied, after: Kubelet, applied: Applied, replace_stamp: bool
    ) -> None:
        self._before, self._applied_before, self._after, self._applied = before, applied_before, after, applied
        self._replace_stamp = replace_stamp

    def for_pool(self, held: Ours) -> Level:
        """U6: for a pool with computed values, Gardener's stamp always counts as unset."""
        if self._replace_stamp or any(key in held and held[key].computed for key in STAMP):
            return self._without_stamp
        return self._as_sent

    @cached_property
    def _as_sent(self) -> Level:
        values = self._after.values
        return Level(values, _moved(self._before.values, values), inherited=not RESERVED.isdisjoint(values))

    @cached_property
    def _without_stamp(self) -> Level:
        values, moved = _users_values(self._after, self._applied), NO_KEYS
        # A manifest comes into view and leaves it with the client. That alone must move nothing.
        if sent := self._as_sent.moved:
            moved = _moved(_users_values(self._before, self._applied_before), values)
            moved = moved if sent & RESERVED else sent
        return Level(values, moved, inherited=MEMORY in values)


def _moved(before: Values, after: Values) -> Keys:
    return NO_KEYS if before is after else frozenset(key for key in ALL_KEYS if before.get(key) != after.get(key))


def _users_values(kubelet: Kubelet, applied: Applied) -> Values:
    """The stamp's value is the user's only if a manifest names it beside another that is not the stamp's."""
    stamp, values = stamped(kubelet), kubelet.values
    others = RESERVED.intersection(values) - stamp
    if any(applied.sets(None, key, values[key]) for key in others if stamp):
        stamp = frozenset(key for key in stamp if not applied.sets(None, key, values[key]))
    return {key: value for key, value in values.items() if key not in stamp}
