"""What both webhooks decide on."""

from collections.abc import Iterator
from dataclasses import dataclass

from webhook.admission.limits import exceeded_limit
from webhook.model.config import Mode
from webhook.model.errors import Problem
from webhook.model.profile import Catalog, Profile
from webhook.model.shoot import Shoot


@dataclass
class Submission:
    """A Shoot as it is sent, as it is stored (None on CREATE), and the profile that each refers to."""

    shoot: Shoot
    profile: Profile | None
    old: Shoot | None = None
    old_profile: Profile | None = None
    by_operator: bool = False

    @property
    def catalog(self) -> Catalog | None:
        return self.profile.catalog if self.profile else None

    @property
    def limit(self) -> Problem | None:
        """The one that this request grows beyond."""
        return exceeded_limit(self.shoot, self.old)

    def may_go_below_floor(self, mode: Mode) -> bool:
        """Whether a withdrawal or an undo counts although a floor denies. Both webhooks must agree on that."""
        return self.by_operator or mode is Mode.WITHDRAW

    def new_problems(self) -> list[Problem]:
        """The unreadable fields that the stored Shoot does not have too."""
        if not self.shoot.problems or self.old is None:
            return self.shoot.problems
        stored = set(_by_pool(self.old))
        pairs = zip(self.shoot.problems, _by_pool(self.shoot), strict=True)
        return [problem for problem, identity in pairs if identity not in stored]

    def outruns_profile(self) -> bool:
        """Whether the request brings in something that the profile lacks, and that a newer one might have."""
        shoot, catalog = self.shoot, self.catalog
        if self.profile is None or catalog is None or (self.profile.parent and not self.profile.parent_profile):
            return self.old is None or self.old.spec != shoot.spec
        old = self.old if self.old_profile is self.profile else None
        if old and old.spec.region != shoot.spec.region:
            old = None
        region = catalog.regions.get(shoot.spec.region)
        if region is None and old is None:
            return True
        stored = old.workers_by_name() if old else {}
        for worker in shoot.workers:
            name, before = worker.machine.type, stored.get(worker.name)
            same_type = before is not None and before.machine.type == name
            if before and same_type and before.zones == worker.zones:
                continue
            machine = catalog.machine_types.get(name)
            if not same_type and not (machine and machine.usable):
                return True
            zones = set(worker.zones).difference(before.zones if before and same_type else ())
            if region is not None and any(zone not in region or name in region[zone] for zone in zones):
                return True
        return False


def _by_pool(shoot: Shoot) -> Iterator[tuple[str, str]]:
    """Each problem with the pool's name in place of its index, which an update may change."""
    for problem in shoot.problems:
        if problem.pool_index is None:
            yield problem.field, problem.message
        else:
            yield f"{shoot.workers[problem.pool_index].name}{problem.field.partition(']')[2]}", problem.message
