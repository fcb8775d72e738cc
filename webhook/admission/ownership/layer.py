"""Step 3: the Shoot level, our values over it, and the user's over both."""

from webhook.admission.ownership.pools import Pool
from webhook.admission.ownership.unmerge import Wish
from webhook.gardener.defaults import FAIL_SWAP_ON
from webhook.gardener.effects import is_hashed
from webhook.gardener.kubelet import laid_over
from webhook.model.keys import KEY_AT, MANAGED
from webhook.model.kubelet import NO_KUBELET, Kubelet
from webhook.model.record import Entry
from webhook.model.settings import Leaves


def layer(shoot_level: Kubelet, ours: Entry, wish: Wish, pool: Pool) -> Kubelet | None:
    arrived, stored = pool.arrived or NO_KUBELET, pool.stored or NO_KUBELET
    if not (ours.created or wish.own_block or wish.theirs):
        was_ours = wish.ours or pool.recorded.created or pool.exported.created
        return None if was_ours else pool.arrived

    rest = {path: value for path, value in wish.theirs.items() if path not in KEY_AT}
    if not wish.own_block:
        rest = laid_over(shoot_level.rest if ours.created else _left_behind(shoot_level, arrived), rest)  # U7
        if any(block.rest.get(FAIL_SWAP_ON) is True for block in (arrived, stored)):
            rest.setdefault(FAIL_SWAP_ON, True)  # Gardener would only put it back.

    unchanged = {
        key for key, each in ours.owned.items() if key in stored.values and stored.values[key].text == each.value.text
    }
    values = {
        key: stored.spelling[key] if key in unchanged else MANAGED[key].spell(each.value)
        for key, each in ours.owned.items()
    }
    return Kubelet.of(rest, values | {key: raw for key, raw in arrived.spelling.items() if key in wish.keys})


def _left_behind(shoot_level: Kubelet, arrived: Kubelet) -> Leaves:
    """A created block becomes the user's with the copies that their client has, unless nodes depend on them.

    A client that dropped such a copy later, with no webhook to put it back, would replace the nodes again.
    """
    return {path: value for path, value in shoot_level.rest.items() if path in arrived.rest and not is_hashed(path)}
