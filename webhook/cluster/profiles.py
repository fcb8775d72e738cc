"""The profile cache."""

import asyncio
import time
from collections import Counter

import msgspec
import structlog

from webhook.cluster.api import Api, ApiError
from webhook.cluster.resources import PROFILE_KINDS, fetch_profile
from webhook.cluster.watch import Watch
from webhook.model.errors import InputError
from webhook.model.overrides import Overrides
from webhook.model.profile import Profile
from webhook.model.profile_reader import parse_profile
from webhook.model.profile_set import ProfileSet
from webhook.model.shoot import NAMESPACED_CLOUD_PROFILE, ProfileRef

REREADS_PER_SECOND, REREAD_BURST = 5, 20
REREAD_TIMEOUT_SECONDS = 2
CACHE_BYTES, PROJECT_BYTES = 48 * 2**20, 12 * 2**20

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
        self.uncached: dict[ProfileRef, ProfileRef | None] = {}
        """With the parent of each."""
        self._versions: dict[ProfileRef, str] = {}
        self._room = _Room()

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
            except (ApiError, InputError, msgspec.DecodeError, RecursionError, TimeoutError) as error:
                log.warning("profile not read again", profile=ref.name, error=str(error) or "timed out")
        return self.profiles.get(ref) or self._stand_in(ref)

    def _stand_in(self, ref: ProfileRef) -> Profile | None:
        """Its parent under its name. With no profile at all, a stored Shoot's changes could not be checked."""
        parent = self.profiles.get(parent_ref) if (parent_ref := self.uncached.get(ref)) else None
        return parent and Profile(ref, "", parent.own, parent.own, Overrides(), parent=parent.ref).under(parent)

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
        if self._versions.get(ref) == version:
            return
        self._versions[ref], where = version, {"profile": ref.name, "namespace": ref.namespace}
        try:
            profile = parse_profile(ref.kind, raw)
        except (InputError, RecursionError) as error:
            self.unreadable.add(ref)
            log.error("profile unreadable", **where, error=str(error))
            return  # Its last readable version, if any, stays.
        self._forget(ref)
        if not self._room.admit(profile):
            self.uncached[ref] = profile.parent
            log.warning("profile too large for the cache, and read for each request", **where)
            return
        self.profiles.put(profile)
        log.info("profile loaded", **where, resourceVersion=version)
        for problem in profile.problems:
            log.warning("override skipped", **where, error=problem.message)

    def _remove(self, ref: ProfileRef) -> None:
        self._versions.pop(ref, None)
        self._forget(ref)

    def _forget(self, ref: ProfileRef) -> None:
        self.unreadable.discard(ref)
        self.uncached.pop(ref, None)
        self._room.release(ref)
        self.profiles.remove(ref)


class _Room:
    """A budget for what tenants' own entries take in the cache, with a share for each project."""

    def __init__(self) -> None:
        self._taken: dict[ProfileRef, int] = {}
        self._by_namespace: Counter[str] = Counter()
        self._total = 0

    def admit(self, profile: Profile) -> bool:
        ref, size = profile.ref, _estimated_bytes(profile) if profile.ref.namespace else 0
        if self._total + size > CACHE_BYTES or self._by_namespace[ref.namespace] + size > PROJECT_BYTES:
            return False
        self._taken[ref] = size
        self._by_namespace[ref.namespace] += size
        self._total += size
        return True

    def release(self, ref: ProfileRef) -> None:
        size = self._taken.pop(ref, 0)
        self._by_namespace[ref.namespace] -= size
        self._total -= size


def _estimated_bytes(profile: Profile) -> int:
    own, overrides = profile.own, profile.overrides
    zones = [zone for region in own.regions.values() for zone in region.values()]
    entries = 2 * len(own.machine_types) + len(own.regions) + len(zones) + len(overrides.problems)
    entries += sum(1 + len(override.values) for override in overrides)
    return 400 * entries + 2 * profile.own_bytes
