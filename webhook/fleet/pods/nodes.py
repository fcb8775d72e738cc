"""Real nodes, as `kubectl get` prints them."""

from typing import NamedTuple

from pydantic import Field

from webhook.fleet.pods.demand import Resources, Taint
from webhook.fleet.pods.objects import Object
from webhook.fleet.pods.spec import amounts, resource_labels
from webhook.gardener.nodes import HOSTNAME, POOL, usual_label
from webhook.model.base import Model, QuantityField
from webhook.model.errors import InputError
from webhook.model.markup.documents import Document

_CORDON = Taint("node.kubernetes.io/unschedulable", "", "NoSchedule")


class _Taint(Model):
    key: str
    value: str = ""
    effect: str = ""


class _Spec(Model):
    taints: tuple[_Taint, ...] = ()
    unschedulable: bool = False


class _Status(Model):
    capacity: dict[str, QuantityField] = Field(default_factory=dict)
    allocatable: dict[str, QuantityField] = Field(default_factory=dict)


class _Node(Object):
    spec: _Spec = _Spec()
    status: _Status = _Status()


class RealNode(NamedTuple):
    name: str
    labels: dict[str, str]
    taints: frozenset[Taint]
    capacity: Resources
    """Without the memory of its huge pages. Empty if it has not reported yet."""
    allocatable: Resources

    @property
    def pool(self) -> str:
        return self.labels.get(POOL, "")


def read_node(document: Document) -> RealNode:
    node = _Node.read_at(document)
    if not node.metadata.name:
        raise document.locate(InputError("is required", field="metadata.name"))
    capacity, allocatable = node.status.capacity, node.status.allocatable or node.status.capacity
    huge_pages = sum(size.value for name, size in capacity.items() if name.startswith("hugepages-"))
    labels = {usual_label(key): value for key, value in node.metadata.labels.items() if key != HOSTNAME}
    labels |= {key: value for key, value in node.metadata.labels.items() if key in labels}  # Over its synonyms.
    return RealNode(
        node.metadata.name,
        labels | dict.fromkeys(resource_labels(name for name, size in allocatable.items() if size.nanos), ""),
        frozenset(
            (
                *(Taint(each.key, each.value, each.effect) for each in node.spec.taints),
                *[_CORDON] * node.spec.unschedulable,
            )
        ),
        amounts(capacity).minus(Resources(memory=huge_pages)),
        amounts(allocatable),
    )
