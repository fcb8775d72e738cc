"""One pool through the three steps, for what the update itself calls for."""

from typing import NamedTuple

from webhook.admission.ownership import lookalikes
from webhook.admission.ownership.decide import decide, going_back
from webhook.admission.ownership.intent import DROP_ALL, Intent, Why, intent_for
from webhook.admission.ownership.layer import layer
from webhook.admission.ownership.pools import Pool
from webhook.admission.ownership.unmerge import unmerge
from webhook.admission.ownership.update import Update
from webhook.admission.sizing.room import exhausted
from webhook.gardener.pools import kubelet_disk
from webhook.model.config import Mode
from webhook.model.keys import MEMORY, NO_KEYS, RESERVED, Keys
from webhook.model.kubelet import NO_KUBELET, Kubelet
from webhook.model.record import NO_ENTRY, Entry, Ours, has_reservation
from webhook.model.text import quote

DOES_NOT_FIT = "the values that it would have do not fit its machine or disk"


class Outcome(NamedTuple):
    pool: Pool
    block: Kubelet | None
    entry: Entry
    kubelet: Kubelet
    """What its nodes get: the block, else the Shoot's."""
    why: Why | None = None
    intent: Intent = Intent()
    users: Keys = NO_KEYS
    granted: Why | None = None
    """The optional change that it has, and `otherwise` what it would be without."""
    otherwise: "Outcome | None" = None

    @property
    def written(self) -> Ours:
        """The owned values that the stored pool does not have yet."""
        stored = (self.pool.stored or NO_KUBELET) if self.pool.before else NO_KUBELET
        owned = self.entry.owned.items() if self.block is not stored else ()
        return {key: each for key, each in owned if each.value != stored.values.get(key)}


def through_the_steps(pool: Pool, update: Update, why: Why | None, intent: Intent) -> Outcome:
    shoot_level = update.shoot.kubelet
    wish = unmerge(pool, update, intent)
    if intent.give_back:
        wish = going_back(wish, intent.give_back, shoot_level)
    ours = decide(wish, intent, pool, update)
    block = layer(shoot_level, ours, wish, pool)

    pinned = lookalikes.pinned(pool, update, wish, ours.created) if wish.theirs else NO_ENTRY.pinned
    former = {} if intent.release else lookalikes.former(pool, update, wish, block)
    entry = Entry(ours.machine_type, ours.created, ours.owned, pinned, former)
    entry = entry if ours.created or ours.owned or former else NO_ENTRY
    return Outcome(pool, block, entry, block or shoot_level, why, intent, wish.keys)


def called_for(pool: Pool, update: Update) -> Outcome:
    why = _change_of(pool, update)
    if why is None and is_untouched(pool, update):
        outcome = Outcome(pool, pool.stored, pool.recorded, pool.stored or update.shoot.kubelet)
    else:
        outcome = through_the_steps(pool, update, why, intent_for(why, update.computable_for(pool.index)))
    if why is Why.RETYPED and _is_withdrawn_below_the_floor(outcome, update):
        update.warnings.append(f"pool {quote(pool.name)}: computed all the same, to keep it above reservation-low")
        outcome = through_the_steps(pool, update, why, intent_for(why, outcome.intent.computable | RESERVED))
    return _made_to_fit(outcome, update) if outcome.entry.owned else outcome


def _is_withdrawn_below_the_floor(outcome: Outcome, update: Update) -> bool:
    """By U9, which anyone can bring about with a label. To deny the update instead would break promise 3."""
    pool = outcome.pool
    withdraws = MEMORY in outcome.intent.drop - outcome.users and has_reservation(pool.recorded.owned)
    is_meant = update.config.reservation.mode is Mode.WITHDRAW
    return withdraws and not is_meant and update.sizer.shortfall(pool.worker, outcome.kubelet) > 0


def is_untouched(pool: Pool, update: Update) -> bool:
    """U1 and U2 for the common request, without the steps. It must give what they give."""
    entry, stored, shoot_level = pool.recorded, pool.stored, update.shoot.kubelet
    if update.level_before is not shoot_level or pool.exported is not NO_ENTRY:
        return False
    if entry is NO_ENTRY:
        return pool.arrived is stored
    if stored is None or entry.pinned or entry.former or (entry.created and stored.rest != shoot_level.rest):
        return False
    if not entry.owned or [each.value for each in entry.owned.values()] != list(map(stored.values.get, entry.owned)):
        return False
    if pool.arrived is None:
        return entry.created and len(entry.owned) == len(stored.values)
    return pool.arrived is stored and not update.manifest.names_block(pool.name)


def _change_of(pool: Pool, update: Update) -> Why | None:
    """U3. Naming another of its data volumes is no new size: that replaces no node by itself."""
    before, worker = pool.before, pool.worker
    if before is None:
        return Why.NEW_POOL
    if update.shoot.metadata.deletion_timestamp:
        return None
    if before.machine.type != worker.machine.type:
        return Why.RETYPED
    if (before.volume, before.data_volumes) == (worker.volume, worker.data_volumes):
        return None
    return (
        Why.RESIZED if has_reservation(pool.recorded.owned) and kubelet_disk(before) != kubelet_disk(worker) else None
    )


def _made_to_fit(outcome: Outcome, update: Update) -> Outcome:
    """Promise 3: computed values that leave a node nothing are computed again, or go."""
    if not _has_outgrown(outcome, update) or not _nodes_go_anyway(outcome, update):
        return outcome
    pool = outcome.pool
    if (intent := intent_for(Why.OUTGROWN, update.computable_for(pool.index))) != outcome.intent:
        again = through_the_steps(pool, update, Why.OUTGROWN, intent)
        if not _has_outgrown(again, update):
            return again
    update.warnings.append(f"pool {quote(pool.name)}: nothing computed, {DOES_NOT_FIT}")
    return through_the_steps(pool, update, Why.OUTGROWN, DROP_ALL)


def _has_outgrown(outcome: Outcome, update: Update) -> bool:
    owned, worker = outcome.entry.owned, outcome.pool.worker
    excess = exhausted(outcome.kubelet, worker, update.sizer.machine(worker))
    return any(key in owned and owned[key].computed for key in excess)


def _nodes_go_anyway(outcome: Outcome, update: Update) -> bool:
    """A disk that becomes too small stops the kubelet, so those nodes are lost either way."""
    pool = outcome.pool
    if update.shoot.metadata.deletion_timestamp:
        return False
    if update.old is None or pool.before is None or kubelet_disk(pool.before) != kubelet_disk(pool.worker):
        return True
    return update.effects.rolls(pool.worker, outcome.kubelet)
