"""Which Shoots must be done before others start: with `--soak` those of each earlier purpose, and all before Seeds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache

from webhook.features.rollout.assess import Assessment
from webhook.features.rollout.causes import Cause, Wait
from webhook.features.rollout.ledger import SEEDS, STAGES, Flight, Phase

_PATIENCE = timedelta(days=2)
"""Each window comes daily. A Shoot that stays behind while its stage is idle for this long cannot start."""


class Stages:
    def __init__(
        self,
        shoots: Sequence[Assessment],
        idle_since: Mapping[str, datetime],
        soak: timedelta,
        now: datetime,
        could_start: Callable[[Assessment, bool], bool],
    ) -> None:
        """`could_start` says whether a Shoot could, at once or with patience. It is dear, and so asked last."""
        self._shoots, self._soak, self._now, self._could_start = shoots, soak, now, could_start
        self._idle_since, self._still_idle = idle_since, dict[str, datetime]()
        self._unfinished = cache(lambda stage: next(self._why_unfinished(stage), None))
        self._gone_past: set[str] = set()

    def wait_for(self, stage: str) -> Wait | None:
        if not (self._soak or stage == SEEDS):
            return None
        earlier = STAGES[: STAGES.index(stage)]
        if text := self._first_unfinished(earlier):
            return Wait(Cause.STAGE, text)
        self._gone_past.update(earlier)
        return None

    def still_idle(self) -> dict[str, datetime]:
        """The stages that have their turn and nothing to watch, but a Shoot that stays behind."""
        self._first_unfinished(STAGES[: max(map(STAGES.index, self._idle_since), default=-1) + 1])
        return self._still_idle

    def not_waited_for(self) -> list[str]:
        """Those that are held, cannot start or have not finished, in the stages that count as done."""

        def is_left(shoot: Assessment) -> bool:
            is_unfinished = shoot.flight is not None and shoot.flight.takes_a_slot and not shoot.flight.healthy_since
            return bool(shoot.tasks or shoot.left) or is_unfinished

        return [each.title for each in self._shoots if each.stage in self._gone_past and is_left(each)]

    def _first_unfinished(self, stages: Sequence[str]) -> str | None:
        return next(filter(None, map(self._unfinished, stages)), None)

    def _why_unfinished(self, stage: str) -> Iterator[str]:
        for shoot in self._shoots:
            if shoot.flight and shoot.flight.stage == stage and (why := self._why_watched(shoot, shoot.flight)):
                yield f"{shoot.title} ({stage}) comes first, and {why}"
        since = self._idle_since.get(stage, self._now)
        is_patient = self._now - since < _PATIENCE
        for shoot in (each for each in self._shoots if each.stage == stage and self._is_in_line(each)):
            # One that `--purpose` leaves out has had no chance.
            is_awaited = self._could_start(shoot, is_patient or not shoot.is_chosen)
            if shoot.is_chosen and (is_awaited or not is_patient):
                self._still_idle[stage] = since
            if is_awaited:
                yield f"{shoot.title} ({stage}) comes first, and is not done"

    def _is_in_line(self, shoot: Assessment) -> bool:
        """One with a roll that its stage watches counts by that roll."""
        flight = shoot.flight
        is_watched = flight is not None and flight.stage == shoot.stage and flight.is_unproven(self._soak)
        return bool(shoot.tasks) and not (shoot.has_failed or is_watched)

    def _why_watched(self, shoot: Assessment, flight: Flight) -> str | None:
        """The first match wins."""
        if not flight.takes_a_slot or shoot.is_ignored or (shoot.is_excused and not flight.healthy_since):
            return None
        if shoot.slot or shoot.has_failed:
            return "is not done"
        if flight.phase is not Phase.DONE:
            return "fell asleep before its roll was seen to end" if self._now < flight.started + self._soak else None
        if flight.soaked >= self._soak.total_seconds():
            return None
        if flight.healthy_since is None:
            return "is not healthy"
        return f"soaks until {flight.healthy_since + self._soak:%Y-%m-%d %H:%M:%S} UTC"
