"""Step 2: why a pool is computed or withdrawn, if it is."""

from enum import StrEnum
from typing import NamedTuple

from webhook.admission.ownership.history import Origin, Pool
from webhook.admission.ownership.update import Update
from webhook.gardener.pools import kubelet_disk
from webhook.model.config import Mode
from webhook.model.keys import ALL_KEYS, EPHEMERAL_STORAGE, NO_KEYS, RESERVED, Keys
from webhook.model.kubelet import Kubelet
from webhook.model.record import has_reservation


class Trigger(StrEnum):
    # The pool itself changes, and its values must change with it.
    NEW_POOL = "new pool"
    RETYPED = "machine type changed"
    RESIZED = "volume size changed"
    OUTGROWN = "its values no longer fit"
    # An occasion, which is passed up if taking it would get the update denied.
    REFRESHED = "refresh requested"
    REPLACED_ANYWAY = "nodes are replaced anyway"
    SPEC_CHANGED = "spec changed in mode Recreate"
    WITHDRAWN = "withdrawal requested"
    LEAVING = "nodes are replaced anyway in mode Withdraw"


class Order(NamedTuple):
    """What is to be done with the keys that are not the user's."""

    enabled: Keys
    """May be computed."""
    computed: Keys = NO_KEYS
    withdrawn: Keys = NO_KEYS
    releases: bool = False
    """The pool must not depend on the webhook afterwards."""

    @property
    def withdraws(self) -> bool:
        return self.withdrawn >= RESERVED


WITHDRAW_ALL = Order(NO_KEYS, withdrawn=ALL_KEYS)


def change_of(pool: Pool, update: Update) -> Trigger | None:
    if pool.before is None:
        return Trigger.NEW_POOL
    if update.shoot.metadata.deletion_timestamp:
        return None
    if pool.before.machine.type != pool.worker.machine.type:
        return Trigger.RETYPED  # U3
    return Trigger.RESIZED if _disk_is_resized(pool) else None  # U3


def occasion_for(pool: Pool, update: Update, kubelet: Kubelet, spec_changes: bool) -> Trigger | None:
    """`kubelet` is what the pool's nodes get if the occasion is passed up."""
    history, mode = update.history, update.config.reservation.mode
    if history.origin is Origin.UNREADABLE or update.shoot.metadata.deletion_timestamp:
        return None
    if history.requests.withdraw.covers(pool.name):
        return Trigger.WITHDRAWN
    if mode is Mode.WITHDRAW:
        return Trigger.LEAVING if update.effects.rolls(pool.worker, kubelet) else None
    if not update.enabled_for(pool.index):
        return None
    if history.requests.refresh.covers(pool.name):
        return Trigger.REFRESHED  # U10
    if mode in (Mode.AUTO, Mode.RECREATE) and update.effects.rolls(pool.worker, kubelet):
        return Trigger.REPLACED_ANYWAY
    return Trigger.SPEC_CHANGED if spec_changes else None


def order_for(trigger: Trigger | None, enabled: Keys) -> Order:
    match trigger:
        case None:
            return Order(enabled)
        case Trigger.NEW_POOL | Trigger.RETYPED | Trigger.OUTGROWN:
            return Order(enabled, enabled, ALL_KEYS - enabled)  # U9 withdraws what cannot be computed.
        case Trigger.RESIZED:
            storage = frozenset([EPHEMERAL_STORAGE])
            return Order(enabled, storage & enabled, storage - enabled)
        case Trigger.REFRESHED | Trigger.REPLACED_ANYWAY | Trigger.SPEC_CHANGED:
            return Order(enabled, enabled)
        case Trigger.WITHDRAWN | Trigger.LEAVING:
            return WITHDRAW_ALL._replace(releases=True)


def _disk_is_resized(pool: Pool) -> bool:
    """Only for a pool that has our reservation. Naming another of its data volumes replaces no node by itself."""
    before, worker = pool.before, pool.worker
    if before is None or (before.volume, before.data_volumes) == (worker.volume, worker.data_volumes):
        return False
    return has_reservation(pool.recorded.owned) and kubelet_disk(before) != kubelet_disk(worker)
