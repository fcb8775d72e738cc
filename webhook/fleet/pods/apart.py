"""What keeps pods apart: spreads over zones, anti-affinity, and host ports."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from webhook.admission.context import HA_ZONES
from webhook.fleet.pods.demand import Demand, Requirement
from webhook.fleet.pods.spec import PodSpec, PodTerm
from webhook.gardener.nodes import HOSTNAME, ZONE, usual_label
from webhook.model.text import quote


class Described(NamedTuple):
    demand: Demand
    namespace: str
    labels: Mapping[str, str]
    spec: PodSpec


class _Aversion(NamedTuple):
    namespaces: tuple[str, ...] | None
    """None for any."""
    requirements: tuple[Requirement, ...]

    def is_to(self, other: Described) -> bool:
        is_visible = self.namespaces is None or other.namespace in self.namespaces
        return is_visible and all(each.holds(other.labels) for each in self.requirements)


def spread_over_zones(pods: Described) -> None:
    demand, spec = pods.demand, pods.spec

    def is_own_and_zonal(term: PodTerm) -> bool:
        selector = term.label_selector
        return usual_label(term.topology_key) == ZONE and selector is not None and selector.matches(pods.labels)

    for spread in spec.topology_spread_constraints:
        if spread.when_unsatisfiable != "DoNotSchedule":
            continue
        if is_own_and_zonal(spread):
            demand.least_zones = max(demand.least_zones, min(spread.min_domains, demand.maximum))
            demand.zones = max(demand.zones, min(HA_ZONES, demand.maximum), demand.least_zones)
        else:
            demand.unmodelled.append(f"a spread over {quote(spread.topology_key)}")
    for term in spec.affinity.pod_anti_affinity.required:
        if is_own_and_zonal(term):
            demand.zones = demand.least_zones = max(demand.maximum, demand.zones)
        elif term.topology_key != HOSTNAME or term.namespace_selector:
            demand.unmodelled.append(f"anti-affinity to other pods over {quote(term.topology_key)}")


def keep_off_each_others_nodes(everyone: Sequence[Described]) -> None:
    """Anti-affinity works both ways: on the pods that have it, and on those that it selects."""
    holders: dict[_Aversion, list[Demand]] = defaultdict(list)
    by_label: dict[tuple[str, str], list[Described]] = defaultdict(list)
    for pods in everyone:
        ports = pods.spec.host_ports()
        pods.demand.marks.update(ports)
        pods.demand.shuns.update(ports)
        for label in pods.labels.items():
            by_label[label].append(pods)
        for aversion in _aversions(pods):
            holders[aversion].append(pods.demand)
    for number, (aversion, demands) in enumerate(holders.items()):
        selected = (each.demand for each in _may_be_selected(aversion, by_label, everyone) if aversion.is_to(each))
        _mark(demands, ("has", number), shunning=("is selected by", number))
        _mark(selected, ("is selected by", number), shunning=("has", number))
    _name_clashes_with_daemons([each.demand for each in everyone])


def _aversions(pods: Described) -> Iterable[_Aversion]:
    for term in pods.spec.affinity.pod_anti_affinity.required:
        if term.topology_key == HOSTNAME and term.label_selector:
            namespaces = None if term.namespace_selector is not None else term.namespaces or (pods.namespace,)
            yield _Aversion(namespaces, term.label_selector.requirements())


def _may_be_selected(
    aversion: _Aversion, by_label: Mapping[tuple[str, str], Sequence[Described]], everyone: Sequence[Described]
) -> Iterable[Described]:
    """Those that have its rarest label."""
    wanted = [each for each in aversion.requirements if each.operator == "In"]
    lists = [[by_label.get((each.key, value), ()) for value in each.values] for each in wanted]
    rarest = min(lists, key=lambda each: sum(map(len, each)), default=[everyone])
    return (pods for listed in rarest for pods in listed)


def _mark(demands: Iterable[Demand], mark: tuple[str, int], shunning: tuple[str, int]) -> None:
    for demand in demands:
        demand.marks.add(mark)
        demand.shuns.add(shunning)


def _name_clashes_with_daemons(demands: Sequence[Demand]) -> None:
    daemons = {mark: each.name for each in demands if each.on_every_node for mark in each.marks}
    for demand in (each for each in demands if not each.on_every_node):
        names = {daemons[mark] for mark in demand.shuns if mark in daemons}
        demand.unmodelled += (f"that it shares no node with {name}" for name in sorted(names))
