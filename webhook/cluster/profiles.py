"""The profile cache."""

import asyncio
import time

import msgspec
import structlog

from webhook.cluster.api import Api, ApiError
from webhook.cluster.resources import PROFILE_KINDS, fetch_profile
from webhook.cluster.watch import Watch
from webhook.model.errors import InputError
from webhook.model.profile import Profile, parse_profile
from webhook.model.profile_set import ProfileSet
from webhook.model.shoot import NAMESPACED_CLOUD_PROFILE, ProfileRef

REREADS_PER_SECOND, REREAD_BURST = 5, 20
REREAD_TIMEOUT_SECONDS = 2

log = structlog.get_logger()


class WatchedProfiles:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._watches = [
            Watch(api, kind, self._put, self._remove, optional=kind == NAMESPACED_CLOUD_PROFILE)
            for kind in PROFILE_KINDS
        ]
        self._allowance, self._allowance_at = float(REREAD_BURST), time.monotonic()
        self.profiles = ProfileSet()
        self.unreadable: set[ProfileRef] = set()

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            for watch in self._watches:
                tasks.create_task(watch.run())

    async def synced(self) -> None:
        for watch in self._watches:
            await watch.synced.wait()

    def age(self) -> float:
        return time.monotonic() - min(watch.confirmed_at for watch in self._watches)

    async def reread(self, ref: ProfileRef) -> Profile | None:
        """Ask the API server, since the cache may be a moment behind. If that is not possible, the cache decides.

        The answer is not stored: the watch alone writes the cache, so it cannot go back in time.
        """
        if self._may_reread():
            try:
                async with asyncio.timeout(REREAD_TIMEOUT_SECONDS):
                    return await self._fetch_with_parent(ref)
            except (ApiError, InputError, msgspec.DecodeError, TimeoutError) as error:
                log.warning("profile not read again", profile=ref.name, error=str(error) or "timed out")
        return self.profiles.get(ref)

    async def _fetch_with_parent(self, ref: ProfileRef) -> Profile | None:
        profile = await fetch_profile(self._api, ref, self.profiles.as_stored(ref))
        if profile is None or profile.parent is None:
            return profile
        return profile.under(self.profiles.get(profile.parent) or await fetch_profile(self._api, profile.parent))

    def _may_reread(self) -> bool:
        now = time.monotonic()
        allowance = min(self._allowance + (now - self._allowance_at) * REREADS_PER_SECOND, REREAD_BURST)
        self._allowance, self._allowance_at = allowance - (allowance >= 1), now
        return allowance >= 1

    def _put(self, ref: ProfileRef, version: str, raw: msgspec.Raw) -> None:
        cached = self.profiles.as_stored(ref)
        if cached and cached.resource_version == version:
            return
        try:
            profile = parse_profile(ref.kind, raw)
        except (InputError, RecursionError) as error:
            self.unreadable.add(ref)
            log.error("profile unreadable", profile=ref.name, namespace=ref.namespace, error=str(error))
            return  # Its last readable version, if any, stays.
        self.unreadable.discard(ref)
        self.profiles.put(profile)
        log.info("profile loaded", profile=ref.name, namespace=ref.namespace, resourceVersion=version)
        for problem in profile.overrides.problems:
            log.warning("override skipped", profile=ref.name, namespace=ref.namespace, error=problem.message)

    def _remove(self, ref: ProfileRef) -> None:
        self.unreadable.discard(ref)
        self.profiles.remove(ref)
