"""What the passes of one command share."""

from dataclasses import dataclass, field
from datetime import UTC, datetime

import msgspec

from webhook.cli.interruption import Interruption
from webhook.cluster.api import ApiError
from webhook.cluster.lease import Lease
from webhook.cluster.resources import seed_path
from webhook.features.rollout.assess import StoredShoot, Surroundings
from webhook.features.rollout.causes import Cause, Wait
from webhook.features.rollout.goal import Goal
from webhook.fleet.choice import Choice
from webhook.gardener.operations import EMERGENCY_STOP
from webhook.inputs.garden import RequestError
from webhook.inputs.sources import Sources
from webhook.model.config import Config
from webhook.model.errors import InputError
from webhook.model.kinds import ProfileRef
from webhook.model.settings import dig
from webhook.model.shoot import Shoot
from webhook.model.text import quote


@dataclass(slots=True)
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
    _profile_errors: dict[ProfileRef, str] = field(default_factory=dict)

    def go_on(self) -> None:
        """Raises if the run has been interrupted, or has lost its Lease."""
        self.interruption.check()
        if self.applies and self.lease and self.lease.is_due:
            self.sources.garden.wait(self.lease.renew())

    def forget(self) -> None:
        """Before each pass."""
        self.sources.forget_profiles()
        self._seeds, self._profile_errors = {}, {}

    def stored(self, shoot: Shoot) -> StoredShoot:
        """A project's profile that cannot be read costs only its own Shoots."""
        ref, profile = shoot.profile_ref, None
        try:
            profile = self.sources.profile(ref)
        except InputError as error:
            self._profile_errors[ref] = str(error)
        around = Surroundings(profile, self._profile_errors.get(ref, ""), self._of_seed(shoot.spec.seed_name))
        return StoredShoot(shoot, around, self.config, self.goal, datetime.now(UTC))

    def read_again(self, namespace: str, name: str) -> StoredShoot | None:
        """With its Seed. The list may be minutes old."""
        if (shoot := self.sources.garden.shoot(namespace, name)) is None:
            return None
        self._seeds.pop(shoot.spec.seed_name, None)
        return self.stored(shoot)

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
