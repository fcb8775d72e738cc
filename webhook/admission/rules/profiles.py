"""The overrides of a CloudProfile or NamespacedCloudProfile."""

from collections.abc import Iterator
from functools import partial

from webhook.admission.registry import Finding, Scope, rule
from webhook.gardener.defaults import DEFAULT_EVICTION
from webhook.model.config import Action
from webhook.model.keys import CPU, MEMORY
from webhook.model.overrides import Override
from webhook.model.profile import MachineType, Profile
from webhook.model.quantity import Quantity, approximate
from webhook.model.text import quote

_MAX_CHARACTERS = 25_000


@rule("profile-override", Action.DENY, Scope.PROFILE)
def overrides_are_usable(profile: Profile) -> Iterator[Finding]:
    """A bad override would otherwise surface in other people's Shoots."""
    overrides = profile.overrides
    for problem, identity in zip(overrides.problems, overrides.identities, strict=True):
        yield Finding(problem.field, problem.message, key=identity)
    for machine in _at_risk(profile):
        for key, override in overrides.winners(machine.name).items():
            if key in (CPU, MEMORY) and (excess := _excess(key, override.values[key], machine)) >= 0:
                yield Finding(override.field, partial(_too_much, key, override, machine), (machine.name, key), excess)


def _at_risk(profile: Profile) -> Iterator[MachineType]:
    """Those that the largest override would not fit. Past a bound, the mutator's own check has to do."""
    largest = {
        key: max(values, key=lambda value: value.nanos)
        for key in (CPU, MEMORY)
        if (values := [each.values[key] for each in profile.overrides if key in each.values])
    }
    cpu, memory = (largest[key] if key in largest else Quantity.parse(0) for key in (CPU, MEMORY))
    most_cpu, most_memory, characters = cpu.milli, memory.value + DEFAULT_EVICTION.of(0), 0
    for machine in (profile.catalog or profile.own).machine_types.values() if largest else ():
        if most_cpu >= machine.cpu_milli or most_memory >= machine.memory:
            if (characters := characters + len(machine.name)) > _MAX_CHARACTERS:
                return
            yield machine


def _excess(key: str, value: Quantity, machine: MachineType) -> int:
    if key == CPU:
        return value.milli - machine.cpu_milli
    return value.value + DEFAULT_EVICTION.of(machine.memory) - machine.memory


def _too_much(key: str, override: Override, machine: MachineType) -> str:
    capacity = f"{machine.cpu_milli / 1000:g} CPUs" if key == CPU else approximate(machine.memory)
    return (
        f"override for {quote(override.pattern)}: {key} {override.values[key]} leaves nothing of the {capacity} of "
        f"{quote(machine.name)}; lower it, or give that type its own entry"
    )
