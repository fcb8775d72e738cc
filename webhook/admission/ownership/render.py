"""Step 5: from the fates to the pool's block, and to its entry in the record."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple, TypeAlias

from webhook.admission.ownership import copies
from webhook.admission.ownership.facts import Facts
from webhook.admission.ownership.fates import Fate
from webhook.admission.ownership.history import Origin, Pool
from webhook.admission.ownership.triggers import Order
from webhook.admission.ownership.update import Update
from webhook.gardener.defaults import DEFAULT_MAX_PODS
from webhook.gardener.effects import is_hashed
from webhook.model.keys import MANAGED, MAX_PODS, RESERVED, RESERVED_KEYS
from webhook.model.kubelet import NO_KUBELET, Kubelet
from webhook.model.quantity import Quantity
from webhook.model.record import NO_ENTRY, Entry, Ours, Owned, Source

Fates: TypeAlias = Mapping[str, Fate]


class Outcome(NamedTuple):
    block: Kubelet | None
    entry: Entry | None = None
    written: Ours = MappingProxyType({})
    """The owned values that the stored pool does not have yet."""


def render(pool: Pool, update: Update, facts: Facts, order: Order, fates: Fates, shield: bool = False) -> Outcome:
    """With `shield`, the pool gets a block even if it needs none for itself."""
    users = [key for key, fate in fates.items() if fate is Fate.USERS]
    block_stays = facts.was_created and not order.withdraws
    has_block = not facts.created or block_stays or bool(users or facts.rest) or shield

    owned = _carried_on(facts, fates)
    if Fate.COMPUTE in fates.values():
        inherits = not has_block and not _any_computed(owned) and facts.level.inherited
        _compute(owned, pool, update, facts, fates, inherits)

    if not has_block and not _any_computed(owned):
        never_ours = not (facts.held or facts.was_created or pool.claimed.created)
        return Outcome(pool.arrived if never_ours else None)
    if facts.created:
        _repeat_shoot_level(owned, update, facts, fates)

    arrived, stored = pool.arrived or NO_KUBELET, pool.stored or NO_KUBELET
    rest = copies.followed(pool, update, facts.rest) if facts.created else facts.rest
    if order.releases:
        # A client that dropped such a copy later, with no webhook to put it back, would replace the nodes again.
        rest = {path: value for path, value in rest.items() if not _is_hashed_copy(path, facts)}
        owned = {}

    written = {key: each for key, each in owned.items() if each.value != stored.values.get(key)}
    block = Kubelet.of(rest, _spell(owned, written, stored) | {key: arrived.spelling[key] for key in users})
    named = facts.unclaimed if pool.carried is NO_ENTRY else pool.carried.former
    former = {key: value for key, value in named.items() if key not in users and value != block.values.get(key)}
    if order.releases or not (facts.created or owned or former):
        return Outcome(block)
    return Outcome(block, _entry(pool, update, facts, order, owned, former), written)


def _carried_on(facts: Facts, fates: Fates) -> dict[str, Owned]:
    owned = {}
    for key, fate in fates.items():
        if fate is Fate.KEEP:
            owned[key] = facts.held[key]
        elif fate is Fate.HANDED_BACK:
            owned[key] = facts.handed_back[key]
        elif fate in (Fate.FOLLOW, Fate.COMPUTE) and key in facts.level.values:
            owned[key] = Owned(facts.level.values[key], Source.SHOOT)
    return owned


def _compute(owned: dict[str, Owned], pool: Pool, update: Update, facts: Facts, fates: Fates, inherits: bool) -> None:
    """What the Shoot level does not set. `maxPods` goes first, since formulas use it."""
    if fates[MAX_PODS] is Fate.COMPUTE and MAX_PODS not in owned and (wanted := update.sizer.max_pods(pool.worker)):
        owned[MAX_PODS] = Owned(wanted.value, wanted.source)
    missing = [key for key in RESERVED_KEYS if fates[key] is Fate.COMPUTE and key not in owned]
    # U11: with no record to say why it was created, a block counts as the user's own, and that inherits nothing.
    if missing and (not inherits or (MAX_PODS in owned and update.history.origin is Origin.UNREADABLE)):
        pods = _pods(owned, pool, update, facts, fates)
        values = update.sizer.reserved(pool.worker, pods.value if pods else DEFAULT_MAX_PODS)
        owned |= {key: Owned(values[key].value, values[key].source) for key in missing if key in values}


def _pods(owned: Ours, pool: Pool, update: Update, facts: Facts, fates: Fates) -> Quantity | None:
    if MAX_PODS in owned:
        return owned[MAX_PODS].value
    if pool.arrived and fates[MAX_PODS] is Fate.USERS:
        return pool.arrived.values[MAX_PODS]
    return update.shoot.kubelet.values.get(MAX_PODS) if facts.created else None


def _repeat_shoot_level(owned: dict[str, Owned], update: Update, facts: Facts, fates: Fates) -> None:
    """A block hides the Shoot level from its pool, so it repeats what it has no value for, the stamp included."""
    for key, value in update.shoot.kubelet.values.items():
        vacant = fates[key] in (Fate.COMPUTE, Fate.DROP) or (fates[key] is Fate.UNSET and not facts.was_created)
        if vacant and key not in owned:
            owned[key] = Owned(value, Source.SHOOT)


def _is_hashed_copy(path: tuple[str, ...], facts: Facts) -> bool:
    return facts.created and path not in facts.rest and is_hashed(path)


def _any_computed(owned: Ours) -> bool:
    return any(each.computed for each in owned.values())


def _spell(owned: Ours, written: Ours, stored: Kubelet) -> dict[str, Any]:
    """An unchanged value keeps its spelling too: Gardener hashes the string, not the amount."""
    return {
        key: MANAGED[key].spell(each.value) if key in written else stored.spelling[key] for key, each in owned.items()
    }


def _entry(
    pool: Pool, update: Update, facts: Facts, order: Order, owned: dict[str, Owned], former: dict[str, Quantity]
) -> Entry:
    anew = order.computed | order.withdrawn >= RESERVED
    machine_type = pool.worker.machine.type if anew else pool.recorded.machine_type or pool.worker.machine.type
    return Entry(
        machine_type,
        facts.created,
        owned,
        copies.pinned(pool, update, facts.rest) if facts.created and facts.rest else NO_ENTRY.pinned,
        former,
    )
