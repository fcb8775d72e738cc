"""What a workload needs of nodes, in the scheduler's terms."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from operator import add, le, sub
from typing import NamedTuple, TypeAlias

from webhook.gardener.nodes import OF_EVERY_NODE

MAX_PODS = 150_000
"""Kubernetes' own limit for a cluster."""
ANY_STORAGE = 2**62
"""The room on a disk whose size is not known, or not chosen yet."""


class Resources(NamedTuple):
    cpu_milli: int = 0
    memory: int = 0
    gpu: int = 0
    pods: int = 0
    storage: int = 0

    def plus(self, other: "Resources", times: int = 1) -> "Resources":
        return Resources(*map(add, self, (each * times for each in other)))

    def minus(self, other: "Resources") -> "Resources":
        return Resources(*map(sub, self, other))

    def at_least(self, other: "Resources") -> "Resources":
        return Resources(*map(max, self, other))

    def within(self, room: Iterable[int]) -> bool:
        return all(map(le, self, room))

    @staticmethod
    def combined(how: Callable[[Iterable[int]], int], many: Iterable["Resources"]) -> "Resources":
        """Resource by resource, as by `sum`, `min` or `max`."""
        return Resources(*map(how, zip(*many, strict=True)))


class Requirement(NamedTuple):
    key: str
    operator: str
    values: tuple[str, ...] = ()

    def holds(self, labels: Mapping[str, str]) -> bool:
        if self.operator in ("Gt", "Lt"):
            try:
                distance = int(labels[self.key]) - int(self.values[0])
            except (LookupError, ValueError):
                return False
            return distance > 0 if self.operator == "Gt" else distance < 0
        found = labels.get(self.key) in self.values if self.operator in ("In", "NotIn") else self.key in labels
        return found == (self.operator in ("In", "Exists"))


Terms: TypeAlias = tuple[tuple[Requirement, ...], ...]
"""One must hold, with all of its requirements."""


class Taint(NamedTuple):
    key: str
    value: str
    effect: str


class Toleration(NamedTuple):
    key: str
    value: str | None
    """None for any."""
    effect: str

    def covers(self, taint: Taint) -> bool:
        return self.key in ("", taint.key) and self.value in (None, taint.value) and self.effect in ("", taint.effect)


class Placement(NamedTuple):
    needs: tuple[Terms, ...] = ()
    """All must be met: the node selector, the affinity, and that of each volume."""
    tolerations: tuple[Toleration, ...] = ()

    def selects(self, labels: Mapping[str, str]) -> bool:
        return all(any(all(each.holds(labels) for each in term) for term in terms) for terms in self.needs)

    def tolerates(self, taints: Iterable[Taint]) -> bool:
        hard = (each for each in taints if each.effect != "PreferNoSchedule")
        return all(any(toleration.covers(each) for toleration in self.tolerations) for each in hard)

    def requirements(self) -> Iterator[Requirement]:
        return (each for terms in self.needs for term in terms for each in term)

    def only(self, counts: Callable[[Requirement], bool]) -> "Placement":
        needs = (tuple(tuple(filter(counts, term)) for term in terms) for terms in self.needs)
        return self._replace(needs=tuple(terms for terms in needs if all(terms))) if self.needs else self

    @property
    def own_labels(self) -> tuple[tuple[str, str], ...]:
        """Those that its pool must be given, going by the first terms."""
        first = (each for terms in self.needs for each in terms[0] if each.key not in OF_EVERY_NODE)
        wanted = sorted(
            (each for each in first if each.operator in ("In", "Exists")), key=lambda each: -len(each.values)
        )
        return tuple(sorted({each.key: each.values[0] if each.values else "true" for each in wanted}.items()))


ANYWHERE = Placement(tolerations=(Toleration("", None, ""),))


class Instance(NamedTuple):
    name: str
    """Such as `shop/db-0`."""
    node: str = ""


@dataclass(eq=False, slots=True)
class Demand:
    """Pods that are alike."""

    name: str
    """Such as `Deployment shop/web`."""
    each: Resources
    minimum: int
    maximum: int
    placement: Placement = field(default_factory=Placement)
    on_every_node: bool = False
    nvidia: bool | None = None
    """The make of its GPUs."""
    zones: int = 1
    """How many it is spread over, where there are that many."""
    least_zones: int = 1
    has_unseen_volume: bool = False
    """One that is, or will be, bound to a zone that the input does not show."""
    marks: set[Hashable] = field(default_factory=set)
    shuns: set[Hashable] = field(default_factory=set)
    """It shares no node with a pod that has one of these marks, such as a host port."""
    instances: list[Instance] = field(default_factory=list)
    """Its Pods, if it was read from such."""
    unmodelled: list[str] = field(default_factory=list)

    @property
    def takes_a_node_each(self) -> bool:
        return not self.marks.isdisjoint(self.shuns)

    @property
    def short_name(self) -> str:
        return self.name.partition(" ")[2]
