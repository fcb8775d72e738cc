"""Whose each value of a pool's kubelet block is, and so what the block becomes.

The result is a function of the stored pool and of what the user sent. Our own values in the incoming pool are
set aside first, so it makes no difference whether a client sends them back, drops them, or sends old ones,
nor whether the API server calls twice. Then each managed key that is not the user's is one of:

- *due*: computed as for a new pool, because the caller says so or because its source is gone;
- *followed*: the Shoot level changed it;
- *kept*: as stored.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from webhook.admission.reservation import blocks
from webhook.admission.reservation.manifest import Manifests
from webhook.model.kubelet import (
    DEFAULT_MAX_PODS,
    MANAGED_KEYS,
    MAX_PODS,
    NO_KUBELET,
    RESERVED_KEYS,
    STATIC_TRIPLE,
    Kubelet,
    Settings,
    Values,
)
from webhook.model.record import Entry, Owned, Source

NO_KEYS: frozenset[str] = frozenset()
ALL_KEYS = frozenset(MANAGED_KEYS)
RESERVED = frozenset(RESERVED_KEYS)
NO_ENTRY = Entry("")


@dataclass(slots=True)
class Level:
    """The Shoot-level values before and after the request, for the keys that count as set."""

    before: Values
    after: Values
    moved: frozenset[str]

    @classmethod
    def between(cls, before: Values, after: Values) -> "Level":
        same = before == after
        return cls(
            before,
            after,
            NO_KEYS if same else frozenset(k for k in ALL_KEYS if before.get(k) != after.get(k)),
        )


class ShootLevel:
    """The Shoot's own kubelet block, as it arrives and as it was."""

    __slots__ = ("_as_sent", "_without_static", "earlier", "rest", "values")

    def __init__(self, before: Kubelet, after: Kubelet, exported: Kubelet | None, replace_static: bool) -> None:
        self.values = after.values
        self.rest = blocks.unmanaged(after.settings)
        self.earlier = [blocks.unmanaged(each.settings) for each in (before, exported) if each]
        self._without_static = Level.between(_without_static(before), _without_static(after))
        self._as_sent = self._without_static if replace_static else Level.between(before.values, after.values)

    def for_pool(self, owned: Mapping[str, Owned]) -> Level:
        """For a pool with computed values, Gardener's static triple always counts as unset."""
        for key in STATIC_TRIPLE:
            if key in owned and owned[key].source is not Source.SHOOT:
                return self._without_static
        return self._as_sent


def _without_static(kubelet: Kubelet) -> Values:
    if kubelet.values and kubelet.reserved == STATIC_TRIPLE:
        return {key: value for key, value in kubelet.values.items() if key == MAX_PODS}
    return kubelet.values


@dataclass(slots=True)
class PoolState:
    name: str
    machine_type: str
    arrived: Kubelet | None
    stored: Kubelet | None
    recorded: Entry = NO_ENTRY
    """In the stored record."""
    claimed: Entry = NO_ENTRY
    """In the incoming record."""


class Task(NamedTuple):
    """What may be computed for a pool, and what must be."""

    enabled: frozenset[str]
    due: frozenset[str]
    max_pods: Callable[[], Owned | None]
    reserved: Callable[[int], Mapping[str, Owned]]


class Outcome(NamedTuple):
    block: Settings | None
    entry: Entry | None
    written: Mapping[str, Owned]
    """The owned values that the stored pool does not have yet."""
    wanted: frozenset[str] = NO_KEYS
    """The keys that were due."""


def settle(pool: PoolState, shoot: ShootLevel, manifests: Manifests, task: Task) -> Outcome:
    arrived, stored = pool.arrived or NO_KUBELET, pool.stored or NO_KUBELET
    held = {key: each for key, each in pool.recorded.owned.items() if each.value == stored.values.get(key)}
    theirs = _users_values(pool, held, manifests) if arrived.values else {}
    owned = {key: each for key, each in held.items() if key not in theirs}
    level = shoot.for_pool(held)

    was_created = pool.recorded.created and pool.stored is not None
    rest: Settings = blocks.unmanaged(arrived.settings)
    created = (
        was_created
        or pool.arrived is None
        or pool.claimed.created
        or (not theirs and _emptied(pool, held, rest, manifests))
    )
    if created:
        rest = _copy(pool, rest, shoot, manifests, held)

    for key in level.moved:
        if key in level.after and key not in theirs and (key in owned or was_created):
            owned[key] = Owned(level.after[key], Source.SHOOT)

    due = _due(pool, held, theirs, level, task)
    withdrawing = task.due - task.enabled >= RESERVED
    has_block = not created or (was_created and not withdrawing) or _holds_users(pool, theirs, rest, shoot)
    if due:
        owned = {key: each for key, each in owned.items() if key not in due}
        inherits = not (has_block or _any_computed(owned) or RESERVED.isdisjoint(level.after))
        _compute(owned, theirs, due & task.enabled, shoot if created else None, level, task, inherits)
        for key, claim in pool.claimed.owned.items():
            if key in due - task.due and claim.value == stored.values.get(key) == arrived.values.get(key):
                owned[key] = claim  # An export hands a value back to us. It was not removed.

    if not (has_block or _any_computed(owned) or (pool.arrived and held and not withdrawing)):
        untouched = pool.arrived and not (held or was_created or pool.claimed.created)
        return Outcome(arrived.settings if untouched else None, None, {}, due)
    if created and (due or not was_created):
        # The block hides the Shoot level from the pool, so it must repeat all of it.
        for key, value in shoot.values.items():
            if key not in owned and key not in theirs:
                owned[key] = Owned(value, Source.SHOOT)

    written = {key: each for key, each in owned.items() if each.value != stored.values.get(key)}
    if not (created or owned or arrived.values.keys() - theirs.keys()):
        return Outcome(arrived.settings, None, written, due)
    block = blocks.assemble(rest, _spell(owned, written, theirs, arrived, stored))
    recomputed = bool(due) and due >= RESERVED.difference(theirs)
    machine_type = pool.machine_type if recomputed else pool.recorded.machine_type or pool.machine_type
    return Outcome(block, Entry(machine_type, created, owned) if created or owned else None, written, due)


def _users_values(pool: PoolState, held: Mapping[str, Owned], manifests: Manifests) -> Values:
    """The incoming values that neither record explains, and those that the user's manifest names."""
    claimed, theirs = pool.claimed.owned, {}
    for key, value in (pool.arrived or NO_KUBELET).values.items():
        if key in held and value == held[key].value:
            if manifests.set(pool.name, key, value):
                theirs[key] = value
        elif key not in claimed or value != claimed[key].value:
            theirs[key] = value
    return theirs


def _due(pool: PoolState, held: Mapping[str, Owned], theirs: Values, level: Level, task: Task) -> frozenset[str]:
    """What the caller asks for, and each key whose value the user removed while the pool was using it."""
    gone = (pool.stored or NO_KUBELET).values.keys() - held.keys()
    for key in level.moved:
        using = held[key].source is Source.SHOOT if key in held else pool.stored is None
        if using and key not in level.after:
            gone.add(key)
    gone.difference_update(theirs)
    if not gone and not task.due:
        return NO_KEYS
    unreserved = RESERVED.isdisjoint(held) and not RESERVED.isdisjoint(gone)
    return task.due.union(gone, task.enabled if unreserved else ()).difference(theirs)


def _compute(
    owned: dict[str, Owned],
    theirs: Values,
    keys: frozenset[str],
    copied: ShootLevel | None,
    level: Level,
    task: Task,
    inherits: bool,
) -> None:
    """Fill `keys` from the Shoot level, else from today's values. `maxPods` goes first: formulas use it."""
    for key in keys.intersection(level.after):
        owned[key] = Owned(level.after[key], Source.SHOOT)
    if MAX_PODS in keys and MAX_PODS not in owned and (computed := task.max_pods()):
        owned[MAX_PODS] = computed
    missing = (keys & RESERVED).difference(owned)
    if missing and not inherits:
        pods = owned[MAX_PODS].value if MAX_PODS in owned else theirs.get(MAX_PODS)
        pods = pods or (copied.values.get(MAX_PODS) if copied else None)
        today = task.reserved(pods.value if pods else DEFAULT_MAX_PODS)
        owned.update((key, today[key]) for key in RESERVED_KEYS if key in missing and key in today)


def _emptied(pool: PoolState, held: Mapping[str, Owned], rest: Settings, manifests: Manifests) -> bool:
    """Whether the user deleted their own block through a client that leaves our values behind."""
    if pool.stored is None or blocks.significant(rest) or manifests.name(pool.name, ()):
        return False
    had_values = pool.stored.values.keys() - held.keys()
    return bool(had_values or blocks.significant(blocks.unmanaged(pool.stored.settings)))


def _copy(
    pool: PoolState, rest: Settings, shoot: ShootLevel, manifests: Manifests, held: Mapping[str, Owned]
) -> Settings:
    """The settings of a created block: the Shoot's, under any that the user gave it."""
    stored = (pool.stored or NO_KUBELET).settings
    copied: Settings = shoot.rest
    if rest and rest != copied:
        earlier: Sequence[Settings] = shoot.earlier
        sent_back = pool.arrived is not None and not held.keys().isdisjoint(pool.arrived.values)
        if not sent_back or blocks.FAIL_SWAP_ON not in earlier[0]:
            # Then a `failSwapOn: true` is Gardener's default, not a change that the user made.
            earlier = [*earlier, {blocks.FAIL_SWAP_ON: True}]
        copied = blocks.follow(rest, earlier, shoot.rest, partial(manifests.name, pool.name))
    if blocks.FAIL_SWAP_ON not in copied and True in (
        rest.get(blocks.FAIL_SWAP_ON),
        stored.get(blocks.FAIL_SWAP_ON),
    ):
        return {**copied, blocks.FAIL_SWAP_ON: True}
    return copied


def _holds_users(pool: PoolState, theirs: Values, rest: Settings, shoot: ShootLevel) -> bool:
    return pool.arrived is not None and bool(theirs or blocks.significant(rest) != blocks.significant(shoot.rest))


def _any_computed(owned: Mapping[str, Owned]) -> bool:
    return any(each.source is not Source.SHOOT for each in owned.values())


def _spell(
    owned: Mapping[str, Owned],
    written: Mapping[str, Owned],
    theirs: Values,
    arrived: Kubelet,
    stored: Kubelet,
) -> dict[str, Any]:
    """An unchanged value keeps its spelling too: Gardener hashes the string, not the amount."""
    spelt = blocks.managed(stored.settings)
    values = {key: spelt.get(key) for key in owned}
    for key, each in written.items():
        values[key] = each.value.value if key == MAX_PODS else each.value.text
    if theirs:
        spelt = blocks.managed(arrived.settings)
        values.update((key, spelt[key]) for key in theirs)
    return values
