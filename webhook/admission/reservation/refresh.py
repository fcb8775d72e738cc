"""The `shoot-admission/refresh` annotation, which acts once for each value."""

from typing import NamedTuple

from webhook.model.record import REFRESH_ANNOTATION
from webhook.model.shoot import Shoot

ALL = "all"


class Refresh(NamedTuple):
    pools: frozenset[str]
    last: str
    """What the record must remember so that this value does not act again."""

    def covers(self, pool: str) -> bool:
        return pool in self.pools or ALL in self.pools


def requested(shoot: Shoot, old: Shoot | None, last: str) -> Refresh:
    value = shoot.metadata.annotations.get(REFRESH_ANNOTATION, "")
    # A value can be stored without being recorded: it arrived while the gate was off.
    stored = old.metadata.annotations.get(REFRESH_ANNOTATION, "") if old else ""
    if not value:
        return Refresh(frozenset(), last or stored)
    if value in (last, stored):
        return Refresh(frozenset(), last)
    names = value.partition("@")[0].split(",")
    return Refresh(frozenset(name.strip() for name in names), value)
