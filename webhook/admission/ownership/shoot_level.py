"""Which of the Shoot's own managed values count as the user's, and which of them this request moves."""

from typing import NamedTuple

from webhook.admission.ownership.manifest import Manifest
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
        self, before: Kubelet, manifest_before: Manifest, after: Kubelet, manifest: Manifest, replace_stamp: bool
    ) -> None:
        self._before, self._manifest_before, self._after, self._manifest = before, manifest_before, after, manifest
        self._replace_stamp = replace_stamp
        self._levels: dict[tuple[Keys, Keys], Level] = {}

    def for_pool(self, ours: Ours, exported: Ours) -> Level:
        """By the pool's owned values, and those that an export's record gives it."""
        replaceable = self._replaceable(ours, {}), self._replaceable(ours, exported)
        if replaceable not in self._levels:
            self._levels[replaceable] = self._level(*replaceable)
        return self._levels[replaceable]

    def _replaceable(self, ours: Ours, exported: Ours) -> Keys:
        """A repeated stamp never displaces a computed value. But a user may lower their own value to the stamp's."""
        if self._replace_stamp:
            return STAMPED_KEYS
        if not has_reservation(ours):
            return NO_KEYS
        return STAMPED_KEYS - (_followed(ours) & _followed(exported or ours))

    def _level(self, replaceable_before: Keys, replaceable: Keys) -> Level:
        values = users_values(self._after, self._manifest, replaceable)
        before, moved = values, NO_KEYS
        # A value that only gets another writer, as with another client, moves nothing.
        if changed := _changed(self._before.values, self._after.values):
            before = users_values(self._before, self._manifest_before, replaceable_before)
            moved = changed & _changed(before, values)
        memory_decides = bool(replaceable) or MEMORY in self._after.values
        return Level(before, values, moved, MEMORY in values if memory_decides else not RESERVED.isdisjoint(values))


def _followed(owned: Ours) -> set[str]:
    return {key for key, each in owned.items() if not each.computed}


def _changed(before: Values, after: Values) -> Keys:
    return NO_KEYS if before is after else frozenset(key for key in ALL_KEYS if before.get(key) != after.get(key))
