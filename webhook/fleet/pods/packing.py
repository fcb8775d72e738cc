"""How few nodes some pods take, if they are packed tightly."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from webhook.fleet.pods.demand import Demand, Resources
from webhook.fleet.pods.scheduler import Node
from webhook.gardener.pools import deal

_MAX_PODS_TO_SEARCH, _MAX_STEPS = 14, 3000


class Batch(NamedTuple):
    """Replicas of one workload."""

    demand: Demand
    pods: int
    zone: str | None = None
    """None for any."""

    def fits_on(self, node: Node) -> bool:
        return self.zone in (None, node.zone) and node.takes(self.demand)


def dealt_out(demand: Demand, pods: int, zones: Sequence[str]) -> list[Batch]:
    return [Batch(demand, share, zone) for zone, share in zip(zones, deal(pods, len(zones)), strict=True) if share]


def largest_share(need: Resources, room: Resources) -> float:
    return max([each / have for each, have in zip(need, room, strict=True) if have > 0], default=0)


def largest_first(work: Iterable[Batch], room: Resources) -> list[Batch]:
    return sorted(work, key=lambda each: -largest_share(each.demand.each, room))


def least_nodes(total: Resources, room: Resources) -> int:
    return max(-(-need // have) for need, have in zip(total, room, strict=True) if have)


def packed(work: Sequence[Batch], room: Resources, zones: Sequence[str]) -> int:
    """First fit, the largest first. For a few pods, a search then tries to do with less."""
    work = largest_first(work, room)
    nodes = _first_fit(work, room, zones)
    if 0 < sum(each.pods for each in work) <= _MAX_PODS_TO_SEARCH:
        pods = [batch for batch in work for _ in range(batch.pods)]
        least = least_nodes(Resources.combined(sum, (each.demand.each for each in pods)), room)
        while nodes > least and _can_be_placed(pods, _new_nodes(nodes - 1, room, zones), iter(range(_MAX_STEPS))):
            nodes -= 1
    return nodes


def _new_nodes(count: int, room: Resources, zones: Sequence[str]) -> list[Node]:
    return [Node(room, zones[index % len(zones)]) for index in range(count)]


def _first_fit(work: Sequence[Batch], room: Resources, zones: Sequence[str]) -> int:
    smallest = Resources.combined(min, (each.demand.each for each in work))
    unfilled: dict[Node, None] = {}
    opened = dict.fromkeys(zones, 0)
    for batch in work:
        left, (cpu, memory, *_), used = batch.pods, batch.demand.each, []
        for node in (each for each in unfilled if each.free[0] >= cpu and each.free[1] >= memory):
            used.append(node)
            if not (left := _fill(node, batch, left)):
                break
        while left:
            zone = min(opened, key=opened.__getitem__) if batch.zone is None else batch.zone
            opened[zone] += 1
            unfilled[node := Node(room, zone)] = None
            used.append(node)
            left = _fill(node, batch, left)
        for node in (each for each in used if not smallest.within(each.free)):
            del unfilled[node]
    # Gardener deals nodes out in turn, so the fullest zone decides.
    return max((0, *((count - 1) * len(zones) + index + 1 for index, count in enumerate(opened.values()) if count)))


def _fill(node: Node, batch: Batch, left: int) -> int:
    while left and batch.fits_on(node):
        node.add(batch.demand)
        left -= 1
    return left


def _can_be_placed(pods: Sequence[Batch], nodes: Sequence[Node], steps: Iterator[int]) -> bool:
    if not pods:
        return True
    unlike = {(each.zone, *each.free, frozenset(+each.marks)): each for each in nodes if pods[0].fits_on(each)}
    for node in unlike.values():
        if next(steps, None) is None:
            return False
        node.add(pods[0].demand)
        if _can_be_placed(pods[1:], nodes, steps):
            return True
        node.add(pods[0].demand, -1)
    return False
