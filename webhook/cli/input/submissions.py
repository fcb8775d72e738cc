"""Files as the requests that applying them would be."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from webhook.admission.submission import Submission
from webhook.cli.input.manifests import Origin, read_manifests
from webhook.cli.input.sources import Sources, Where
from webhook.model.errors import InputError
from webhook.model.profile import Profile
from webhook.model.shoot import Shoot
from webhook.model.text import quote


@dataclass(frozen=True, slots=True)
class Submissions:
    shoots: list[tuple[Submission, Origin]]
    profiles: list[tuple[Profile, Profile | None, Origin]]
    """Each with its stored self, if `--old` has one."""
    errors: list[InputError]


def read_submissions(files: Sequence[str], old: Sequence[str], where: Where) -> Submissions:
    manifests, stored = read_manifests(files), read_manifests(old).without_errors()
    if not manifests.shoots and not manifests.errors:
        manifests.errors.append(InputError(f"no Shoot in {', '.join(files)}"))
    by_name: dict[str, list[Shoot]] = defaultdict(list)
    for shoot, _ in stored.shoots:
        by_name[shoot.metadata.name].append(shoot)

    submissions = Submissions([], [], manifests.errors)
    try:
        with Sources(where, manifests.profiles) as sources:
            for shoot, origin in manifests.shoots:
                counterparts = _counterparts(shoot, by_name[shoot.metadata.name])
                if len(counterparts) > 1:
                    submissions.errors.append(_ambiguous(shoot, origin, len(counterparts)))
                    continue
                if before := next(iter(counterparts), None):
                    shoot.namespace = before.namespace = shoot.namespace or before.namespace
                old_profile = sources.profile(before.profile_ref) if before else None
                submissions.shoots.append(
                    (Submission(shoot, sources.profile(shoot.profile_ref), before, old_profile), origin)
                )
            old_profiles = {profile.ref: profile for profile, _ in stored.profiles}
            for profile, origin in manifests.profiles:
                parent = sources.profile(profile.parent) if profile.parent else None
                was = old_profiles.get(profile.ref)
                submissions.profiles.append((profile.merged_with(parent), was and was.merged_with(parent), origin))
    except InputError as error:
        submissions.errors.append(error)
    return submissions


def _counterparts(shoot: Shoot, namesakes: list[Shoot]) -> Sequence[Shoot]:
    """By namespace and name. If one side leaves its namespace to kubectl, by name alone."""
    exact = [each for each in namesakes if each.namespace == shoot.namespace]
    return exact[:1] or [each for each in namesakes if not (each.namespace and shoot.namespace)]


def _ambiguous(shoot: Shoot, origin: Origin, rivals: int) -> InputError:
    message = f"--old has {rivals} Shoots named {quote(shoot.metadata.name)}; set metadata.namespace"
    return InputError(message, file=origin.file, line=origin.document.line_of("metadata"))
