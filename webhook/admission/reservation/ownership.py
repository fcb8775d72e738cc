"""Whose each value of a pool's kubelet block is, and so what the block becomes.

The result is a function of the stored pool and of what the user sent. Our own values in the incoming pool are
set aside first, so it makes no difference whether a client sends them back, drops them, or sends old ones,
nor whether the API server calls twice. Each managed key that is not the user's is then one of:

- *due*: computed as for a new pool, because the caller says so or because its source is gone;
- *followed*: the Shoot level changed it;
- *kept*: as stored.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeAlias

from webhook.admission.reservation import blocks
from webhook.admission.reservation.manifest import Manifests
from webhook.admission.reservation.shoot_level import Level, ShootLevel
from webhook.model.kubelet import (
    DEFAULT_MAX_PODS,
    MAX_PODS,
    NO_KEYS,
    NO_KUBELET,
    RESERVED,
    RESERVED_KEYS,
    Keys,
    Kubelet,
    Settings,
    Values,
)
from webhook.model.record import Entry, Owned, Source
from webhook.model.shoot import Worker

Ours: TypeAlias = Mapping[str, Owned]


class Today(Protocol):
    """The values that a new pool would get."""

    def max_pods(self) -> Owned | None: ...

    def reserved(self, pods: int) -> Ours: ...


@dataclass(slots=True)
class Terms:
    """What holds for all pools of a request."""

    shoot: ShootLevel
    manifests: Manifests
    enabled: Keys
    """The keys that may be computed."""
    today: Callable[[Worker], Today | None]
    """None if the profile or the machine type is unknown."""


@dataclass(slots=True)
class PoolState:
    worker: Worker
    arrived: Kubelet | None
    stored: Kubelet | None
    recorded: Entry
    """In the stored record."""
    claimed: Entry
    """In the incoming record, if that is another."""


@dataclass(slots=True)
class Outcome:
    block: Settings | None
    entry: Entry | None
    written: Ours
    """The owned values that the stored pool does not have yet."""


def settle(pool: PoolState, terms: Terms, asked: Keys) -> Outcome:
    """`asked` are the keys to treat as in a new pool. Those of them that are not enabled are withdrawn."""
    arrived, stored, shoot = pool.arrived or NO_KUBELET, pool.stored or NO_KUBELET, terms.shoot
    held = _held(pool.recorded, stored)
    theirs = _users_values(pool, held, terms.manifests) if arrived.values else {}
    level = shoot.for_pool(held)

    was_created = pool.recorded.created and pool.stored is not None
    created = (
        was_created
        or pool.arrived is None
        or pool.claimed.created
        or (not theirs and _emptied(pool, held, terms.manifests))
    )
    rest = _copy(pool, held, terms) if created else arrived.rest

    touched = asked or level.moved or theirs or len(held) < len(stored.values)
    if not touched and held is pool.recorded.owned and held and created == was_created and rest == stored.rest:
        return Outcome(stored.settings, pool.recorded, {})

    enabled, due = terms.enabled, _due(pool, held, theirs, level, asked, terms.enabled)
    today = None if due.isdisjoint(enabled) else terms.today(pool.worker)
    withdrawing = asked - enabled >= RESERVED
    if today is None:
        due, enabled = _due(pool, held, theirs, level, asked - enabled, NO_KEYS), NO_KEYS

    owned = {key: each for key, each in held.items() if key not in theirs and key not in due}
    for key in level.moved - due:
        if key in level.values and key not in theirs and (key in owned or was_created):
            owned[key] = Owned(level.values[key], Source.SHOOT)

    has_block = not created or (was_created and not withdrawing) or _holds_users(pool, theirs, rest, shoot)
    if today:
        inherits = not (has_block or _any_computed(owned) or RESERVED.isdisjoint(level.values))
        pods = {**shoot.values, **theirs} if created else theirs
        _compute(owned, due & enabled, level, today, pods, inherits)
    for key in (due - asked).intersection(pool.claimed.owned):
        if pool.claimed.owned[key].value == stored.values.get(key) == arrived.values.get(key):
            owned[key] = pool.claimed.owned[key]  # An export hands a value back to us. It was not removed.

    if not (has_block or _any_computed(owned) or (pool.arrived and held and not withdrawing)):
        never_ours = pool.arrived and not (held or was_created or pool.claimed.created)
        return Outcome(arrived.settings if never_ours else None, None, {})
    if created and (due or not was_created):
        # The block hides the Shoot level from the pool, so it must repeat all of it.
        for key, value in shoot.values.items():
            if key not in owned and key not in theirs:
                owned[key] = Owned(value, Source.SHOOT)
    if not (created or owned or len(theirs) < len(arrived.values)):
        return Outcome(arrived.settings, None, {})

    written = {key: each for key, each in owned.items() if each.value != stored.values.get(key)}
    block = blocks.assemble(rest, _spell(owned, written, theirs, arrived, stored))
    recomputed = due and due >= RESERVED.difference(theirs)
    machine_type = (not recomputed and pool.recorded.machine_type) or pool.worker.machine.type
    return Outcome(block, Entry(machine_type, created, owned) if created or owned else None, written)


def _held(recorded: Entry, stored: Kubelet) -> Ours:
    """The recorded values that the stored pool still has: all, unless it was changed behind our back."""
    if {key: each.value for key, each in recorded.owned.items()}.items() <= stored.values.items():
        return recorded.owned
    return {key: each for key, each in recorded.owned.items() if each.value == stored.values.get(key)}


def _users_values(pool: PoolState, held: Ours, manifests: Manifests) -> Values:
    """The incoming values that neither record explains, and those that the user's manifest names."""
    claimed, theirs = pool.claimed.owned, {}
    for key, value in (pool.arrived or NO_KUBELET).values.items():
        if key in held and value == held[key].value:
            if manifests.set(pool.worker.name, key, value):
                theirs[key] = value
        elif key not in claimed or value != claimed[key].value:
            theirs[key] = value
    return theirs


def _emptied(pool: PoolState, held: Ours, manifests: Manifests) -> bool:
    """Whether the user deleted their own block through a client that leaves our values behind."""
    if pool.stored is None or pool.arrived is None or blocks.significant(pool.arrived.rest):
        return False
    had_content = len(held) < len(pool.stored.values) or blocks.significant(pool.stored.rest)
    return bool(had_content) and not manifests.name(pool.worker.name, ())


def _copy(pool: PoolState, held: Ours, terms: Terms) -> Settings:
    """The other settings of a created block: the Shoot's, under any that the user gave it."""
    arrived, stored, shoot = pool.arrived or NO_KUBELET, pool.stored or NO_KUBELET, terms.shoot
    copied = shoot.rest
    if arrived.rest and arrived.rest != copied:
        earlier = shoot.earlier
        if held.keys().isdisjoint(arrived.values) or blocks.FAIL_SWAP_ON not in earlier[0]:
            # The block was not sent back whole, or never had one: a `failSwapOn: true` is Gardener's default.
            earlier = [*earlier, {blocks.FAIL_SWAP_ON: True}]
        copied = blocks.follow(arrived.rest, earlier, copied, partial(terms.manifests.name, pool.worker.name))
    if blocks.FAIL_SWAP_ON not in copied and any(
        each.rest.get(blocks.FAIL_SWAP_ON) is True for each in (arrived, stored)
    ):
        return {**copied, blocks.FAIL_SWAP_ON: True}
    return copied


def _due(pool: PoolState, held: Ours, theirs: Values, level: Level, asked: Keys, enabled: Keys) -> Keys:
    """What is asked for, and each key whose value the user removed while the pool was using it."""
    gone = (pool.stored or NO_KUBELET).values.keys() - held.keys()
    for key in level.moved:
        using = held[key].source is Source.SHOOT if key in held else pool.stored is None
        if using and key not in level.values:
            gone.add(key)
    gone.difference_update(theirs)
    adopted = RESERVED.isdisjoint(held) and not RESERVED.isdisjoint(gone)
    return asked.union(gone, enabled if adopted else ()).difference(theirs)


def _compute(owned: dict[str, Owned], keys: Keys, level: Level, today: Today, others: Values, inherits: bool) -> None:
    """Fill `keys` from the Shoot level, else from today's values. `maxPods` goes first: formulas use it."""
    for key in keys.intersection(level.values):
        owned[key] = Owned(level.values[key], Source.SHOOT)
    if MAX_PODS in keys and MAX_PODS not in owned and (computed := today.max_pods()):
        owned[MAX_PODS] = computed
    missing = (keys & RESERVED).difference(owned)
    if missing and not inherits:
        pods = owned[MAX_PODS].value if MAX_PODS in owned else others.get(MAX_PODS)
        values = today.reserved(pods.value if pods else DEFAULT_MAX_PODS)
        owned |= {key: values[key] for key in RESERVED_KEYS if key in missing and key in values}


def _holds_users(pool: PoolState, theirs: Values, rest: Settings, shoot: ShootLevel) -> bool:
    return pool.arrived is not None and bool(theirs or blocks.significant(rest) != blocks.significant(shoot.rest))


def _any_computed(owned: Ours) -> bool:
    return any(each.source is not Source.SHOOT for each in owned.values())


def _spell(owned: Ours, written: Ours, theirs: Values, arrived: Kubelet, stored: Kubelet) -> dict[str, Any]:
    """An unchanged value keeps its spelling too: Gardener hashes the string, not the amount."""
    kept, sent = blocks.managed(stored.settings), blocks.managed(arrived.settings)
    values = {key: blocks.spelling(key, each.value) if key in written else kept[key] for key, each in owned.items()}
    return values | {key: sent[key] for key in theirs}
