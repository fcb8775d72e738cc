"""Machine images, and the container runtimes that they have."""

from collections.abc import Iterator

from webhook.gardener import defaults
from webhook.gardener.checks.change import Change, Pool, Refusal
from webhook.gardener.constraints import satisfies
from webhook.gardener.effects import version_of
from webhook.gardener.in_place import updates_in_place
from webhook.model.offer import ImageVersion, SemVer
from webhook.model.settings import dig
from webhook.model.spelling import did_you_mean
from webhook.model.text import listing, quote, shorten


def image(pool: Pool, change: Change) -> Iterator[Refusal]:
    """`validateMachineImagesConstraints`."""
    machine, was, offer = pool.worker.machine, pool.stored and pool.stored.machine, change.offer
    if not offer.machine_images or (was and (was.image, was.architecture) == (machine.image, machine.architecture)):
        return
    name, architecture = machine.image.name, machine.architecture
    if not name:
        yield pool.refuse(
            "gardener-image-architecture", "machine", f"no image of the profile runs on {quote(architecture)}"
        )
        return
    if (offered := offer.image(name)) is None:
        names = [each.name for each in offer.machine_images]
        advice = did_you_mean(name, names) or f"; use {listing(names)}"
        yield pool.refuse(
            "gardener-image-unknown", "machine.image.name", f"the profile has no image {quote(name)}{advice}"
        )
        return
    usable = [each.version for each in offered.versions if not any(_faults(each, pool, change))]
    advice = f"use {listing(sorted(usable, key=SemVer.of, reverse=True)) or 'another image'}"
    version = offered.find(machine.image.version)
    faults = _faults(version, pool, change) if version else [("gardener-image-version", "is not in the profile")]
    for rule, fault in faults:
        subject = f"{shorten(name)} {shorten(machine.image.version) or f'for {shorten(architecture)}'}"
        yield pool.refuse(rule, "machine.image.version", f"image {subject} {fault}; {advice}")


def _faults(version: ImageVersion, pool: Pool, change: Change) -> Iterator[tuple[str, str]]:
    was = SemVer.of(pool.stored.machine.image.version) if pool.stored else None
    on_its_way_up = was is not None and SemVer.of(version.version) >= was
    if not version.is_active(change.now) and not (on_its_way_up and version.stage(change.now) == "expired"):
        yield "gardener-image-expired", f"is {version.stage(change.now)}"
    if not version.supports(pool.worker.machine.architecture):
        yield "gardener-image-architecture", f"does not run on {quote(pool.worker.machine.architecture)}"
    if updates_in_place(pool.worker):
        least = version.in_place_updates.min_version_for_update
        if not version.in_place_updates.supported:
            yield "gardener-in-place", "cannot be updated in place"
        elif was is not None and not (on_its_way_up and least and SemVer.of(least) <= was):
            yield "gardener-in-place", "cannot be reached in place from the stored version"


def fit(pool: Pool, change: Change) -> Iterator[Refusal]:
    """`validateMachineCapabilities` and `validateKubeletVersion`. Neither spares what is stored."""
    machine, kubernetes = pool.worker.machine, version_of(change.shoot, pool.worker)
    if (version := change.offer.image_version(machine.image.name, machine.image.version)) is None:
        return
    subject = f"image {shorten(machine.image.name)} {shorten(version.version)}"
    if version.supports(machine.architecture) and not change.offer.runs_on(version, machine.type):
        message = f"{subject} has no flavor with the capabilities of {quote(machine.type)}; change one of the two"
        yield pool.refuse("gardener-image-capabilities", "machine.image.version", message)
    if kubernetes and not satisfies(kubernetes, version.kubelet_version_constraint):
        message = f"{subject} needs Kubernetes {quote(version.kubelet_version_constraint)}; change one of the two"
        yield pool.refuse("gardener-image-kubelet", "machine.image", message)


def runtime(pool: Pool, change: Change) -> Iterator[Refusal]:
    """`validateContainerRuntimeInterface`."""
    given = pool.worker.machine.image
    version = change.offer.image_version(given.name, given.version)
    same_image = pool.stored and pool.stored.machine.image == given
    if version is None or (same_image and dig(pool.document, "cri") == dig(pool.stored_document, "cri")):
        return
    name, subject = defaults.cri(pool.worker), f"image {shorten(given.name)} {shorten(given.version)}"
    interfaces = {each.name: [runtime.type for runtime in each.container_runtimes] for each in version.interfaces}
    if name not in interfaces:
        yield pool.refuse(
            "gardener-cri", "cri.name", f"{subject} has no CRI {quote(name)}; use {listing([*interfaces])}"
        )
        return
    wanted = dig(pool.document, "cri", "containerRuntimes")
    for index, each in enumerate(wanted if isinstance(wanted, list) else ()):
        if (kind := str(dig(each, "type"))) not in interfaces[name]:
            message = f"{subject} has no runtime {quote(kind)}; it has {listing(interfaces[name]) or 'none'}"
            yield pool.refuse("gardener-cri", f"cri.containerRuntimes[{index}].type", message)
