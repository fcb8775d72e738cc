"""Kubernetes versions."""

from collections.abc import Iterator

from webhook.gardener.checks.change import Change, Pool, Refusal
from webhook.gardener.completion import has_retired_old_names
from webhook.gardener.effects import version_of
from webhook.gardener.in_place import updates_in_place
from webhook.model.offer import SemVer
from webhook.model.shoot import Shoot
from webhook.model.text import listing, quote, shorten

_MAX_MINORS_BEHIND = 3
_RETIRED = "gardener-retired-field"
_SUCCESSORS = {"secretBindingName": "credentialsBindingName", "cloudProfileName": "cloudProfile.name"}


def control_plane(change: Change) -> Iterator[Refusal]:
    version = change.shoot.spec.kubernetes.version
    was = change.old.spec.kubernetes.version if change.old else ""
    for rule, message in (*_offered(version, was, change, is_new=not change.old), *_step(was, version, may_skip=False)):
        yield Refusal(rule, "spec.kubernetes.version", message)


def pool(pool: Pool, change: Change) -> Iterator[Refusal]:
    shoot, old, worker = change.shoot, change.old, pool.worker
    version, was = version_of(shoot, worker), version_of(old, pool.stored or worker) if old else ""
    found: list[tuple[str, str]] = []
    if worker.kubernetes and worker.kubernetes.version:
        before = was if pool.stored or not old else old.spec.kubernetes.version
        found += _offered(version, before, change, is_new=not pool.stored)
        found += _skew(version, shoot.spec.kubernetes.version)
    follows = old and (was, version) == (old.spec.kubernetes.version, shoot.spec.kubernetes.version)
    if pool.stored and not follows:
        found += _step(was, version, may_skip=not updates_in_place(worker))
    yield from (pool.refuse(rule, "kubernetes.version", message) for rule, message in found)


def retired_fields(change: Change) -> Iterator[Refusal]:
    """`ValidateShootSpec` and `ValidateCloudProfileReference`."""
    if has_retired_old_names(change.shoot.spec.kubernetes.version):
        for field, successor in _SUCCESSORS.items():
            if change.document["spec"].get(field):
                message = f"from Kubernetes 1.34 a Shoot cannot have it; use spec.{successor} instead"
                yield Refusal(_RETIRED, f"spec.{field}", message)


def dropped_fields(sent: Shoot, completed: Shoot) -> Iterator[Refusal]:
    """What an upgrade takes, and the next update refuses."""
    is_dropped = sent.spec.cloud_profile_name and not completed.spec.cloud_profile_name
    if is_dropped and has_retired_old_names(completed.spec.kubernetes.version):
        message = "the upgrade drops it, and this manifest is refused the next time; use spec.cloudProfile.name instead"
        yield Refusal(_RETIRED, "spec.cloudProfileName", message)


def _offered(version: str, was: str, change: Change, *, is_new: bool) -> Iterator[tuple[str, str]]:
    """`validateKubernetesVersionConstraints`. What runs already may move to an expired version, on its way up."""
    versions = change.offer.kubernetes.versions
    if not versions or (was and version == was):
        return
    active = sorted((each.version for each in versions if each.is_active(change.now)), key=SemVer.of, reverse=True)
    if version not in (each.version for each in versions):
        what = "version" if version.count(".") >= 2 else "supported version for"
        yield (
            "gardener-version-unknown",
            f"the profile has no Kubernetes {what} {quote(version)}; use {listing(active)}",
        )
    elif is_new and version not in active:
        yield "gardener-version-expired", f"Kubernetes {shorten(version)} has expired; use {listing(active)}"


def _step(was: str, version: str, *, may_skip: bool) -> Iterator[tuple[str, str]]:
    """`ValidateKubernetesVersionUpdate`."""
    if min(was.count("."), version.count(".")) < 2:
        return
    before, after, step = SemVer.of(was), SemVer.of(version), f"from {shorten(was)} to {shorten(version)}"
    if after < before:
        yield "gardener-version-downgrade", f"Kubernetes cannot go back {step}; keep {shorten(was)}"
    elif not may_skip and after[:2] > (before.major, before.minor + 1):
        next_minor = f"{before.major}.{before.minor + 1}"
        yield "gardener-version-skip", f"Kubernetes cannot skip a minor version {step}; go to {next_minor} first"


def _skew(version: str, of_control_plane: str) -> Iterator[tuple[str, str]]:
    """`validateWorkerGroupAndControlPlaneKubernetesVersion`."""
    if min(version.count("."), of_control_plane.count(".")) < 2:
        return
    own, control = SemVer.of(version), SemVer.of(of_control_plane)
    subject, other = f"Kubernetes {shorten(version)}", f"the control plane's {shorten(of_control_plane)}"
    if own > control:
        yield "gardener-version-skew", f"{subject} is newer than {other}; upgrade that first"
    elif control[:2] > (own.major, own.minor + _MAX_MINORS_BEHIND):
        yield "gardener-version-skew", f"{subject} is over {_MAX_MINORS_BEHIND} minors behind {other}; upgrade the pool"
