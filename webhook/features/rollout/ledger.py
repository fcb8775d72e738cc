"""The Shoots that the rollout has started. They are kept on its Lease, where no project member can write."""

from datetime import datetime, timedelta
from enum import StrEnum, auto
from typing import Literal

import msgspec

from webhook.fleet.lifecycle import PURPOSES
from webhook.model.errors import InputError

LEDGER_ANNOTATION = "shoot-admission/ledger"
UNDONE_PREFIX = "undone.shoot-admission/"
"""Before a UID, with the start of its flight. `--undo` leaves this on the Lease for whichever run holds it."""
SEEDS, AGAIN = "seeds", "again"
STAGES = (*PURPOSES, SEEDS, AGAIN)
"""In their order. The last is for work that a member makes, who could otherwise keep all later stages waiting."""
MAX_POOLS = 100
"""Of one Shoot at a time."""
_KIB = 1024
_ROOM, _ROOM_WITHOUT_A_SLOT, _ROOM_WHEN_DONE = 240 * _KIB, 160 * _KIB, 64 * _KIB
"""An object's annotations may have 256 KiB. What no budget limits must not crowd out the rest."""
_EVERYWHERE = "*"
_BETWEEN_PASSES = timedelta(hours=1)
"""A longer pause may have missed a maintenance window."""


class Phase(StrEnum):
    INTENDED = auto()
    """The write may or may not have reached the Shoot."""
    ROLLING = auto()
    IGNORED = auto()
    """Gardener has not begun, and its owner has told it not to. It holds up no other Shoot meanwhile."""
    TROUBLED = auto()
    """Still rolling, and it has had errors."""
    FAILED = auto()
    DONE = auto()
    """It is kept for `--soak`."""


class Flight(msgspec.Struct, frozen=True, rename="camel", omit_defaults=True):
    """As things were at the start, so that no later edit of the Shoot changes what it counts for."""

    namespace: str
    name: str
    verb: str
    pools: dict[str, int]
    """With the nodes that each takes of the budget."""
    stage: str
    started: datetime
    generation: int
    """Before the write."""
    phase: Phase
    takes_a_slot: bool = True
    basis: str = ""
    """Stands for the operator's configuration, CloudProfile and flags."""
    rest: int = 0
    """How many of its other pools were still outstanding."""
    resource_version: str = ""
    values: str = ""
    """While it is intended: the only version that the write can apply to, and a digest of what that would change."""
    mark: str = ""
    """Of its last operation before the write, where its generation may not show that Gardener has acted."""
    overdue_since: datetime | None = None
    healthy_since: datetime | None = None
    soaked: int = 0
    """For how many seconds it is known to have stayed healthy."""

    @property
    def title(self) -> str:
        return f"{self.namespace}/{self.name}"

    def is_unproven(self, soak: timedelta) -> bool:
        """Nodes were replaced, and the Shoot has not been seen to stay healthy after that."""
        return self.takes_a_slot and (self.phase is not Phase.DONE or self.soaked < soak.total_seconds())


class Round(msgspec.Struct, frozen=True):
    """What the operator asks for the Shoots of one CloudProfile, and since when."""

    basis: str
    began: datetime


class Ledger(msgspec.Struct, rename="camel"):
    version: Literal[1] = msgspec.field(default=1, name="v")
    taken_over: list[str] = []
    """The namespaces that a pass has been over. Only in others do the Shoots' annotations still count."""
    flights: dict[str, Flight] = {}
    """By UID."""
    rounds: dict[str, Round] = {}
    """By CloudProfile."""
    idle_since: dict[str, datetime] = {}
    """By stage: since when its Shoots have had each chance to start, and none has."""
    last_pass: datetime | None = None

    @staticmethod
    def parse(text: str | None) -> "Ledger":
        try:
            return Ledger() if text is None else msgspec.json.decode(text, type=Ledger)
        except msgspec.DecodeError as error:
            advice = "run the release that wrote it, or delete the Lease when nothing is in flight"
            raise InputError(f"the Lease's {LEDGER_ANNOTATION} cannot be read: {error}; {advice}") from None

    def encode(self) -> str:
        return msgspec.json.encode(self).decode()

    def has_taken_over(self, namespace: str) -> bool:
        return _EVERYWHERE in self.taken_over or namespace in self.taken_over

    def take_over(self, namespace: str) -> None:
        """Empty for all."""
        if not self.has_taken_over(namespace):
            self.taken_over = [*self.taken_over, namespace] if namespace else [_EVERYWHERE]

    def round_of(self, cloud_profile: str, basis: str, now: datetime) -> Round:
        """Another basis begins a new one, in which each stage is waited for anew."""
        if cloud_profile not in self.rounds or self.rounds[cloud_profile].basis != basis:
            self.rounds[cloud_profile], self.idle_since = Round(basis, now), {}
        return self.rounds[cloud_profile]

    def begin_a_pass(self, now: datetime) -> None:
        if self.last_pass is None or now - self.last_pass > _BETWEEN_PASSES:
            self.idle_since = {}

    def end_a_pass(self, now: datetime, idle_since: dict[str, datetime]) -> None:
        """With nothing left to watch or to wait for, whatever comes next is a new round."""
        self.idle_since, self.last_pass = idle_since, now
        if not idle_since and all(each.stage == AGAIN for each in self.flights.values()):
            self.rounds = {}

    def has_room_for(self, flight: Flight) -> bool:
        return _size(self) + _size(flight) < (_ROOM if flight.takes_a_slot else _ROOM_WITHOUT_A_SLOT)

    def trim(self) -> None:
        """Of those that are done, the unhealthy and then the latest stay. Only a takeover has too many others."""

        def urgency(uid: str) -> tuple[bool, bool, bool, datetime]:
            flight = self.flights[uid]
            return flight.phase is not Phase.DONE, flight.takes_a_slot, not flight.healthy_since, flight.started

        kept, total, of_done = set(), 0, 0
        for uid in sorted(self.flights, key=urgency, reverse=True):
            size, is_done = _size({uid: self.flights[uid]}), self.flights[uid].phase is Phase.DONE
            total, of_done = total + size, of_done + size * is_done
            if total <= _ROOM + 4 * _KIB and of_done <= _ROOM_WHEN_DONE:
                kept.add(uid)
        self.flights = {uid: flight for uid, flight in self.flights.items() if uid in kept}


def _size(value: object) -> int:
    return len(msgspec.json.encode(value))
