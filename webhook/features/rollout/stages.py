"""Which Shoots must be done before others start: with `--soak` those of each earlier purpose, and all before Seeds."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cache

from webhook.features.rollout.assess import SEEDS, STAGES, Assessment
from webhook.features.rollout.causes import Cause, Wait
from webhook.features.rollout.ledger import Phase


class Stages:
    def __init__(
        self, shoots: Sequence[Assessment], soak: timedelta, now: datetime, could_start: Callable[[Assessment], bool]
    ) -> None:
        """`could_start` says whether a Shoot only waits for its turn. It is dear, and so asked last."""
        self._shoots, self._soak, self._now, self._could_start = shoots, soak, now, could_start
        self._unfinished = cache(lambda stage: next(self._why_unfinished(stage), None))
        self._gone_past: set[str] = set()

    def wait_for(self, stage: str) -> Wait | None:
        if not (self._soak or stage == SEEDS):
            return None
        earlier = STAGES[: STAGES.index(stage)]
        if text := next(filter(None, map(self._unfinished, earlier)), None):
            return Wait(Cause.STAGE, text)
        self._gone_past.update(earlier)
        return None

    def not_waited_for(self) -> list[str]:
        """Those that are held or cannot start, in the stages that count as done."""
        is_left = (each for each in self._shoots if each.tasks or each.left or each.has_failed)
        return [each.title for each in is_left if each.stage in self._gone_past]

    def _why_unfinished(self, stage: str) -> Iterator[str]:
        for shoot in self._shoots:
            if shoot.flight and shoot.flight.stage == stage and (why := self._why_watched(shoot)):
                yield f"{shoot.title} ({stage}) comes first, and {why}"
        for shoot in self._shoots:
            if shoot.stage == stage and shoot.tasks and not shoot.has_failed and self._could_start(shoot):
                yield f"{shoot.title} ({stage}) comes first, and is not done"

    def _why_watched(self, shoot: Assessment) -> str | None:
        """The first match wins."""
        flight = shoot.flight
        if shoot.slot:
            return "is not done"
        if flight is None or flight.phase is not Phase.DONE or not (self._soak and flight.takes_a_slot):
            return None
        if flight.healthy_since is None:
            return None if shoot.is_excused else "is not healthy"
        until = flight.healthy_since + self._soak
        return f"soaks until {until:%Y-%m-%d %H:%M:%S} UTC" if self._now < until else None
