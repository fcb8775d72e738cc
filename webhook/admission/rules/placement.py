"""The profile, the region and the zones."""

from collections.abc import Iterator

from webhook.admission.context import Context, Pool
from webhook.admission.registry import Finding, Scope, rule
from webhook.gardener.pools import deal
from webhook.model.config import Action
from webhook.model.spelling import Names
from webhook.model.text import listing, quote


@rule("profile-unknown", Action.DENY, Scope.SHOOT)
def profile_exists(context: Context) -> Iterator[Finding]:
    """Regions and machine types are those of the Shoot's profile."""
    if context.catalog is None:
        spec, ref = context.shoot.spec, context.shoot.profile_ref
        field = "spec.cloudProfileName" if ref.name and not spec.cloud_profile.name else "spec.cloudProfile.name"
        if not ref.name:
            message = "no profile is named; set it to the name of a CloudProfile"
        elif context.profile:
            message = f"{ref} is not reconciled yet; check its parent, and retry when it has a status"
        else:
            where = f" in namespace {quote(ref.namespace)}" if ref.namespace else ""
            message = f"{ref} does not exist{where}; check its name and kind"
        yield Finding(field, message, key=ref)


@rule("region-unknown", Action.DENY, Scope.SHOOT)
def region_exists(context: Context) -> Iterator[Finding]:
    """A Shoot can only run where its profile offers machines."""
    catalog, region = context.catalog, context.shoot.spec.region
    if catalog and region not in catalog.regions:
        regions = list(context.public.regions)
        fix = context.suggest(region, Names(regions), f"use one of {listing(regions) or 'its spec.regions'}")
        yield Finding("spec.region", f"{context.shoot.profile_ref} has no region {quote(region)}; {fix}", region)


@rule("region-immutable", Action.DENY, Scope.SHOOT)
def region_stays(context: Context) -> Iterator[Finding]:
    """A cluster's infrastructure cannot move."""
    if context.old and context.region_changed:
        before, after = quote(context.old.spec.region), quote(context.shoot.spec.region)
        yield Finding("spec.region", f"cannot change from {before} to {after}; keep it, or create a new Shoot")


@rule("zone-unknown", Action.DENY)
def zones_are_in_the_region(pool: Pool, context: Context) -> Iterator[Finding]:
    """Machines in any other zone fail only when they are created."""
    region = context.region
    if region is None:
        return
    if not (unknown := [(index, zone) for index, zone in enumerate(pool.worker.zones) if zone not in region]):
        return
    homes, path, name = context.public.region_of_zone, pool.path, quote(context.shoot.spec.region)
    free = context.zones_open_to(pool)
    fix = f"use one of {listing(free)}" if free else "remove it" if region else "it has no zones, so remove them"
    for index, zone in unknown:
        home = f"that zone is in {quote(homes[zone])}; " if homes.get(zone) else ""
        yield Finding(f"{path}.zones[{index}]", f"region {name} has no zone {quote(zone)}; {home}{fix}", key=zone)


@rule("zone-duplicate", Action.DENY)
def zones_are_distinct(pool: Pool, context: Context) -> Iterator[Finding]:
    """A zone listed twice looks like redundancy and gives none."""
    zones = pool.worker.zones
    if len(set(zones)) < len(zones):
        uses, path, name = dict.fromkeys(zones, 0), pool.path, str(pool)
        for index, zone in enumerate(zones):
            uses[zone] += 1
            if uses[zone] > 1:
                message = f"{name} lists zone {quote(zone)} twice; remove this entry"
                yield Finding(f"{path}.zones[{index}]", message, zone, uses[zone])


@rule("zone-removed", Action.DENY)
def zones_are_only_appended(pool: Pool, context: Context) -> Iterator[Finding]:
    """Machine deployments are named by the position of their zone."""
    if pool.stored and not context.region_is_denied and not _appends(pool.stored.zones, pool.worker.zones):
        yield Finding(
            f"{pool.path}.zones",
            f"{pool} is stored with zones [{listing(pool.stored.zones)}], which cannot be removed or reordered; "
            "keep them and append new ones, or add a new pool",
        )


@rule("zone-maximum-shrinks", Action.WARN)
def appending_a_zone_keeps_the_others_size(pool: Pool, context: Context) -> Iterator[Finding]:
    """The maximum is dealt out over the zones, so one more zone can take nodes away from the others."""
    stored, worker = pool.stored, pool.worker
    if not stored or not 0 < len(stored.zones) < len(worker.zones) or not _appends(stored.zones, worker.zones):
        return
    before, after = deal(stored.maximum, len(stored.zones)), deal(worker.maximum, len(worker.zones))
    for zone, old, new in zip(stored.zones, before, after, strict=False):
        if new < old:
            rounds, extra = divmod(stored.maximum, len(stored.zones))
            enough = rounds * len(worker.zones) + extra if extra else (rounds - 1) * len(worker.zones) + len(before)
            message = f"the maximum in {quote(zone)} falls from {old} to {new}; set maximum to {enough} to keep it"
            yield Finding(f"{pool.path}.maximum", message)
            return


def _appends(before: list[str], after: list[str]) -> bool:
    return after[: len(before)] == before
