"""Which of the Shoot's own managed values count as the user's, and which of them this request moves."""

from typing import NamedTuple

from webhook.admission.ownership.manifest import Applied
from webhook.admission.ownership.stamp import STAMPED_KEYS, users_values
from webhook.model.keys import ALL_KEYS, MEMORY, NO_KEYS, RESERVED, Keys, Values
from webhook.model.kubelet import Kubelet
from webhook.model.record import Ours, has_reservation


class Level(NamedTuple):
    before: Values
    values: Values
    """Those that count as set, before and after this request."""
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
        self._levels: dict[Keys, Level] = {}

    def for_pool(self, held: Ours, claimed: Ours) -> Level:
        """`held` are the pool's owned values, and `claimed` those that the incoming record gives it."""
        replaceable = self._replaceable(held, claimed)
        if replaceable not in self._levels:
            self._levels[replaceable] = self._level(replaceable)
        return self._levels[replaceable]

    def _replaceable(self, held: Ours, claimed: Ours) -> Keys:
        """A repeated stamp never displaces a computed value. But a user may lower their own value to the stamp's."""
        if self._replace_stamp:
            return STAMPED_KEYS
        if not has_reservation(held):
            return NO_KEYS
        return STAMPED_KEYS - {key for key in held if not (held[key].computed or claimed.get(key, held[key]).computed)}

    def _level(self, replaceable: Keys) -> Level:
        values = users_values(self._after, self._applied, replaceable)
        before, moved = values, NO_KEYS
        # A value that only gets another writer, as with another client, moves nothing.
        if changed := _changed(self._before.values, self._after.values):
            before = users_values(self._before, self._applied_before, replaceable)
            moved = changed & _changed(before, values)
        memory_decides = bool(replaceable) or MEMORY in self._after.values
        return Level(before, values, moved, MEMORY in values if memory_decides else not RESERVED.isdisjoint(values))


def _changed(before: Values, after: Values) -> Keys:
    return NO_KEYS if before is after else frozenset(key for key in ALL_KEYS if before.get(key) != after.get(key))
