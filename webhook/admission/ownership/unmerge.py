"""Step 1: what is left of a block without our leaves. All that hangs on the client, and on its record, is here."""

from typing import Any, NamedTuple

from webhook.admission.ownership.intent import Intent
from webhook.admission.ownership.pools import Pool
from webhook.admission.ownership.shoot_level import Level
from webhook.admission.ownership.update import Update
from webhook.gardener.defaults import FAIL_SWAP_ON, without_pool_defaults
from webhook.gardener.kubelet import laid_over
from webhook.model.keys import KEY_AT, MANAGED, NO_KEYS, RESERVED, Keys, Path
from webhook.model.kubelet import NO_KUBELET, Kubelet
from webhook.model.record import NO_ENTRY, Entry, Ours, has_reservation
from webhook.model.settings import Leaves


class Wish(NamedTuple):
    """The same for every client."""

    theirs: Leaves
    """The user's leaves in the pool, and `keys` the managed ones among them."""
    keys: Keys
    own_block: bool
    """Whether the block is the user's. Otherwise it is a copy of the Shoot's, or there is none."""
    ours: Ours
    was_created: bool
    level: Level
    removed: Keys
    """U5: the keys whose value the user removed, in the pool or at Shoot level, while the pool was using it."""


def unmerge(pool: Pool, update: Update, intent: Intent) -> Wish:
    stored = (pool.stored or NO_KUBELET).values
    ours = {key: each for key, each in pool.recorded.owned.items() if each.value == stored.get(key)}
    level = update.shoot_level.for_pool(ours if pool.before else ours or pool.incoming.owned, pool.exported.owned)
    theirs = _users_leaves(pool, update, intent, ours, level) if pool.arrived else {}
    keys = frozenset(KEY_AT[path] for path in theirs if path in KEY_AT)

    given_up = frozenset(stored.keys() - ours.keys() - keys)
    back = _handed_back(pool, ours, level, keys, given_up) if given_up else {}
    removed = (given_up | _lost_at_shoot_level(pool, ours, level)) - keys - back.keys()
    was_created = pool.recorded.created and pool.stored is not None and pool.before is not None

    is_ours = was_created or (intent.give_back and intent.give_back.created)
    own_block = not is_ours and _is_users_block(pool, update, theirs, ours, back)
    if own_block and pool.arrived and pool.stored and pool.exported.created:
        # An export from before the block became the user's. What it has of ours is as old as its record.
        still = (path for path in pool.arrived.leaves if path in pool.stored.rest or KEY_AT.get(path) in back)
        kept = {path: (pool.arrived if path in KEY_AT else pool.stored).leaves[path] for path in still}
        theirs = laid_over(kept, theirs)
        keys, back = keys.union(back), {}
    elif own_block and pool.arrived:
        theirs = {**pool.arrived.rest, **theirs}
    return Wish(theirs, keys, own_block, ours | back, was_created, level, removed)


def _users_leaves(pool: Pool, update: Update, intent: Intent, ours: Ours, level: Level) -> dict[Path, Any]:
    stored = _written(pool.recorded, ours, update.level_before)
    incoming = stored if pool.incoming is pool.recorded else exported_leaves(pool.incoming, update)
    former = {} if incoming is stored else former_leaves(pool)

    def is_left_behind(path: Path, value: Any) -> bool:
        if key := KEY_AT.get(path):
            return key in level.moved | intent.drop | intent.disputed
        return intent.drops_reservation or update.shoot.kubelet.rest.get(path) != value

    def is_users(path: Path, value: Any) -> bool:
        """The first match wins."""
        if update.manifest.names(pool.name, path, value):
            return True
        if path == FAIL_SWAP_ON and value is True and not _overrules_a_copied_false(pool, update):
            return False  # Gardener adds that to every block.
        if value == incoming.get(path):
            return False  # The client sent our value back with its record: the stored one, an export's, or our own.
        if value != stored.get(path) and value != former.get(path):
            return True
        # It is ours, and comes without a record that says so. A bare PUT that keeps it while we would not means it.
        is_meant = path in pool.incoming.pinned or is_left_behind(path, value)
        return is_meant and not update.manifest.echoes(pool.name, path, value)

    arrived = (pool.arrived or NO_KUBELET).leaves
    return {path: value for path, value in arrived.items() if value != {} and is_users(path, value)}


def _written(entry: Entry, owned: Ours, shoot_level: Kubelet) -> dict[Path, Any]:
    """All our leaves by that entry."""
    copies = shoot_level.rest.items() if entry.created else ()
    leaves = {path: value for path, value in copies if path not in entry.pinned}
    return leaves | {MANAGED[key].path: each.value for key, each in owned.items()}


def former_leaves(pool: Pool) -> dict[Path, Any]:
    return {MANAGED[key].path: value for key, value in pool.recorded.former.items() if key in MANAGED}


def exported_leaves(entry: Entry, update: Update) -> dict[Path, Any]:
    return _written(entry, entry.owned, update.incoming_record.shoot or NO_KUBELET)


def _overrules_a_copied_false(pool: Pool, update: Update) -> bool:
    """Only a block that was sent back whole would still have had the `false`."""
    sent_back = pool.arrived is not None and not pool.recorded.owned.keys().isdisjoint(pool.arrived.values)
    was_false = update.level_before.rest.get(FAIL_SWAP_ON) is False
    return pool.recorded.created and sent_back and (was_false or FAIL_SWAP_ON in pool.recorded.pinned)


def _handed_back(pool: Pool, ours: Ours, level: Level, users: Keys, given_up: Keys) -> dict[str, Any]:
    """An export's values count as far as they are for this machine type, and the Shoot level has no other."""
    exported, arrived = pool.exported, (pool.arrived or NO_KUBELET).values
    if exported.machine_type not in (pool.worker.machine.type, pool.recorded.machine_type):
        return {}
    offered = {
        key: each
        for key, each in exported.owned.items()
        if key not in users and each.value == arrived.get(key) == level.values.get(key, each.value)
    }
    back = {key: each for key, each in offered.items() if key in given_up}
    # A pool without our reservation gets all its keys at once (U8), so they come back together too.
    return offered if not RESERVED.isdisjoint(back) and not has_reservation(ours) else back


def _lost_at_shoot_level(pool: Pool, ours: Ours, level: Level) -> Keys:
    gone = level.moved - level.values.keys() if level.moved else NO_KEYS
    return frozenset(key for key in gone if (not ours[key].computed if key in ours else pool.stored is None))


def _is_users_block(pool: Pool, update: Update, theirs: Leaves, ours: Ours, back: Ours) -> bool:
    """Of a block that is not stored as a created one. The first match wins."""
    if pool.arrived is None:
        return False
    if pool.before is None:
        return not (pool.recorded.created or pool.incoming.created)
    if pool.exported.created:
        return pool.stored is not None and bool(theirs) and RESERVED.isdisjoint(back)
    if theirs or pool.stored is None or pool.exported is not NO_ENTRY or update.manifest.names_block(pool.name):
        return True
    if ours.keys().isdisjoint(pool.arrived.values):
        return True
    # Only our values are left. If there was something of theirs, they deleted the block, and their client kept ours.
    return not has_more_than(ours, pool.stored)


def has_more_than(ours: Ours, block: Kubelet) -> bool:
    return len(block.values) > len(ours) or bool(without_pool_defaults(block.rest))
