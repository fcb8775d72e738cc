"""U7: the other settings of a created block. They are copies of the Shoot's, except where the user gave their own."""

from typing import Any

from webhook.admission.ownership.history import Pool
from webhook.admission.ownership.update import Update
from webhook.gardener.defaults import FAIL_SWAP_ON
from webhook.gardener.kubelet import clashes
from webhook.model.keys import Path
from webhook.model.kubelet import NO_KUBELET
from webhook.model.record import NO_ENTRY
from webhook.model.settings import Leaves

MAX_PINNED = 64


def users_leaves(pool: Pool, update: Update, withdrawing: bool) -> dict[Path, Any]:
    if pool.arrived is None or not pool.arrived.rest:
        return {}
    history, named, now = update.history, update.applied.paths(pool.name), update.shoot.kubelet.rest
    copied = history.shoot_level.rest if pool.recorded.created else {}
    exported = (history.incoming.shoot or NO_KUBELET).rest if pool.claimed is not NO_ENTRY else {}
    is_bare_put = pool.carried is NO_ENTRY and not update.applied.may_echo

    def is_users(path: Path, value: Any) -> bool:
        """The first match wins."""
        if path in named:
            return True
        if value is True and path == FAIL_SWAP_ON and not _overrules_a_copied_false(pool, update):
            return False  # Gardener adds that to every block.
        if path in pool.carried.pinned:
            return True
        if exported.get(path) == value:
            return False  # An export's copy, or ours from the API server's first call.
        if copied.get(path) != value or path in pool.recorded.pinned:
            return True
        # It looks like our copy. But a bare PUT sends it again next time, when it no longer does.
        return is_bare_put and (withdrawing or now.get(path) != value)

    return {path: value for path, value in pool.arrived.rest.items() if value != {} and is_users(path, value)}


def _overrules_a_copied_false(pool: Pool, update: Update) -> bool:
    """Only a block that was sent back whole would still have had the `false`."""
    sent_back = pool.arrived is not None and not pool.recorded.owned.keys().isdisjoint(pool.arrived.values)
    was_false = update.history.shoot_level.rest.get(FAIL_SWAP_ON) is False
    return sent_back and (was_false or FAIL_SWAP_ON in pool.recorded.pinned)


def followed(pool: Pool, update: Update, users: Leaves) -> Leaves:
    """The Shoot's settings as they are now, under the user's."""
    leaves = {**update.shoot.kubelet.rest, **users}
    if users:
        for pair in clashes(leaves):
            if pair[0] in users or pair[1] in users:
                for path in set(pair) - users.keys():
                    del leaves[path]
    if any(block and block.rest.get(FAIL_SWAP_ON) is True for block in (pool.arrived, pool.stored)):
        leaves.setdefault(FAIL_SWAP_ON, True)  # Gardener would only put it back.
    return leaves


def pinned(pool: Pool, update: Update, users: Leaves) -> frozenset[Path]:
    """The user's leaves that the record must list, since their values alone do not tell them from copies."""
    before, now = update.history.shoot_level.rest, update.shoot.kubelet.rest
    listed = pool.recorded.pinned | pool.carried.pinned
    paths = [path for path, value in users.items() if path in listed or value in (before.get(path), now.get(path))]
    return frozenset(sorted(paths)[:MAX_PINNED]) or NO_ENTRY.pinned  # Only that one is left out of the record.


def significant(leaves: Leaves) -> Leaves:
    """Without the `failSwapOn: true` that Gardener adds to every block."""
    return {path: value for path, value in leaves.items() if value is not True or path != FAIL_SWAP_ON}
