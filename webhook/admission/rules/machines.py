"""Machine types."""

from collections.abc import Iterator

from webhook.admission.context import Context, Pool
from webhook.admission.registry import Finding, rule
from webhook.model.config import Action
from webhook.model.text import listing, quote


@rule("machine-type-unknown", Action.DENY)
def machine_type_exists(pool: Pool, context: Context) -> Iterator[Finding]:
    """A pool can only use what its profile offers."""
    if pool.machine is None and context.catalog:
        name = pool.worker.machine.type

        def message() -> str:
            fix = context.suggest(name, context.public.machine_type_names, "choose one of its spec.machineTypes")
            return f"{context.shoot.profile_ref} has no machine type {quote(name)}; {fix}"

        yield Finding(f"{pool.path}.machine.type", message, key=name)


@rule("machine-type-unusable", Action.DENY)
def machine_type_is_usable(pool: Pool, context: Context) -> Iterator[Finding]:
    """Operators retire a machine type by marking it unusable."""
    if pool.machine and not pool.machine.usable:
        name = pool.machine.name
        message = f"machine type {quote(name)} is not usable in {context.shoot.profile_ref}; choose another"
        yield Finding(f"{pool.path}.machine.type", message, key=name)


@rule("machine-type-zone", Action.DENY)
def machine_type_is_in_each_zone(pool: Pool, context: Context) -> Iterator[Finding]:
    """A zone that lacks the machine type never gets its nodes."""
    region = context.region
    if region is None or pool.machine is None:
        return
    name = pool.machine.name
    if not (lacking := [(index, zone) for index, zone in enumerate(pool.worker.zones) if name in region.get(zone, ())]):
        return
    others = context.zones_open_to(pool)
    fix = f"choose another type, or use {listing(others)}" if others else "choose another type"
    for index, zone in lacking:
        message = f"machine type {quote(name)} is unavailable in zone {quote(zone)}; {fix}"
        yield Finding(f"{pool.path}.zones[{index}]", message, key=(name, zone))


@rule("machine-architecture", Action.DENY)
def architecture_matches(pool: Pool, context: Context) -> Iterator[Finding]:
    """An image of another architecture does not boot."""
    wanted, machine = pool.worker.machine.architecture, pool.machine
    if wanted and machine and wanted != machine.architecture:
        actual = quote(machine.architecture)
        yield Finding(
            f"{pool.path}.machine.architecture",
            f"machine type {quote(machine.name)} is {actual}, not {quote(wanted)}; "
            f"set it to {actual}, or choose another type",
            key=(machine.name, wanted),
        )
