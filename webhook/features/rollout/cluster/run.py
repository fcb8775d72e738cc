"""What the passes of one command share."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from hashlib import sha256

import msgspec

from webhook import __version__
from webhook.cli.interruption import Interruption
from webhook.cluster.api import ApiError
from webhook.cluster.lease import Lease
from webhook.cluster.resources import seed_path
from webhook.features.rollout.assess import StoredShoot, Surroundings
from webhook.features.rollout.causes import Cause, Wait
from webhook.features.rollout.goal import Goal
from webhook.features.rollout.ledger import Ledger, Round
from webhook.fleet.choice import Choice
from webhook.gardener.operations import EMERGENCY_STOP
from webhook.inputs.garden import RequestError
from webhook.inputs.sources import Sources
from webhook.model.config import Config
from webhook.model.errors import ForbiddenProfileError, UnreadableProfileError
from webhook.model.kinds import CLOUD_PROFILE, ProfileRef
from webhook.model.profile import Profile
from webhook.model.settings import dig
from webhook.model.shoot import Shoot
from webhook.model.text import quote


@dataclass
class Run:
    sources: Sources
    config: Config
    goal: Goal
    choice: Choice
    applies: bool
    lease: Lease | None
    """A preview only reads it, and does without if it may not."""
    interruption: Interruption
    _seeds: dict[str, Wait | None] = field(default_factory=dict)
    _profile_errors: dict[ProfileRef, Wait] = field(default_factory=dict)
    _ledger: Ledger = field(default_factory=Ledger)

    @cached_property
    def _asked_for(self) -> str:
        """All of the operator's that makes work, but the profiles."""
        flags = __version__, self.goal.verb, self.goal.min_change, sorted(self.goal.accepted_risks), self.choice
        return _digest(self.config.model_dump_json() + msgspec.json.encode(flags).decode())

    def go_on(self) -> None:
        """Raises if the run has been interrupted, or has lost its Lease."""
        self.interruption.check()
        if self.applies and self.lease and self.lease.is_due:
            self.sources.garden.wait(self.lease.renew())

    def begin_a_pass(self, ledger: Ledger) -> None:
        self._ledger = ledger
        ledger.begin_a_pass(datetime.now(UTC))
        self.sources.forget_profiles()
        self._seeds, self._profile_errors = {}, {}

    def stored(self, shoot: Shoot) -> StoredShoot:
        """A project's profile that cannot be read costs only its own Shoots."""
        ref, profile, now = shoot.profile_ref, None, datetime.now(UTC)
        try:
            profile = self.sources.profile(ref)
        except ForbiddenProfileError as error:
            self._profile_errors[ref] = Wait(Cause.RIGHTS, str(error))
        except UnreadableProfileError as error:
            self._profile_errors[ref] = Wait(Cause.PROFILE, str(error))
        of_seed = self._of_seed(shoot.spec.seed_name)
        around = Surroundings(profile, self._profile_errors.get(ref), of_seed, self._round_of(profile, now))
        return StoredShoot(shoot, around, self.config, self.goal, now)

    def read_again(self, namespace: str, name: str) -> StoredShoot | None:
        """With its Seed. The list may be minutes old."""
        if (shoot := self.sources.garden.shoot(namespace, name)) is None:
            return None
        self._seeds.pop(shoot.spec.seed_name, None)
        return self.stored(shoot)

    def _round_of(self, profile: Profile | None, now: datetime) -> Round:
        """No edit of a project's own profile begins one."""
        operators = profile and (profile.parent_profile or profile)
        if operators is None or operators.ref.kind != CLOUD_PROFILE:
            return Round(self._asked_for, now)
        return self._ledger.round_of(operators.ref.name, _digest(self._asked_for + operators.resource_version), now)

    def _of_seed(self, name: str) -> Wait | None:
        if name not in self._seeds:
            self._seeds[name] = self._read_seed(name)
        return self._seeds[name]

    def _read_seed(self, name: str) -> Wait | None:
        garden, path = self.sources.garden, seed_path(name)
        found = garden.attempt(garden.api.find(path)) if path else None
        if isinstance(found, ApiError):
            if found.status != 403:
                raise RequestError(found)
            cause = Cause.RIGHTS if self.applies else Cause.STOPPED
            return Wait(cause, f"its Seed {quote(name)} may be stopped, and you may not read Seeds")
        is_stopped = found and dig(msgspec.json.decode(found), "metadata", "annotations", EMERGENCY_STOP) == "true"
        return Wait(Cause.STOPPED, f"its Seed {quote(name)} has {EMERGENCY_STOP}") if is_stopped else None


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:8]
