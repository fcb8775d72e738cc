"""Step 3: read the stored and the incoming block, and say whose each part is."""

from dataclasses import dataclass

from webhook.admission.ownership import copies
from webhook.admission.ownership.history import Pool
from webhook.admission.ownership.shoot_level import Level
from webhook.admission.ownership.update import Update
from webhook.model.keys import NO_KEYS, RESERVED, Keys, Values
from webhook.model.kubelet import NO_KUBELET
from webhook.model.quantity import Quantity
from webhook.model.record import Ours, has_reservation
from webhook.model.settings import Leaves


@dataclass(slots=True)
class Facts:
    held: Ours
    """The recorded values that the stored pool has: all, unless it was changed behind our back."""
    level: Level
    users: Keys
    """U4: the keys that arrive with a value of the user's."""
    unclaimed: Values
    """Values of ours that arrive without the record that says so: a bare PUT names them."""
    handed_back: Ours
    """Values that were the user's, and that the incoming record now declares ours."""
    removed: Keys
    """U5: the keys whose value the user removed, in the pool or at Shoot level, while the pool was using it."""
    was_created: bool
    created: bool
    """Whether the block, if there is to be one, is a copy of the Shoot's."""
    rest: Leaves
    """The user's other settings: in a block that is no copy, all."""

    @property
    def adopted(self) -> bool:
        return has_reservation(self.held)


def read(pool: Pool, update: Update, withdrawing: bool) -> Facts:
    arrived, stored = (pool.arrived or NO_KUBELET).values, (pool.stored or NO_KUBELET).values
    held = {key: each for key, each in pool.recorded.owned.items() if each.value == stored.get(key)}
    level = update.shoot_level.for_pool(held, pool.claimed.owned)
    users = frozenset(key for key, value in arrived.items() if _is_users(key, value, pool, held, update))
    unclaimed = {key: value for key, value in arrived.items() if key not in users and key not in pool.carried.owned}

    given_up = frozenset(stored.keys() - held.keys() - users)
    handed_back = _handed_back(pool, held, level, users, given_up) if given_up else {}

    was_created = pool.recorded.created and pool.stored is not None
    created = was_created or pool.arrived is None or pool.claimed.created or _is_emptied(pool, held, users, update)
    rest = copies.users_leaves(pool, update, withdrawing) if created else (pool.arrived or NO_KUBELET).rest
    if created and pool.stored and not was_created and (users or rest) and RESERVED.isdisjoint(handed_back):
        # An export from before the block became the user's own. Its copies are as stale as its values.
        rest = {
            path: value for path, value in pool.stored.rest.items() if path in (pool.arrived or NO_KUBELET).rest
        } | dict(rest)
        created, users, handed_back = False, users.union(handed_back), {}

    removed = (given_up | _lost_at_shoot_level(pool, held, level)) - users - handed_back.keys()
    unclaimed = {} if not unclaimed or update.applied.may_echo else unclaimed
    return Facts(held, level, users, unclaimed, handed_back, removed, was_created, created, rest)


def _is_users(key: str, value: Quantity, pool: Pool, held: Ours, update: Update) -> bool:
    """A value is ours if a record explains it, unless the user's manifest names it."""
    claimed = pool.claimed.owned.get(key)
    if key in held and value == held[key].value:
        return update.applied.sets(pool.name, key, value)
    if claimed and value == claimed.value:
        return False
    if key not in pool.carried.owned and value == pool.recorded.former.get(key):
        return update.applied.sets(pool.name, key, value)
    return True


def _handed_back(pool: Pool, held: Ours, level: Level, users: Keys, given_up: Keys) -> Ours:
    """An export's values count as far as they are for this machine type, and the Shoot level has no other."""
    claimed, arrived = pool.claimed, (pool.arrived or NO_KUBELET).values
    if claimed.machine_type not in (pool.worker.machine.type, pool.recorded.machine_type):
        return {}
    offered = {
        key: each
        for key, each in claimed.owned.items()
        if key not in users and each.value == arrived.get(key) == level.values.get(key, each.value)
    }
    back = {key: each for key, each in offered.items() if key in given_up}
    # A pool without our reservation gets all its keys at once (U8), so they come back together too.
    return offered if not RESERVED.isdisjoint(back) and not has_reservation(held) else back


def _lost_at_shoot_level(pool: Pool, held: Ours, level: Level) -> Keys:
    if not level.moved:
        return NO_KEYS
    gone = level.moved - level.values.keys()
    return frozenset(key for key in gone if (not held[key].computed if key in held else pool.stored is None))


def _is_emptied(pool: Pool, held: Ours, users: Keys, update: Update) -> bool:
    """Whether the user deleted their own block through a client that leaves our values behind."""
    if users or pool.stored is None or pool.arrived is None or copies.significant(pool.arrived.rest):
        return False
    had_content = len(held) < len(pool.stored.values) or bool(copies.significant(pool.stored.rest))
    return had_content and not update.applied.names_block(pool.name)
