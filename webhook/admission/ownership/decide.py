"""Step 2: which values are ours after this update, and whether the block is."""

from webhook.admission.ownership.intent import Intent
from webhook.admission.ownership.pools import Pool
from webhook.admission.ownership.unmerge import Wish
from webhook.admission.ownership.update import Update
from webhook.gardener.defaults import DEFAULT_MAX_PODS, STAMP
from webhook.model.config import Mode
from webhook.model.keys import ALL_KEYS, MANAGED, MAX_PODS, NO_KEYS, RESERVED, RESERVED_KEYS, Keys
from webhook.model.kubelet import Kubelet
from webhook.model.record import Entry, Ours, Owned, Source, has_reservation


def decide(wish: Wish, intent: Intent, pool: Pool, update: Update) -> Entry:
    free, level = ALL_KEYS - wish.keys, wish.level  # U4
    to_compute, to_drop = _due(wish, intent, pool, update)
    compute, drop = free & to_compute, free & to_drop
    kept = free - compute - drop

    owned = {key: each for key, each in wish.ours.items() if key in kept}  # U1, U2
    moved = level.moved & (kept if wish.was_created else owned.keys())  # U6
    owned |= {key: Owned(value, Source.SHOOT) for key, value in level.values.items() if key in moved or key in compute}

    stays_created = wish.was_created and not intent.drops_reservation
    has_block = wish.own_block or bool(wish.theirs) or stays_created or intent.keep_block or _any_computed(owned)
    if compute:
        owned |= _computed(compute.difference(owned), owned, wish, pool, update, has_block or not level.inherited)

    created = not wish.own_block and (has_block or _any_computed(owned))
    if created:
        # A block hides the Shoot level from its pool, so it repeats what it has no value for, the stamp included.
        vacant = (compute | drop if wish.was_created else free).difference(owned)
        owned |= {
            key: Owned(value, Source.SHOOT) for key, value in update.shoot.kubelet.values.items() if key in vacant
        }

    is_anew = intent.give_back or to_compute | to_drop >= RESERVED
    machine_type = (not is_anew and pool.recorded.machine_type) or pool.worker.machine.type
    if intent.release or not (created or wish.own_block):
        return Entry(machine_type)
    return Entry(machine_type, created, owned if intent.give_back else spelt_as_in(pool.stored, owned))


def _due(wish: Wish, intent: Intent, pool: Pool, update: Update) -> tuple[Keys, Keys]:
    """The keys to compute, and those to drop."""
    unset = wish.removed  # U5
    if not RESERVED.isdisjoint(unset) and not has_reservation(wish.ours):
        unset |= intent.computable  # U8: the pool then gets all its unset keys.
    if update.config.reservation.mode is Mode.AUTO and pool.stored:
        # An export's value in place of the user's replaces the nodes, so it is today's that they get.
        computed = {key: each.value for key, each in wish.ours.items() if each.computed}
        unset |= {key for key, value in computed.items() if value != pool.stored.values.get(key, value)}
    compute = intent.compute | ((unset & intent.computable) - intent.drop)
    if compute and not update.sizer.knows(pool.worker):
        compute = NO_KEYS  # Owned values stay.
    return compute, (intent.drop | wish.removed) - compute


def _computed(keys: Keys, owned: Ours, wish: Wish, pool: Pool, update: Update, reserves: bool) -> dict[str, Owned]:
    """`maxPods` goes first, since formulas use it. Without `reserves`, the pool inherits the Shoot's reservation."""
    computed = {}
    if MAX_PODS in keys and (wanted := update.sizer.max_pods(pool.worker)):
        computed[MAX_PODS] = Owned(wanted.value, wanted.source)
        reserves |= update.stays_damaged  # U11: with no record to say why it was made, the block counts as the user's.
    if reserves and not RESERVED.isdisjoint(keys):
        values = update.sizer.reserved(pool.worker, _pods({**owned, **computed}, wish, update))
        missing = (key for key in RESERVED_KEYS if key in keys and key in values)
        computed |= {key: Owned(values[key].value, values[key].source) for key in missing}
    return computed


def _pods(owned: Ours, wish: Wish, update: Update) -> int:
    inherited = None if wish.own_block else update.shoot.kubelet.values.get(MAX_PODS)
    pods = owned[MAX_PODS].value if MAX_PODS in owned else wish.theirs.get(MANAGED[MAX_PODS].path, inherited)
    return pods.value if pods else DEFAULT_MAX_PODS


def _any_computed(owned: Ours) -> bool:
    return any(each.computed for each in owned.values())


def spelt_as_in(block: Kubelet | None, owned: Ours) -> dict[str, Owned]:
    """Gardener hashes a quantity's text, so `1Gi` must not become `1073741824`."""
    values = block.values if block else {}
    return {
        key: Owned(values[key], each.source) if each.value == values.get(key) else each for key, each in owned.items()
    }


def going_back(wish: Wish, earlier: Entry, shoot_level: Kubelet) -> Wish:
    """U12, U13: as if the pool still had that entry. What the user has set since, at either level, stays."""
    moved = frozenset(key for key, value in wish.level.values.items() if value != STAMP.get(key))
    repeated = {key: each.value for key, each in earlier.owned.items() if not each.computed}
    return wish._replace(
        ours=earlier.owned,
        was_created=earlier.created,
        level=wish.level._replace(moved=moved),
        removed=frozenset(key for key, value in repeated.items() if value != shoot_level.values.get(key)) - moved,
    )
