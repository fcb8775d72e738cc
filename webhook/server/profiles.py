"""Where the server gets its profiles."""

from collections.abc import Sized
from typing import Protocol

import structlog

from webhook.model.profile import Profile
from webhook.model.profile_set import ProfileSet
from webhook.model.shoot import ProfileRef

log = structlog.get_logger()


class ProfileSource(Protocol):
    @property
    def profiles(self) -> ProfileSet: ...

    @property
    def unreadable(self) -> Sized: ...

    @property
    def uncached(self) -> Sized: ...

    async def synced(self) -> None: ...

    async def reread(self, ref: ProfileRef) -> Profile | None: ...

    def age(self) -> float:
        """Seconds since the profiles were last known to be current."""


class FixedProfiles:
    """Profiles from files, which are never behind."""

    unreadable = uncached = ()

    def __init__(self, profiles: ProfileSet) -> None:
        self.profiles = profiles

    async def synced(self) -> None:
        for profile in self.profiles:
            for problem in profile.problems:
                log.warning("override skipped", profile=profile.ref.name, error=problem.message)

    async def reread(self, ref: ProfileRef) -> Profile | None:
        return self.profiles.get(ref)

    def age(self) -> float:
        return 0
