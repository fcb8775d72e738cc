"""One request's plan: which pools are computed, what each block becomes, and the new record."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from webhook.admission.replacement import replacement_reasons
from webhook.admission.reservation import blocks, recovery, refresh
from webhook.admission.reservation.manifest import Manifests
from webhook.admission.reservation.ownership import Outcome, PoolState, Terms, settle
from webhook.admission.reservation.shoot_level import ShootLevel
from webhook.admission.reservation.today import today_for
from webhook.admission.submission import Submission
from webhook.model.config import Config, Mode
from webhook.model.kubelet import ALL_KEYS, MAX_PODS, NO_KEYS, NO_KUBELET, RESERVED, Keys, Kubelet
from webhook.model.record import NO_ENTRY, NO_RECORD, RECORD_ANNOTATION, Entry, Record, read_record
from webhook.model.shoot import Shoot, Worker
from webhook.model.text import listing, quote, shorten

NEW_POOL = "new pool"
RETYPED = "machine type changed"
REFRESHED = "refresh requested"
REPLACED_ANYWAY = "nodes are replaced anyway"
SPEC_CHANGED = "spec changed in mode Recreate"


@dataclass(slots=True)
class PoolPlan:
    index: int
    worker: Worker
    stored: Worker | None
    outcome: Outcome
    trigger: str | None


def gated_keys(config: Config, shoot: Shoot) -> Keys:
    """The keys that the gates and the selector let us compute for this Shoot."""
    gates = config.feature_gates
    if shoot.metadata.deletion_timestamp or not config.selector.matches(shoot.metadata.labels):
        return NO_KEYS
    keys = RESERVED if gates.kube_reserved_defaults else NO_KEYS
    return keys | {MAX_PODS} if gates.max_pods_defaults else keys


class Plan:
    def __init__(self, submission: Submission, config: Config, enabled: Keys, refresh_all: bool = False) -> None:
        self._mode, self._enabled = config.reservation.mode, enabled
        self._shoot, self._old = shoot, old = submission.shoot, submission.old
        self.warnings: list[str] = []

        sent = shoot.metadata.annotations.get(RECORD_ANNOTATION)
        # A copy of a stored Shoot is an update of what its record describes.
        self._stored_text = old.metadata.annotations.get(RECORD_ANNOTATION) if old else sent
        self._record = read_record(self._stored_text)
        self._claims = NO_RECORD if sent == self._stored_text else read_record(sent) or NO_RECORD
        record = self._record or NO_RECORD

        self._refresh = refresh.requested(shoot, old, record.refresh)
        if refresh_all:
            self._refresh = self._refresh._replace(pools=frozenset([refresh.ALL]))
        self._blind = self._record is None and not (enabled and (old is None or self._refresh.pools))
        before = old.kubelet if old else record.shoot or (NO_KUBELET if record.pools else shoot.kubelet)
        level = ShootLevel(before, shoot.kubelet, self._claims.shoot, config.reservation.replace_gardener_default)
        self._terms = Terms(level, Manifests(shoot), enabled, partial(today_for, submission, config, self.warnings))

        self.pools = self._settle_pools()
        self._warn_about_request()

    def record_text(self) -> str | None:
        """The value that the record annotation must have."""
        if self._blind:
            return self._stored_text
        entries = {pool.worker.name: pool.outcome.entry for pool in self.pools if pool.outcome.entry}
        if not entries and not (self._refresh.last and (self._enabled or self._stored_text)):
            return None
        shoot_level = self._shoot.kubelet if entries and self._shoot.kubelet.settings else None
        record = Record(1, entries, shoot_level, self._refresh.last)
        return self._stored_text if record == self._record else record.encode()

    def replacement_reasons(self, pool: PoolPlan) -> list[str]:
        if self._old is None or pool.stored is None:
            return []
        block = pool.outcome.block
        kubelet = self._shoot.kubelet if block is None else Kubelet.parse(block)
        return replacement_reasons(self._old, pool.stored, self._shoot, pool.worker, kubelet)

    def _settle_pools(self) -> list[PoolPlan]:
        stored, pools = self._old.workers_by_name() if self._old else {}, {}
        for index, worker in enumerate(self._shoot.workers):
            if worker.name not in pools:
                pools[worker.name] = self._settle(index, worker, stored.get(worker.name), None)

        mode = self._mode
        if self._old and self._enabled and mode in (Mode.AUTO, Mode.RECREATE) and not self._blind:
            everywhere = mode is Mode.RECREATE and self._spec_changes(self._old, list(pools.values()))
            pending = _pending_in_place(self._old) | _pending_in_place(self._shoot)
            for name, pool in pools.items():
                if pool.trigger or name in pending:
                    continue
                if self.replacement_reasons(pool):
                    pools[name] = self._settle(pool.index, pool.worker, pool.stored, REPLACED_ANYWAY)
                elif everywhere:
                    pools[name] = self._settle(pool.index, pool.worker, pool.stored, SPEC_CHANGED)
        return list(pools.values())

    def _settle(self, index: int, worker: Worker, stored: Worker | None, trigger: str | None) -> PoolPlan:
        if self._blind and stored and stored.machine.type == worker.machine.type:
            return PoolPlan(index, worker, stored, Outcome(recovery.refilled(worker, stored), None, {}), None)

        state, previous_type = self._state(worker, stored)
        if previous_type is None:
            trigger, asked = NEW_POOL, ALL_KEYS
        elif previous_type != worker.machine.type and not self._shoot.metadata.deletion_timestamp:
            trigger, asked = RETYPED, ALL_KEYS
        elif self._enabled and (trigger or (self._refresh.pools and self._refresh.covers(worker.name))):
            trigger, asked = trigger or REFRESHED, self._enabled
        else:
            asked = NO_KEYS
        return PoolPlan(index, worker, stored, settle(state, self._terms, asked), trigger)

    def _state(self, worker: Worker, stored: Worker | None) -> tuple[PoolState, str | None]:
        """The pool as ownership sees it, and the machine type that it had (None if it is new)."""
        claimed = self._claims.pools.get(worker.name, NO_ENTRY)
        entry = self._record.pools.get(worker.name) if self._record else None
        if self._old is None and entry:
            return PoolState(worker, worker.kubelet, _block_of(entry), entry, claimed), entry.machine_type
        if self._old is None or stored is None or self._blind:
            return PoolState(worker, worker.kubelet, None, NO_ENTRY, claimed), None
        if self._record is None:
            today = self._terms.today(worker)
            values = today.reserved(self._old.kubelet_of(stored).max_pods) if today else {}
            entry = recovery.guess_entry(worker, stored, self._old.kubelet, values)
        return PoolState(worker, worker.kubelet, stored.kubelet, entry or NO_ENTRY, claimed), stored.machine.type

    def _spec_changes(self, old: Shoot, pools: list[PoolPlan]) -> bool:
        """Whether the update changes `spec` once our values are back in it."""
        for pool in pools:
            stored = pool.stored.kubelet if pool.stored else None
            if pool.outcome.block != (stored.settings if stored else None):
                return True
        return bool(old.problems) or _spec_without_blocks(old) != _spec_without_blocks(self._shoot)

    def _warn_about_request(self) -> None:
        if self._record is None:
            then = "absent values are filled from the stored Shoot until a refresh" if self._blind else "it is replaced"
            self.warnings.append(f"{RECORD_ANNOTATION} is unreadable or of a newer format; {then}")
        if self._refresh.pools and self._old:
            if not self._enabled:
                self.warnings.append(
                    "refresh ignored: the gate, the selector or the mode rules out computing for this Shoot"
                )
            elif unknown := self._refresh.pools.difference((pool.worker.name for pool in self.pools), [refresh.ALL]):
                self.warnings.append(
                    f"refresh names no pool of this Shoot: {listing([quote(name) for name in sorted(unknown)], 3)}"
                )
        for pool in self.pools:
            if pool.trigger in (REFRESHED, SPEC_CHANGED) and (reasons := self.replacement_reasons(pool)):
                fate = "updated in place" if pool.worker.updates_in_place else "replaced"
                reason = shorten(max(reasons, key=lambda each: "memory" in each), 120)
                self.warnings.append(f"pool {quote(pool.worker.name)}: its nodes will be {fate}: {reason}")


def _block_of(entry: Entry) -> Kubelet:
    values = {key: blocks.spelling(key, each.value) for key, each in entry.owned.items()}
    return Kubelet(blocks.assemble({}, values))


def _pending_in_place(shoot: Shoot) -> set[str]:
    pending = shoot.status.in_place_updates.pending_worker_updates
    return {*pending.auto_in_place_update, *pending.manual_in_place_update}


def _spec_without_blocks(shoot: Shoot) -> dict[str, Any]:
    spec: dict[str, Any] = shoot.document().get("spec", {})
    for worker in spec["provider"]["workers"] if shoot.workers else ():
        kubernetes = worker.pop("kubernetes", None) or {}
        worker["kubernetes"] = {key: value for key, value in kubernetes.items() if key != "kubelet"}
    return spec
