"""Workloads that can share a pool."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace

from webhook.features.fit.options import Catalogue, Options, why_none_fits
from webhook.features.fit.pool import has_its_gpus
from webhook.features.fit.target import NothingFitsError
from webhook.fleet.pods.demand import Demand, Resources, Taint
from webhook.gardener.nodes import POOL
from webhook.model.text import quote


@dataclass(slots=True)
class Group:
    options: Options
    """The machine types that suit every member, with the zones that they all accept."""
    demands: list[Demand] = field(default_factory=list)
    zones: int = 1
    """How many its members are spread over."""
    peak: Resources = field(default_factory=Resources)
    """The most that a member asks for. With `kinds`, it spares most newcomers a look at each option."""
    kinds: set[Hashable] = field(default_factory=set)

    def take(self, demand: Demand, own: Options) -> bool:
        """If that leaves a machine type for all."""
        options, zones, peak = self.options, self.zones, self.peak.at_least(demand.each)
        kind = demand.placement.needs, demand.nvidia, demand.zones, demand.least_zones
        if kind not in self.kinds:
            zones = max(zones, _zones_for(demand, own))
            options = _in_common(options, own, demand, zones)
        if peak != self.peak:
            options = {machine: pool for machine, pool in options.items() if peak.within(pool.room)}
        if options:
            self.options, self.zones, self.peak = options, zones, peak
            self.demands.append(demand)
            self.kinds.add(kind)
        return bool(options)

    def taints(self) -> list[Taint]:
        """A dedicated pool gets those that all its workloads tolerate, so that others stay out."""
        first = self.demands[0]
        if not (first.placement.own_labels or first.each.gpu):
            return []
        named = (each for each in first.placement.tolerations if each.key and "kubernetes.io/" not in each.key)
        taints = (Taint(each.key, each.value or "", each.effect or "NoSchedule") for each in named)
        unique = {(each.key, each.effect): each for each in taints}.values()
        return [taint for taint in unique if all(each.placement.tolerates([taint]) for each in self.demands)]


def grouped(demands: Iterable[Demand], catalogue: Catalogue) -> tuple[list[Group], dict[Demand, str]]:
    """Each joins the first group of its kind that can take it. Also returns why the others fit nowhere."""
    groups: dict[Hashable, list[Group]] = {}
    unplaced = {}
    for demand in sorted(demands, key=lambda each: (-each.zones, not each.placement.needs)):
        try:
            options = catalogue.options_for(demand)
            _add(demand, options, groups.setdefault(_kind_of_pool(demand, options), []))
        except NothingFitsError as error:
            unplaced[demand] = str(error)
    return [group for listed in groups.values() for group in listed], unplaced


def _kind_of_pool(demand: Demand, options: Options) -> Hashable:
    return named_pool(demand) or (demand.placement.own_labels, demand.each.gpu > 0, next(iter(options)).architecture)


def named_pool(demand: Demand) -> str:
    return dict(demand.placement.own_labels).get(POOL, "")


def _add(demand: Demand, options: Options, groups: list[Group]) -> None:
    if any(group.take(demand, options) for group in groups):
        return
    if not (alone := Group(options)).take(demand, options):
        raise NothingFitsError(why_none_fits(demand, options))
    if groups and (name := named_pool(demand)):
        raise NothingFitsError(f"no machine type suits both it and the others that select the pool {quote(name)}")
    groups.append(alone)


def _zones_for(demand: Demand, options: Options) -> int:
    return max(demand.least_zones, min(demand.zones, max(len(each.zones) for each in options.values())))


def _in_common(options: Options, own: Options, demand: Demand, zones: int) -> Options:
    shared = {
        machine: [zone for zone in pool.zones if zone in own[machine].zones]
        for machine, pool in options.items()
        if machine in own and has_its_gpus(machine, demand)
    }
    return {machine: replace(options[machine], zones=each) for machine, each in shared.items() if len(each) >= zones}
