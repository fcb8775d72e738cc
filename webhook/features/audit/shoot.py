"""A stored Shoot, judged without the ratchet and compared with what a refresh would make of it."""

import shlex
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from hashlib import sha256
from typing import NamedTuple

from webhook.admission.ownership.holds import Hold
from webhook.admission.ownership.requests import spelt
from webhook.admission.ownership.update import computable_keys, gated_keys
from webhook.admission.submission import Submission
from webhook.admission.validation import Ruling, Validator
from webhook.fleet.adoption import (
    Adoption,
    Change,
    PoolStanding,
    depends_on_webhook,
    due_changes,
    hides_its_writers,
    missing_memory,
    needs_replace_gardener_default,
    skipped_overrides,
    standings,
)
from webhook.fleet.capacity import Span, weighted_nodes
from webhook.fleet.impact.loss import Forecast, Impact
from webhook.fleet.impact.refresh import impact_of, roll_of
from webhook.fleet.impact.subpools import Roll
from webhook.fleet.lifecycle import Lifecycle
from webhook.fleet.prices import PriceList
from webhook.fleet.rolls import adopted_and_rolled
from webhook.gardener.effects import Effect
from webhook.model.config import Config, Migration
from webhook.model.profile import Profile
from webhook.model.record import RECORD_ANNOTATION, REFRESH_ANNOTATION
from webhook.model.scopes import for_shoot
from webhook.model.shoot import Shoot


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
    purpose: str
    hibernated: bool
    dependent: bool
    needs_option: bool
    """`replaceGardenerDefault`."""
    is_left_out: bool
    """By the gate or the selector."""
    hides_writers: bool
    skipped_overrides: Sequence[str]
    rulings: Sequence[Ruling]
    pools: Sequence[PoolStanding]
    impacts: Mapping[str, Impact]
    """On each pool that would change, held or not."""
    rolled: Collection[str]
    """The adopted pools whose nodes are known to run their values."""
    notes: Sequence[str]
    """What could not be known of its pods."""
    refreshes: Sequence[PoolRefresh]
    """Without the held pools: the command would pass for their owner's wish."""
    command: str | None
    """None if there is nothing to refresh, or if the configuration would ignore the request."""
    weighted_nodes: Span
    migration: Migration

    @property
    def title(self) -> str:
        return f"{self.namespace}/{self.name}".removeprefix("/")

    @property
    def static_pools(self) -> list[str]:
        return [pool.name for pool in self.pools if pool.on_static_default]

    @property
    def holds(self) -> dict[str, Hold]:
        return {pool.name: pool.hold for pool in self.pools if pool.hold}

    @property
    def nodes_replaced(self) -> Span:
        return Span.total([pool.nodes_replaced for pool in self.refreshes])

    @property
    def memory_reserved(self) -> Span:
        return Span.total([pool.memory_reserved for pool in self.refreshes])

    @property
    def missing_memory(self) -> int:
        return 0 if self.hibernated else missing_memory(self.pools)


class Stored(NamedTuple):
    shoot: Shoot
    profile: Profile | None
    lifecycle: Lifecycle
    config: Config
    """With its scopes applied."""
    pools: Sequence[PoolStanding]

    @property
    def due(self) -> list[Change]:
        return [each.change for each in self.pools if each.change]

    def roll(self) -> Roll:
        return roll_of(self.due, self.shoot, self.profile)


class Auditor:
    """In two steps, between which the Shoot's pods can be looked at."""

    def __init__(self, config: Config, prices: PriceList, today: date) -> None:
        self._config, self._prices, self._today = config, prices, today

    def examine(self, shoot: Shoot, profile: Profile | None, lifecycle: Lifecycle) -> Stored:
        config = for_shoot(self._config, shoot, profile)
        pools = standings(shoot, profile, config, due_changes(shoot, profile, config, self._today), self._today)
        return Stored(shoot, profile, lifecycle, config, pools)

    def audit(self, stored: Stored, forecast: Forecast) -> ShootAudit:
        shoot, profile, lifecycle, config, pools = stored
        awake, unheld = (
            not lifecycle.hibernated,
            [(each, each.change) for each in pools if each.change and not each.hold],
        )
        impacts = {
            each.name: impact
            for each in pools
            if (
                impact := impact_of(
                    each.change, each.machine, self._prices.hourly(shoot.spec.region, each.machine_type), forecast
                )
            )
        }
        return ShootAudit(
            shoot.namespace,
            shoot.metadata.name,
            lifecycle.spec.purpose,
            lifecycle.hibernated,
            depends_on_webhook(shoot),
            needs_replace_gardener_default(shoot, config),
            not (gated_keys(config, shoot) or shoot.metadata.deletion_timestamp),
            hides_its_writers(shoot),
            skipped_overrides(profile, pools),
            Validator(self._config).judge_shoot(Submission(shoot, profile), self._today),
            pools,
            impacts,
            adopted_and_rolled(pools, shoot, lifecycle),
            forecast.notes,
            [_refresh(pool, change, awake) for pool, change in unheld],
            _command(shoot, [change for _, change in unheld]) if unheld and computable_keys(config, shoot) else None,
            Span.total([weighted_nodes(worker, config.metering) for worker in shoot.workers if awake]),
            config.migration,
        )


def _refresh(pool: PoolStanding, change: Change, awake: bool) -> PoolRefresh:
    nodes = Span.of(change.worker, int(awake and change.effect is Effect.REPLACED))
    memory = Span.of(change.worker, change.memory * awake)
    return PoolRefresh(pool.name, pool.adoption is Adoption.STALE, str(change), nodes, memory)


def _command(shoot: Shoot, changes: Sequence[Change]) -> str:
    """The token differs from the last one, and stays the same until the Shoot or the outcome changes."""
    state = [shoot.metadata.annotations.get(key, "") for key in (RECORD_ANNOTATION, REFRESH_ANNOTATION)]
    token = sha256(repr((state, [each.after.values for each in changes])).encode()).hexdigest()[:8]
    value = f"{REFRESH_ANNOTATION}={','.join(spelt(each.worker.name) for each in changes)}@{token}"
    namespace = ["-n", shoot.namespace] if shoot.namespace else []
    return shlex.join(["kubectl", *namespace, "annotate", "--overwrite", f"shoot/{shoot.metadata.name}", value])
