"""Each pool in each zone, before and after a change. Real nodes count where there are any, and else estimates."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

from webhook.admission.sizing.allocatable import allocatable, allocatable_storage, estimated_capacity
from webhook.fleet.families import has_the_make
from webhook.fleet.pods.daemons import daemons_among, with_gardeners
from webhook.fleet.pods.demand import ANY_STORAGE, Demand, Placement, Resources, Taint
from webhook.fleet.pods.nodes import RealNode
from webhook.fleet.pods.shapes import Shape
from webhook.gardener.defaults import max_pods
from webhook.gardener.nodes import ZONE, Daemon, node_labels, zone_label
from webhook.gardener.pools import deal
from webhook.model.profile import MachineType

_PASSING = ("node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "node.gardener.cloud/", "ToBeDeletedBy")
"""Taints that say what a node is going through, and that a new one does not keep."""


class Roll(NamedTuple):
    """A change of one Shoot's pools."""

    region: str
    before: Mapping[str, Shape]
    after: Mapping[str, Shape]
    gardeners_daemons: Sequence[Daemon]


class Place(NamedTuple):
    pool: str
    zone: str


@dataclass(eq=False)
class Subpool:
    """One pool's nodes in one zone."""

    place: Place
    machine: MachineType
    labels: Mapping[str, str]
    taints: frozenset[Taint]
    allocatable: Resources
    is_measured: bool
    nodes: Sequence[RealNode]
    """Today's."""
    minimum: int
    maximum: int
    daemons: Resources = field(default_factory=Resources)
    _admits: dict[Placement, bool] = field(default_factory=dict)

    @property
    def room(self) -> Resources:
        return self.allocatable.minus(self.daemons)

    @property
    def most_room(self) -> Resources:
        """Where it is an estimate, a real node may have all of its nominal memory."""
        nominal = self.machine.memory
        return (
            self.room if self.is_measured else self.room.plus(Resources(memory=nominal - estimated_capacity(nominal)))
        )

    @cached_property
    def closed_nodes(self) -> set[str]:
        """Those that are cordoned, or have a taint of their own. They keep their pods, and get no others."""
        return {each.name for each in self.nodes if not Placement().tolerates(each.taints - self.taints)}

    def admits(self, demand: Demand) -> bool:
        placement = demand.placement
        if placement not in self._admits:
            self._admits[placement] = placement.tolerates(self.taints) and placement.selects(self.labels)
        return self._admits[placement] and has_the_make(self.machine, demand.nvidia)

    def is_worse_than(self, before: "Subpool") -> bool:
        """Whether the pods that it has may not all stay or come back."""
        loses_nodes = self.maximum < min(before.maximum, len(self.nodes) or before.maximum)
        is_another = (self.labels, self.taints) != (before.labels, before.taints)
        return loses_nodes or is_another or not before.room.within(self.room)


Subpools: TypeAlias = Mapping[Place, Subpool]


class Cluster:
    def __init__(self, roll: Roll, nodes: Iterable[RealNode], demands: Sequence[Demand]) -> None:
        self._roll = roll
        self._nodes: dict[str, list[RealNode]] = defaultdict(list)
        for node in (each for each in nodes if each.pool in roll.before):
            self._nodes[node.pool].append(node)
        self.places = {
            node.name: Place(pool, self._zone_of(node, index))
            for pool, listed in self._nodes.items()
            for index, node in enumerate(listed)
        }
        """Of each real node."""
        self._on_node: dict[str, Resources] = defaultdict(Resources)
        running = set()
        for demand in (each for each in demands if each.on_every_node):
            for instance in (each for each in demand.instances if each.node in self.places):
                self._on_node[instance.node] = self._on_node[instance.node].plus(demand.each)
                running.add(demand.name)
        # A dump of nodes and pods has Gardener's own. Manifests do not.
        is_dump = any(each.node in self.places for demand in demands for each in demand.instances)
        gardeners = () if is_dump else roll.gardeners_daemons
        self._daemons = with_gardeners(daemons_among(demands), gardeners)
        self._to_come = with_gardeners(daemons_among(each for each in demands if each.name not in running), gardeners)
        self.before, self.after = self._subpools(roll.before), self._subpools(roll.after)

    def _zone_of(self, node: RealNode, index: int) -> str:
        zones = self._roll.before[node.pool].zones
        named = (each for each in zones if node.labels.get(ZONE) in (each, zone_label(self._roll.region, each)))
        return next(named, zones[index % len(zones)])

    def _subpools(self, shapes: Mapping[str, Shape]) -> Subpools:
        subpools = {}
        for pool, shape in shapes.items():
            sizes = (deal(size, len(shape.zones)) for size in (shape.minimum, shape.maximum))
            measured = self._measured(pool, shape)
            for zone, minimum, maximum in zip(shape.zones, *sizes, strict=True):
                place = Place(pool, zone)
                nodes = [each for each in self._nodes.get(pool, ()) if self.places[each.name] == place]
                labels, taints = self._labels_and_taints(place, shape, nodes or self._nodes.get(pool, ()))
                room = measured or shape.allocatable
                subpool = Subpool(place, shape.machine, labels, taints, room, bool(measured), nodes, minimum, maximum)
                subpool.daemons, subpools[place] = self._daemons_on(subpool), subpool
        return subpools

    def _labels_and_taints(
        self, place: Place, shape: Shape, nodes: Sequence[RealNode]
    ) -> tuple[dict[str, str], frozenset[Taint]]:
        """The pool's, and those that something else gives to all its nodes."""
        labels = node_labels(shape.machine, self._roll.region, place.zone, shape.labels)
        if not nodes:
            return labels, shape.taints
        was = self._roll.before[place.pool]
        shared = set(nodes[0].labels.items()).intersection(*(each.labels.items() for each in nodes))
        of_all = nodes[0].taints.intersection(*(each.taints for each in nodes)) - was.taints
        taints = {each for each in of_all if not each.key.startswith(_PASSING)}
        return {key: value for key, value in shared if key not in was.labels} | labels, shape.taints | taints

    def _measured(self, pool: str, shape: Shape) -> Resources | None:
        """What its smallest real node has for pods, or would have with that kubelet."""
        was, own = self._roll.before.get(pool), self._reporting([pool])
        if own and was and (was.machine, was.kubelet, was.disk) == (shape.machine, shape.kubelet, shape.disk):
            return _known(Resources.combined(min, (each.allocatable for each in own)), shape)
        alike = [name for name, each in self._roll.before.items() if each.machine == shape.machine]
        nodes = [each for each in (own if own and pool in alike else self._reporting(alike)) if each.capacity.memory]
        if not nodes:
            return None
        real = Resources.combined(min, (each.capacity for each in nodes))
        machine = replace(shape.machine, cpu_milli=real.cpu_milli or shape.machine.cpu_milli)
        is_same_disk = real.storage and was and was.disk == shape.disk and nodes[0].pool == pool
        storage = allocatable_storage(real.storage, shape.kubelet) if is_same_disk else shape.allocatable.storage
        pods = real.pods if was and max_pods(was.kubelet) == max_pods(shape.kubelet) and nodes[0].pool == pool else 0
        return _known(Resources(*allocatable(machine, shape.kubelet, real.memory), real.gpu, pods, storage), shape)

    def _reporting(self, pools: Iterable[str]) -> list[RealNode]:
        return [node for pool in pools for node in self._nodes.get(pool, ()) if node.allocatable.memory]

    def _daemons_on(self, subpool: Subpool) -> Resources:
        """A running pod of a DaemonSet no longer shows its affinity, so the pool's own nodes know best."""
        real = [self._on_node[each.name] for each in self._nodes.get(subpool.place.pool, ())]
        expected = [each.each for each in (self._to_come if real else self._daemons) if subpool.admits(each)]
        return Resources.combined(sum, [Resources.combined(max, real), *expected])


def _known(real: Resources, shape: Shape) -> Resources:
    """With the estimate for what the nodes do not report."""
    estimate = shape.allocatable
    return real._replace(
        gpu=real.gpu or estimate.gpu,
        pods=real.pods or estimate.pods,
        storage=real.storage or estimate.storage or ANY_STORAGE,
    )
