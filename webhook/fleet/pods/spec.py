"""A pod's `spec`, as far as it decides where the pod can run."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any

from pydantic import Field

from webhook.fleet.pods.demand import Placement, Requirement, Resources, Terms, Toleration
from webhook.gardener.nodes import usual_label
from webhook.model.base import Model, QuantityField
from webhook.model.quantity import Quantity

RESOURCE = "resource "
"""Before the name of a resource that we do not count, it makes a label of the nodes that have it."""
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_GPUS = {"nvidia.com/gpu": True, "amd.com/gpu": False}
_STORAGE = "ephemeral-storage"
_COUNTED = ("cpu", "memory", "pods", _STORAGE, *_GPUS)


class _Expression(Model):
    key: str
    operator: str
    values: tuple[str, ...] = ()


class LabelSelector(Model):
    match_labels: dict[str, str] = Field(default_factory=dict)
    match_expressions: tuple[_Expression, ...] = ()

    def requirements(self) -> tuple[Requirement, ...]:
        equal = (Requirement(key, "In", (value,)) for key, value in self.match_labels.items())
        return (*equal, *(Requirement(each.key, each.operator, each.values) for each in self.match_expressions))

    def matches(self, labels: Mapping[str, str]) -> bool:
        return all(each.holds(labels) for each in self.requirements())


class _Resources(Model):
    requests: dict[str, QuantityField] = Field(default_factory=dict)
    limits: dict[str, QuantityField] = Field(default_factory=dict)

    @property
    def asked(self) -> dict[str, Quantity]:
        """The API server copies a limit into a request that is absent."""
        return self.limits | self.requests


class _Port(Model):
    container_port: int = 0
    host_port: int = 0
    protocol: str = "TCP"


class _Container(Model):
    resources: _Resources = _Resources()
    restart_policy: str = ""
    ports: tuple[_Port, ...] = ()


class _NodeTerm(Model):
    match_expressions: tuple[_Expression, ...] = ()
    match_fields: tuple[Any, ...] = ()


class NodeSelector(Model):
    node_selector_terms: tuple[_NodeTerm, ...] = ()

    def needs(self) -> tuple[Terms, ...]:
        terms = tuple(
            tuple(Requirement(usual_label(each.key), each.operator, each.values) for each in term.match_expressions)
            for term in self.node_selector_terms
        )
        return (terms,) if terms and all(terms) else ()


class _NodeAffinity(Model):
    required: Annotated[NodeSelector, Field(alias=_REQUIRED)] = NodeSelector()


class PodTerm(Model):
    topology_key: str = ""
    label_selector: LabelSelector | None = None
    namespaces: tuple[str, ...] = ()
    namespace_selector: Any = None


class _PodAffinity(Model):
    required: Annotated[tuple[PodTerm, ...], Field(alias=_REQUIRED)] = ()


class _Affinity(Model):
    node_affinity: _NodeAffinity = _NodeAffinity()
    pod_affinity: _PodAffinity = _PodAffinity()
    pod_anti_affinity: _PodAffinity = _PodAffinity()


class _Spread(PodTerm):
    when_unsatisfiable: str = "DoNotSchedule"
    min_domains: int = 1


class _Toleration(Model):
    key: str = ""
    operator: str = "Equal"
    value: str = ""
    effect: str = ""


class _Claim(Model):
    claim_name: str = ""


class _Volume(Model):
    persistent_volume_claim: _Claim | None = None


class PodSpec(Model):
    containers: tuple[_Container, ...]
    init_containers: tuple[_Container, ...] = ()
    resources: _Resources = _Resources()
    overhead: dict[str, QuantityField] = Field(default_factory=dict)
    node_selector: dict[str, str] = Field(default_factory=dict)
    affinity: _Affinity = _Affinity()
    tolerations: tuple[_Toleration, ...] = ()
    topology_spread_constraints: tuple[_Spread, ...] = ()
    host_network: bool = False
    volumes: tuple[_Volume, ...] = ()
    scheduler_name: str = "default-scheduler"
    runtime_class_name: str = ""
    resource_claims: tuple[Any, ...] = ()
    node_name: str = ""

    def requests(self, defaults: Mapping[str, Quantity] | None = None) -> Resources:
        """`PodRequests`: an init container runs beside the sidecars before it, and the containers beside them all.

        `defaults` are those of a LimitRange, for each container.
        """

        def asked_by(container: _Container) -> Resources:
            return amounts({**(defaults or {}), **container.resources.asked})

        sidecars = starting = Resources()
        for container in self.init_containers:
            together = sidecars.plus(asked_by(container))
            starting = starting.at_least(together)
            sidecars = together if container.restart_policy == "Always" else sidecars
        total = Resources.combined(sum, [sidecars, *map(asked_by, self.containers)]).at_least(starting)
        pod, stated = amounts(self.resources.asked), self.resources.requests
        cpu = pod.cpu_milli if "cpu" in stated else total.cpu_milli or pod.cpu_milli
        memory = pod.memory if "memory" in stated else total.memory or pod.memory
        total = Resources(cpu, memory, total.gpu, 1, total.storage)
        return total.plus(amounts(self.overhead)) if self.overhead else total

    def claims(self) -> list[str]:
        return [each.persistent_volume_claim.claim_name for each in self.volumes if each.persistent_volume_claim]

    def nvidia(self) -> bool | None:
        return next((_GPUS[name] for name in self._resource_names() if name in _GPUS), None)

    def host_ports(self) -> set[tuple[int, str]]:
        ports = (port for container in self.containers for port in container.ports)
        taken = ((each.container_port if self.host_network else each.host_port, each.protocol) for each in ports)
        return {each for each in taken if each[0]}

    def placement(self) -> Placement:
        selected = (
            *(Requirement(usual_label(key), "In", (value,)) for key, value in self.node_selector.items()),
            *(Requirement(label, "Exists") for label in resource_labels(self._resource_names())),
        )
        tolerations = (
            Toleration(each.key, None if each.operator == "Exists" else each.value, each.effect)
            for each in self.tolerations
        )
        needs = self.affinity.node_affinity.required.needs()
        return Placement(((selected,), *needs) if selected else needs, tuple(tolerations))

    def unmodelled(self) -> Iterator[str]:
        features = {
            "pod affinity": self.affinity.pod_affinity.required,
            "another scheduler": self.scheduler_name != "default-scheduler",
            "a RuntimeClass, which may add overhead and selectors": self.runtime_class_name,
            "resource claims": self.resource_claims,
        }
        yield from (name for name, used in features.items() if used)

    @property
    def names_a_node(self) -> bool:
        return bool(
            self.node_name
            or any(each.match_fields for each in self.affinity.node_affinity.required.node_selector_terms)
        )

    def _resource_names(self) -> list[str]:
        asked = (each.resources.asked for each in (*self.init_containers, *self.containers))
        return list(dict.fromkeys(name for amounts in asked for name, amount in amounts.items() if amount.nanos))


def amounts(asked: Mapping[str, Quantity]) -> Resources:
    """Of a container's requests, or of what a node has."""
    if not asked:
        return Resources()
    cpu = asked["cpu"].milli if "cpu" in asked else 0
    memory, pods, storage = (asked[name].value if name in asked else 0 for name in ("memory", "pods", _STORAGE))
    gpus = sum(asked[name].value for name in _GPUS if name in asked)
    return Resources(cpu, memory, gpus, pods, storage).at_least(Resources())


def resource_labels(names: Iterable[str]) -> list[str]:
    return [RESOURCE + name for name in names if name not in _COUNTED]
