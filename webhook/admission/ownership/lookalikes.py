"""What the record notes for the next `unmerge`: the user's leaves that look like ours, and the reverse."""

from webhook.admission.ownership.pools import Pool
from webhook.admission.ownership.unmerge import Wish, former_leaves, has_more_than
from webhook.admission.ownership.update import Update
from webhook.gardener.defaults import FAIL_SWAP_ON
from webhook.model.keys import ALL_KEYS, MANAGED, Path
from webhook.model.kubelet import NO_KUBELET, Kubelet
from webhook.model.quantity import Quantity
from webhook.model.record import NO_ENTRY

MAX_PINNED = 64


def pinned(pool: Pool, update: Update, wish: Wish, created: bool) -> frozenset[Path]:
    """The user's leaves that their values alone do not tell from ours."""
    listed = pool.recorded.pinned | pool.incoming.pinned
    if wish.own_block:  # One that they have emptied must not pass for deleted at the API server's second call.
        had_more = FAIL_SWAP_ON in listed or has_more_than(wish.ours, pool.stored or NO_KUBELET)
        listed = listed | {FAIL_SWAP_ON} if had_more and len(wish.theirs) == 1 else listed - {FAIL_SWAP_ON}
    copied = (update.level_before.rest, update.shoot.kubelet.rest) if created else ()
    alike = (former_leaves(pool), *copied)
    paths = (
        path for path, value in wish.theirs.items() if path in listed or any(each.get(path) == value for each in alike)
    )
    return frozenset(sorted(paths)[:MAX_PINNED]) or NO_ENTRY.pinned  # Only that one is left out of the record.


def former(pool: Pool, update: Update, wish: Wish, block: Kubelet | None) -> dict[str, Quantity]:
    """Values of ours that the client will send again without it, and that the block no longer has."""
    if pool.arrived is None and not pool.incoming.former:
        return {}
    arrived, now = (pool.arrived or NO_KUBELET).values, (block or NO_KUBELET).values
    stored = (pool.stored or NO_KUBELET).values
    explained = {key: each.value for key, each in pool.incoming.owned.items()}
    sent = {
        key: value
        for key, value in arrived.items()
        if value not in (explained.get(key), now.get(key))
        and not update.manifest.echoes(pool.name, MANAGED[key].path, value)
    }
    # The request's record has those of the API server's first call, or of other clients. An export's may be long gone.
    for key, value in pool.incoming.former.items():
        if pool.before is None or value in (pool.recorded.former.get(key), stored.get(key)):
            sent.setdefault(key, value)
    return {key: value for key, value in sent.items() if key in ALL_KEYS - wish.keys and value != now.get(key)}
