"""U10, U13: the annotations `shoot-admission/refresh` and `shoot-admission/rollout`. Each value acts once."""

from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from webhook.model.record import REFRESH_ANNOTATION, ROLLOUT_ANNOTATION, Record
from webhook.model.shoot import Shoot
from webhook.model.text import shorten

ALL = "all"
REFRESH, WITHDRAW, UNDO = VERBS = "refresh", "withdraw", "undo"
REMEMBERED = 16
MAX_LENGTH = 16 * 1024
"""Enough to name 1,000 pools. A longer value is ignored, since the record would have to repeat it."""


class Memory(NamedTuple):
    """The values that an annotation has had: the last in full, and those before it as digests."""

    last: str = ""
    earlier: tuple[str, ...] = ()

    def has(self, value: str) -> bool:
        return value == self.last or _digest(value) in self.earlier

    def seeing(self, value: str) -> "Memory":
        if not value or value == self.last:
            return self
        earlier = (_digest(self.last), *self.earlier) if self.last else self.earlier
        own = _digest(value)
        return Memory(value, tuple(each for each in earlier if each != own)[: REMEMBERED - 1])


class Pools(frozenset[str]):
    """The names in a request such as `batch,gpu@2027-03`."""

    @classmethod
    def parse(cls, request: str) -> "Pools":
        return cls(name.strip() for name in request.partition("@")[0].split(",")) if request else cls()

    def covers(self, pool: str) -> bool:
        return pool in self or ALL in self or spelt(pool) in self


def spelt(pool: str) -> str:
    """In a request. A pool may be named `all`."""
    return f"pool/{pool}" if pool == ALL else pool


def new_refresh(pools: Iterable[str], shoot: Shoot) -> str:
    """To advise. Each value acts once, so a later one needs a token."""
    last = shoot.metadata.annotations.get(REFRESH_ANNOTATION) or shoot.record().refresh
    return ",".join(shorten(spelt(each)) for each in pools) + (f"@{_digest(last)[:6]}" if last else "")


_NO_POOLS = Pools()


class Requests(NamedTuple):
    refresh: Pools = _NO_POOLS
    """The owner's own."""
    verb: str = ""
    pools: Pools = _NO_POOLS
    """A rollout's."""
    refreshes: Memory = Memory()
    rollouts: Memory = Memory()
    unreadable: str = ""
    """A new value of the rollout annotation that lacks its verb or its pools."""

    def rolled_out(self, verb: str) -> Pools:
        return self.pools if verb == self.verb else _NO_POOLS


def read_requests(shoot: Shoot, old: Shoot | None, record: Record) -> Requests:
    refresh, refreshes = _new_value(REFRESH_ANNOTATION, shoot, old, Memory(record.refresh, record.refreshes))
    started = Memory(record.rollout, record.rollouts)
    rollout, rollouts = _new_value(ROLLOUT_ANNOTATION, shoot, old, started)
    if started.has(rollouts.last):
        rollouts = started  # `rollout` reads from the last one what is under way, and an old export must not hide that.
    verb, _, pools = rollout.partition("=")
    if verb not in VERBS or not pools:
        return Requests(Pools.parse(refresh), refreshes=refreshes, rollouts=rollouts, unreadable=rollout)
    return Requests(Pools.parse(refresh), verb, Pools.parse(pools), refreshes, rollouts)


def _new_value(annotation: str, shoot: Shoot, old: Shoot | None, memory: Memory) -> tuple[str, Memory]:
    value, stored = _value(shoot, annotation), _value(old, annotation) if old else ""
    if stored and not memory.has(stored):  # It arrived while the gate was off, or the record has lost it.
        memory = memory.seeing(stored)
    return value if value and not memory.has(value) else "", memory.seeing(value)


def _value(shoot: Shoot, annotation: str) -> str:
    value = shoot.metadata.annotations.get(annotation, "")
    return value if len(value) <= MAX_LENGTH else ""


def _digest(value: str) -> str:
    return sha256(value.encode()).hexdigest()[:12]
