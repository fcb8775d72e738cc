"""One request's plan: what each pool's block becomes, and the new record."""

from collections.abc import Iterator

from webhook.admission.ownership import notices
from webhook.admission.ownership.history import Origin
from webhook.admission.ownership.pairing import pools_of
from webhook.admission.ownership.requests import Memory
from webhook.admission.ownership.settle import pass_up, settle, shielded, take
from webhook.admission.ownership.triggers import occasion_for
from webhook.admission.ownership.update import Update
from webhook.gardener.kubelet import carried_over, keeps_kubernetes, over_capacity
from webhook.model.config import Mode
from webhook.model.record import REFRESH_ANNOTATION, Record
from webhook.model.text import quote

_MODES_WITH_OCCASIONS = (Mode.AUTO, Mode.RECREATE, Mode.WITHDRAW)


class Plan:
    def __init__(self, update: Update) -> None:
        self._update = update
        self.pools = [settle(pool, update) for pool in pools_of(update)]
        self._take_occasions()
        self._protect_pinned_pools()

    def warnings(self) -> list[str]:
        return [*self._update.warnings, *notices.about(self._update, self.pools)]

    def record_text(self) -> str | None:
        """The value that the record annotation must have."""
        history, shoot_level = self._update.history, self._update.shoot.kubelet
        if history.origin is Origin.UNREADABLE:
            return history.text
        entries = {each.pool.name: each.outcome.entry for each in self.pools if each.outcome.entry}
        if not entries and not self._has_requests_to_remember():
            return None
        copied = shoot_level if entries and shoot_level.settings else None
        record = Record(1, entries, copied, *history.requests.refreshes, *history.requests.rollouts)
        return history.text if record == history.stored else record.encode()

    def _has_requests_to_remember(self) -> bool:
        """Behind a closed gate, a Shoot gets no record for a refresh that its own annotation still shows."""
        update, requests = self._update, self._update.history.requests
        shown = Memory(update.shoot.metadata.annotations.get(REFRESH_ANNOTATION, ""))
        unremarkable = Memory() if update.enabled or update.history.text else shown
        return bool(requests.rollouts.last) or requests.refreshes != unremarkable

    def _take_occasions(self) -> None:
        update, mode = self._update, self._update.config.reservation.mode
        if mode not in _MODES_WITH_OCCASIONS and not (
            update.history.requests.refresh or update.history.requests.withdraw
        ):
            return
        spec_changes = mode is Mode.RECREATE and self._spec_changes()
        for index, settled in enumerate(self.pools):
            if occasion := occasion_for(settled.pool, update, settled.kubelet, spec_changes):
                self.pools[index] = take(occasion, settled, update)

    def _spec_changes(self) -> bool:
        """Whether the update changes `spec` once our values are back in it."""
        shoot, old = self._update.shoot, self._update.old
        if old is None:
            return False
        return any(each.outcome.block != each.pool.stored for each in self.pools) or not shoot.same_but_blocks(old)

    def _protect_pinned_pools(self) -> None:
        """Gardener must not reject a pool for a block that we gave to the one before it."""
        update = self._update
        for holder, pinned in list(self._wrongly_rejected()):
            reason = (
                f"Gardener would hold the reservation of pool {quote(self.pools[holder].pool.name)} "
                f"against the pinned pool {quote(self.pools[pinned].pool.name)}"
            )
            index = pinned if self.pools[pinned].otherwise else holder
            if (taken := self.pools[index]).otherwise and taken.trigger:
                self.pools[index] = pass_up(taken.trigger, taken.otherwise, update, reason)
        # A pool's new block is carried over in its turn.
        for holder, pinned in self._wrongly_rejected():
            if self.pools[holder].outcome.entry:
                self.pools[pinned] = shielded(self.pools[pinned], update)

    def _wrongly_rejected(self) -> Iterator[tuple[int, int]]:
        pools = self.pools
        for holder, pinned in carried_over(len(pools), lambda index: pools[index].outcome.block is not None):
            pool = pools[pinned].pool
            machine = self._update.sizer.machine(pool.worker)
            # At the API server's second call, a shield hides that the pool came with an empty `kubernetes`.
            has_shield = pool.claimed.created and not any(each.computed for each in pool.claimed.owned.values())
            checked = keeps_kubernetes(pool.worker) or has_shield
            if checked and machine and over_capacity(pools[holder].kubelet, machine):
                yield holder, pinned
