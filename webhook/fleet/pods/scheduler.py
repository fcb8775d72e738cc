"""Where kube-scheduler puts pods: each on the emptiest node that takes it."""

import heapq
from bisect import insort
from collections import Counter
from collections.abc import Callable, Container, Hashable, Iterable
from itertools import islice
from operator import attrgetter
from typing import TypeAlias

from webhook.fleet.pods.demand import Demand, Resources

Scoring: TypeAlias = Callable[[tuple[float, float]], float]
SCORINGS: tuple[Scoring, ...] = (max, sum)
"""The node with the lowest wins. `LeastAllocated` goes by the sum, and with `BalancedAllocation` by the larger."""

_NEARLY_A_TIE = 0.1
"""The scheduler breaks ties at random. We assume the worst: that the pod strays to where it is not meant to be."""
_COMPARED, _LOOKED_AT = 7, 250
"""In a large cluster it scores only some nodes, and so do we. A pod that we give up on counts as pending."""
_FULLNESS = attrgetter("fullness")


class Node:
    __slots__ = ("free", "fullness", "marks", "room", "zone")

    def __init__(self, room: Resources, zone: str) -> None:
        self.room, self.free, self.zone, self.fullness = room, list(room), zone, 0.0
        self.marks: Counter[Hashable] = Counter()

    def takes(self, demand: Demand) -> bool:
        (cpu, memory, gpu, pods, storage), free = demand.each, self.free
        fits = cpu <= free[0] and memory <= free[1] and gpu <= free[2] and pods <= free[3] and storage <= free[4]
        return fits and not (demand.shuns and any(map(self.marks.get, demand.shuns)))

    def add(self, demand: Demand, pods: int = 1) -> None:
        self.free = [free - pods * each for free, each in zip(self.free, demand.each, strict=True)]
        for mark in demand.marks:
            self.marks[mark] += pods

    def close(self) -> None:
        self.free[Resources._fields.index("pods")] = 0

    def shares_with(self, cpu: int, memory: int) -> tuple[float, float]:
        """Of its CPU and its memory, what is taken with that much more."""
        free, room = self.free, self.room
        return 1 - (free[0] - cpu) / (room[0] or 1), 1 - (free[1] - memory) / (room[1] or 1)


class NodeGroup:
    """The nodes of one pool in one zone, the emptiest first."""

    def __init__(self, room: Resources, zone: str, size: int = 0, meant_for: Container[Demand] | None = None) -> None:
        self.room, self.zone, self.meant_for = room, zone, meant_for
        self.nodes = [Node(room, zone) for _ in range(size)]

    def grow(self) -> Node:
        self.nodes.insert(0, node := Node(self.room, self.zone))
        return node

    def put(self, demand: Demand, node: Node, pods: int = 1) -> None:
        self.nodes.remove(node)
        node.add(demand, pods)
        node.fullness = max(node.shares_with(0, 0))
        insort(self.nodes, node, key=_FULLNESS)

    def candidates(self, demand: Demand, pods: int) -> Iterable[Node]:
        looked_at = islice(self.nodes, _LOOKED_AT + 2 * pods)
        return islice((each for each in looked_at if each.takes(demand)), _COMPARED + pods)


def schedule(
    demand: Demand, pods: int, groups: Iterable[NodeGroup], scoring: Scoring = max
) -> list[tuple[NodeGroup, Node]]:
    """Returns the node of each pod that found one."""
    cpu, memory = demand.each[:2]

    def score(group: NodeGroup, node: Node) -> float:
        strays = group.meant_for is not None and demand not in group.meant_for
        return scoring(node.shares_with(cpu, memory)) - strays * _NEARLY_A_TIE

    found = [(group, node) for group in groups for node in group.candidates(demand, pods)]
    heap = [(score(group, node), index) for index, (group, node) in enumerate(found)]
    heapq.heapify(heap)
    placed: list[tuple[NodeGroup, Node]] = []
    while heap and len(placed) < pods:
        index = heapq.heappop(heap)[1]
        group, node = found[index]
        group.put(demand, node)
        placed.append((group, node))
        if len(placed) < pods and node.takes(demand):
            heapq.heappush(heap, (score(group, node), index))
    return placed
