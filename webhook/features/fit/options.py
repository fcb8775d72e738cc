"""The machine types that a workload could run on, each as the pool that it would be."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import TypeAlias

from webhook.features.fit.pool import Pool, has_its_gpus
from webhook.features.fit.target import NothingFitsError, Target, narrowed
from webhook.fleet.pods.demand import Demand, Placement
from webhook.gardener.nodes import ARCH, node_labels
from webhook.model.profile import MachineType
from webhook.model.quantity import Quantity, approximate
from webhook.model.text import count, quote

Options: TypeAlias = Mapping[MachineType, Pool]
"""Each pool has all the zones that the workload accepts."""


class Catalogue:
    def __init__(self, target: Target, daemons: Sequence[Demand]) -> None:
        self._target, self._daemons = target, daemons
        self._machines, self._selected = cache(target.machines), cache(self._select)

    def options_for(self, demand: Demand) -> Options:
        """Whatever its size. Raises `NothingFitsError`."""
        return self._selected(Placement(demand.placement.needs))

    def _select(self, placement: Placement) -> Options:
        target, labels = self._target, dict(placement.own_labels)

        def accepted(machine: MachineType) -> list[str]:
            zones = target.zones_for(machine)
            return [each for each in zones if placement.selects(node_labels(machine, target.region, each, labels))]

        zones = {machine: accepted(machine) for machine in self._machines()}
        left = narrowed(self._machines(), [("matches its node selector and affinity", lambda each: bool(zones[each]))])
        return {
            machine: Pool(machine, target.region, zones[machine], labels, (), target.room(machine), self._daemons)
            for machine in self._of_one_architecture(left, placement)
        }

    def _of_one_architecture(self, machines: list[MachineType], placement: Placement) -> list[MachineType]:
        """Nothing says that a workload's images run on another."""
        wanted, liked = self._target.wishes.architecture, self._target.architecture
        if not wanted or any(each.key == ARCH for each in placement.requirements()):
            offered = {each.architecture for each in machines}
            wanted = min(offered, key=lambda each: (each != liked, each != "amd64", each))
        return narrowed(machines, [(f"has the architecture {quote(wanted)}", lambda each: each.architecture == wanted)])


def why_none_fits(demand: Demand, options: Options) -> str:
    need = demand.each
    constraints = {
        f"has {count(need.gpu, 'GPU')} of its make": lambda each: has_its_gpus(each, demand),
        f"is available in {demand.least_zones} zones that it accepts": lambda each: (
            len(options[each].zones) >= demand.least_zones
        ),
        f"has {Quantity.of_milli(need.cpu_milli)} of CPU for a pod": lambda each: (
            options[each].room.cpu_milli >= need.cpu_milli
        ),
        f"has {approximate(need.memory)} of memory for a pod": lambda each: options[each].room.memory >= need.memory,
        "has room for it beside the DaemonSets": lambda each: need.within(options[each].room),
    }
    try:
        narrowed(list(options), constraints.items())
    except NothingFitsError as error:
        return str(error)
    return "no machine type that it fits on is available in all the zones of its spread"
