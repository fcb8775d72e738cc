"""A stored Shoot, judged without the ratchet and compared with what a refresh would make of it."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from hashlib import sha256

from webhook.admission.reservation.plan import Plan
from webhook.admission.reservation.requests import ALL, Pools
from webhook.admission.reservation.update import Update, gated_keys
from webhook.admission.submission import Submission
from webhook.admission.validation import Ruling, Validator, denies
from webhook.gardener.defaults import has_static_memory, reserved_memory
from webhook.gardener.effects import Effect
from webhook.model.config import Config
from webhook.model.keys import RESERVED
from webhook.model.profile import Profile
from webhook.model.record import RECORD_ANNOTATION, REFRESH_ANNOTATION
from webhook.model.shoot import Shoot
from webhook.planning.capacity import Span, weighted_nodes


@dataclass(frozen=True, slots=True)
class PoolRefresh:
    name: str
    stale: bool
    """It has values of ours that differ from today's. Otherwise it has none yet."""
    changes: str
    nodes_replaced: Span
    memory_reserved: Span


@dataclass(frozen=True, slots=True)
class ShootAudit:
    namespace: str
    name: str
    rulings: Sequence[Ruling]
    static_pools: Sequence[str]
    refreshes: Sequence[PoolRefresh]
    command: str | None
    """None if there is nothing to refresh, or if the configuration would ignore the request."""
    weighted_nodes: Span

    @property
    def stale_pools(self) -> list[str]:
        return [pool.name for pool in self.refreshes if pool.stale]

    @property
    def nodes_replaced(self) -> Span:
        return Span.total([pool.nodes_replaced for pool in self.refreshes])

    @property
    def memory_reserved(self) -> Span:
        return Span.total([pool.memory_reserved for pool in self.refreshes])


@dataclass(frozen=True, slots=True)
class Summary:
    shoots: int
    denied: int
    findings: Counter[tuple[str, str]]
    """By rule and action."""
    static_pools: int
    stale_pools: int
    refreshed_pools: int
    nodes_replaced: Span
    memory_reserved: Span
    weighted_nodes: Span


def audit(shoot: Shoot, profile: Profile | None, config: Config, validator: Validator, today: date) -> ShootAudit:
    submission = Submission(shoot, profile)
    settled = shoot.problems or shoot.metadata.deletion_timestamp or submission.limit
    refreshes = [] if settled else _refreshes(shoot, profile, config, today)
    acts = refreshes and gated_keys(config, shoot) and config.reservation.mode.computes
    return ShootAudit(
        shoot.namespace,
        shoot.metadata.name,
        validator.judge_shoot(submission, today),
        [worker.name for worker in shoot.workers if has_static_memory(shoot.kubelet_of(worker))],
        refreshes,
        _command(shoot, refreshes) if acts else None,
        Span.total([weighted_nodes(worker, config.metering) for worker in shoot.workers]),
    )


def summarize(audits: Sequence[ShootAudit]) -> Summary:
    return Summary(
        shoots=len(audits),
        denied=sum(denies(each.rulings) for each in audits),
        findings=Counter((ruling.rule, ruling.action.value) for each in audits for ruling in each.rulings),
        static_pools=sum(len(each.static_pools) for each in audits),
        stale_pools=sum(len(each.stale_pools) for each in audits),
        refreshed_pools=sum(len(each.refreshes) for each in audits),
        nodes_replaced=Span.total([each.nodes_replaced for each in audits]),
        memory_reserved=Span.total([each.memory_reserved for each in audits]),
        weighted_nodes=Span.total([each.weighted_nodes for each in audits]),
    )


def _refreshes(shoot: Shoot, profile: Profile | None, config: Config, today: date) -> list[PoolRefresh]:
    # Values go stale behind a closed gate too, but pools without any are not ours to count there.
    gated = gated_keys(config, shoot)
    update = Update(Submission(shoot, profile, shoot, profile), config, gated or RESERVED, today)
    update.history.requests = update.history.requests._replace(refresh=Pools([ALL]))
    plan = Plan(update)
    record = shoot.record()
    refreshes = []
    for pool in plan.pools:
        worker = pool.pool.worker
        before, after = shoot.kubelet_of(worker), pool.kubelet
        changed = [key for key in {**before.values, **after.values} if before.values.get(key) != after.values.get(key)]
        stale = worker.name in record.pools and bool(record.pools[worker.name].owned)
        if changed and (stale or gated):
            changes = ", ".join(
                f"{key} {before.values.get(key, 'unset')} -> {after.values.get(key, 'unset')}" for key in changed
            )
            replaced = update.effects.on(worker, after).effect is Effect.REPLACED
            memory = reserved_memory(after).value - reserved_memory(before).value
            refreshes.append(
                PoolRefresh(worker.name, stale, changes, Span.of(worker, int(replaced)), Span.of(worker, memory))
            )
    return refreshes


def _command(shoot: Shoot, refreshes: Sequence[PoolRefresh]) -> str:
    """The token differs from the last one, and stays the same until the Shoot or the outcome changes."""
    state = [shoot.metadata.annotations.get(key, "") for key in (RECORD_ANNOTATION, REFRESH_ANNOTATION)]
    token = sha256(repr((state, [pool.changes for pool in refreshes])).encode()).hexdigest()[:8]
    value = f"{REFRESH_ANNOTATION}={','.join(pool.name for pool in refreshes)}@{token}"
    namespace = ["-n", shoot.namespace] if shoot.namespace else []
    return shlex.join(["kubectl", *namespace, "annotate", "--overwrite", f"shoot/{shoot.metadata.name}", value])
