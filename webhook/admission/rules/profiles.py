"""The overrides of a CloudProfile or NamespacedCloudProfile."""

from collections.abc import Iterator

from webhook.admission.registry import Finding, Scope, rule
from webhook.gardener.defaults import DEFAULT_EVICTION
from webhook.model.config import Action
from webhook.model.keys import CPU, MEMORY
from webhook.model.profile import Profile
from webhook.model.quantity import approximate
from webhook.model.text import quote


@rule("profile-override", Action.DENY, Scope.PROFILE)
def overrides_are_usable(profile: Profile) -> Iterator[Finding]:
    """A bad override would otherwise surface in other people's Shoots."""
    for problem in profile.overrides.problems:
        yield Finding(problem.field, problem.message, key=problem.message)
    for machine in (profile.catalog or profile.own).machine_types.values():
        own = profile.overrides.matching(machine.name)
        for key in (CPU, MEMORY):
            override = next((each for each in own if key in each.values), None)
            if override is None:
                continue
            value = override.values[key]
            if key == CPU:
                excess, capacity = value.milli - machine.cpu_milli, f"{machine.cpu_milli / 1000:g} CPUs"
            else:
                excess = value.value + DEFAULT_EVICTION.of(machine.memory) - machine.memory
                capacity = approximate(machine.memory)
            if excess >= 0:
                message = (
                    f"override for {quote(override.pattern)}: {key} {value} leaves nothing of the {capacity} of "
                    f"{quote(machine.name)}; lower it, or give that type its own entry"
                )
                yield Finding(override.field, message, (machine.name, key), excess)
