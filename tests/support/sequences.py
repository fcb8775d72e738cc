"""Every sequence of a few updates by a project member, breadth first, with equal states merged."""

import copy
from itertools import combinations, product

import msgspec

from tests.support.garden import Garden
from tests.support.gardener import clone
from tests.support.objects import TODAY, namespaced_profile, profile, submission
from tests.support.twins import assign
from webhook.admission.mutation import mutate
from webhook.admission.validation import denies
from webhook.model.profile_reader import read_profile

_encode = msgspec.json.Encoder(order="deterministic").encode
_INFLATED = namespaced_profile(machineTypes=[{"name": "m6i.large", "cpu": 2, "memory": "4Ti"}])
_OWN = read_profile(_INFLATED).merged_with(read_profile(profile()))


def pools(path, *values, index=0):
    return ("spec", "provider", "workers", index, *path.split(".")), values


def shoots(path, *values):
    return tuple(path.split(".")), values


class Member(Garden):
    """Gardener's own checks are left out, since they would hide a hole in ours."""

    def judged(self, new, old=None):
        found = submission(new, old, self.profile)
        found.profile = self._profile_of(found.shoot)
        found.old_profile = found.old and self._profile_of(found.old)
        return found

    def _profile_of(self, shoot):
        return {"example": self.profile, "own": _OWN}.get(shoot.profile_ref.name)

    def tries(self, manifest):
        sent = self.judged(self._incoming(manifest), self.stored)
        mutated = mutate(sent, self.config, TODAY).applied_to(sent.shoot).document()
        if denies(self.validator.judge_shoot(self.judged(mutated, self.stored), TODAY)):
            return False
        self.stored, self.manifest = mutated, manifest
        return True

    def denials_as_a_create(self):
        """Of the Shoot as it is stored: the mutator does not get to mend it."""
        return {
            each.rule for each in self.validator.judge_shoot(self.judged(self.stored), TODAY) if each.action == "deny"
        }


def edits(manifest, fields):
    """An update changes one field or two."""
    for chosen in (*combinations(fields, 1), *combinations(fields, 2)):
        for values in product(*(each for _, each in chosen)):
            edited = clone(manifest)
            for (path, _), value in zip(chosen, values, strict=True):
                target = edited["spec"]["provider"]["workers"][path[3]] if path[:3] == _WORKERS else edited
                assign(target, path[4:] if target is not edited else path, clone(value))
            if edited != manifest:
                yield (
                    edited,
                    ", ".join(f"{path[-1]} = {value}" for (path, _), value in zip(chosen, values, strict=True)),
                )


_WORKERS = ("spec", "provider", "workers")


def ways_past_a_rule(start, fields, settings, client="put", length=3):
    """The Shoots at their ends that a create would deny, each with its rules and its shortest history."""
    member = Member(client, **settings)
    assert member.tries(start)
    assert not member.denials_as_a_create()
    reached, seen = [(member, ())], {_encode([member.stored, start])}
    for _ in range(length):
        earlier, reached = reached, []
        for (member, history), (manifest, label) in (
            (each, edit) for each in earlier for edit in edits(each[0].manifest, fields)
        ):
            if (following := copy.copy(member)).tries(manifest) and (
                state := _encode([following.stored, manifest])
            ) not in seen:
                seen.add(state)
                if rules := following.denials_as_a_create():
                    yield following, rules, (*history, label)
                reached.append((following, (*history, label)))
