"""Kubernetes' workloads and what they run on, as manifests or as `kubectl get` prints them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, NamedTuple, TypeAlias

from pydantic import Field, StrictInt

from webhook.fleet.pods import volumes
from webhook.fleet.pods.apart import Described, keep_off_each_others_nodes, spread_over_zones
from webhook.fleet.pods.demand import MAX_PODS, Demand, Instance, Placement, Resources
from webhook.fleet.pods.left_out import LeftOut, is_custom
from webhook.fleet.pods.limits import LimitRanges
from webhook.fleet.pods.nodes import RealNode, read_node
from webhook.fleet.pods.objects import Metadata, Object, Reference
from webhook.fleet.pods.spec import PodSpec
from webhook.model.base import Model
from webhook.model.errors import InputError
from webhook.model.markup.documents import Document
from webhook.model.settings import dig
from webhook.model.text import shorten

_Count: TypeAlias = Annotated[StrictInt, Field(ge=0)]
_TEMPLATE = ("spec", "template")
_TEMPLATES = {
    **dict.fromkeys(
        ("Deployment", "StatefulSet", "ReplicaSet", "ReplicationController", "DaemonSet", "Job"), _TEMPLATE
    ),
    "CronJob": ("spec", "jobTemplate", *_TEMPLATE),
    "Pod": (),
}
_GRANDPARENTS = {"ReplicaSet": "Deployment", "Job": "CronJob"}


class _Key(NamedTuple):
    kind: str
    namespace: str
    name: str

    @property
    def path(self) -> str:
        return shorten(f"{self.namespace}/{self.name}".removeprefix("/"), 320)


class _Template(Object):
    spec: PodSpec


class _Scale(Model):
    replicas: _Count = 1
    parallelism: _Count = 1
    completions: _Count | None = None
    volume_claim_templates: tuple[volumes.Claim, ...] = ()


class _Autoscaler(Model):
    scale_target_ref: Reference
    min_replicas: _Count = 1
    max_replicas: _Count


class _Workload(NamedTuple):
    key: _Key
    owner: _Key | None
    template: _Template
    scale: _Scale
    is_stored: bool


class _Likeness(NamedTuple):
    owner: _Key
    requests: Resources
    placement: Placement
    has_unseen_volume: bool


class Workloads:
    def __init__(self) -> None:
        self._found: dict[_Key, _Workload] = {}
        self._autoscalers: dict[tuple[str, str], dict[str, _Autoscaler]] = defaultdict(dict)
        self._volumes, self._limits = volumes.Volumes(), LimitRanges()
        self.nodes: dict[str, RealNode] = {}
        self.left_out = LeftOut()

    def __len__(self) -> int:
        return len(self._found)

    def read(self, kind: str, document: Document) -> None:
        if is_custom(document):
            self.left_out.add(kind, document)
        elif kind in _TEMPLATES:
            self._read_workload(kind, document)
        elif kind == "HorizontalPodAutoscaler":
            autoscaler = _Autoscaler.read_at(_at(document, "spec"))
            target, namespace = autoscaler.scale_target_ref, Object.read_at(document).metadata.namespace
            self._autoscalers[target.kind, target.name][namespace] = autoscaler
        elif kind == "Node":
            node = read_node(document)
            self.nodes[node.name] = node
        elif kind in volumes.KINDS:
            self._volumes.read(kind, document)
        elif kind == "LimitRange":
            self._limits.read(document)
        else:
            self.left_out.add(kind, document)

    def as_specified(self) -> list[Demand]:
        """An owner among the objects stands for its pods, and can be scaled."""
        return self._demands(self._topmost())

    def as_they_run(self) -> list[Demand]:
        """Pods stand for their owner. One that has none among the objects counts as specified."""
        pods = [each for each in self._found.values() if each.key.kind == "Pod"]
        seen = {owner for each in pods for owner in _ancestors(each.owner)}
        others = (each for each in self._topmost() if each.key.kind != "Pod" and each.key not in seen)
        return self._demands([*pods, *others])

    def _read_workload(self, kind: str, document: Document) -> None:
        if _is_over(document.value):
            return
        path, metadata = _TEMPLATES[kind], Object.read_at(document).metadata
        template = _Template.read_at(_at(document, *path))
        scale = _Scale.read_at(_at(document, *path[:-1])) if path else _ONE
        key = _Key(kind, metadata.namespace, metadata.name or f"#{len(self._found) + 1}")
        self._found[key] = _Workload(key, _owner(metadata), template, scale, "status" in document.value)

    def _topmost(self) -> Iterator[_Workload]:
        found = self._found
        return (each for each in found.values() if not any(owner in found for owner in _ancestors(each.owner)))

    def _demands(self, workloads: Iterable[_Workload]) -> list[Demand]:
        alike: dict[_Likeness, Described] = {}
        for workload in workloads:
            for likeness, minimum, maximum in self._replicas(workload):
                if likeness not in alike:
                    alike[likeness] = _described(likeness, workload)
                demand = alike[likeness].demand
                demand.minimum, demand.maximum = demand.minimum + minimum, demand.maximum + maximum
                if workload.key.kind == "Pod":
                    demand.instances.append(Instance(workload.key.path, workload.template.spec.node_name))
        if (pods := sum(each.demand.maximum for each in alike.values())) > MAX_PODS:
            raise InputError(f"the workloads have {pods} pods, and a cluster at most {MAX_PODS}")
        for each in alike.values():
            spread_over_zones(each)
        keep_off_each_others_nodes(list(alike.values()))
        return [each.demand for each in alike.values()]

    def _replicas(self, workload: _Workload) -> Iterator[tuple[_Likeness, int, int]]:
        """With their fewest and their most. Those of a StatefulSet differ in their volumes."""
        key, spec = workload.key, workload.template.spec
        is_pod = key.kind == "Pod"
        requests = spec.requests({} if is_pod and workload.is_stored else self._limits.defaults(key.namespace))
        plain = _Likeness((is_pod and workload.owner) or key, requests, spec.placement(), False)
        shared = self._with_claims(plain, dict.fromkeys(spec.claims()))
        (minimum, maximum), templates = self._range(workload), workload.scale.volume_claim_templates

        def replica(ordinal: int) -> _Likeness:
            return self._with_claims(shared, {f"{each.metadata.name}-{key.name}-{ordinal}": each for each in templates})

        if not templates:
            yield shared, minimum, maximum
            return
        bound = list(map(replica, range(min(maximum, self._volumes.most_claims))))
        fewest, most = Counter(bound[:minimum]), Counter(bound)
        fewest[replica(maximum)] += max(minimum - len(bound), 0)
        most[replica(maximum)] += maximum - len(bound)
        yield from ((each, fewest[each], number) for each, number in most.items() if number or not maximum)

    def _with_claims(self, pods: _Likeness, claims: dict[str, Any]) -> _Likeness:
        """Each claim with its template, if it has one."""
        for name, template in claims.items():
            bound = self._volumes.of_volume(pods.owner.namespace, name)
            needs = self._volumes.of_class(pods.owner.namespace, name, template) if bound is None else bound
            pods = pods._replace(
                placement=pods.placement._replace(needs=(*pods.placement.needs, *needs)),
                has_unseen_volume=pods.has_unseen_volume or bound is None,
            )
        return pods

    def _range(self, workload: _Workload) -> tuple[int, int]:
        key, scale = workload.key, workload.scale
        if key.kind in ("Job", "CronJob"):
            return 0, min(scale.parallelism, scale.completions or scale.parallelism)
        # One of the two manifests may leave its namespace to kubectl.
        named = self._autoscalers.get((key.kind, key.name), {})
        other = named.get("") if key.namespace else next(iter(named.values()), None)
        if autoscaler := named.get(key.namespace, other):
            return min(autoscaler.min_replicas, autoscaler.max_replicas), autoscaler.max_replicas
        return scale.replicas, scale.replicas


_ONE = _Scale.model_construct()


def _described(likeness: _Likeness, first: _Workload) -> Described:
    owner, spec = likeness.owner, first.template.spec
    demand = Demand(f"{shorten(owner.kind)} {owner.path}", likeness.requests, 0, 0, likeness.placement)
    demand.on_every_node, demand.nvidia = owner.kind == "DaemonSet", spec.nvidia()
    demand.has_unseen_volume, demand.unmodelled = likeness.has_unseen_volume, list(spec.unmodelled())
    if spec.names_a_node and not first.is_stored:
        demand.unmodelled.append("the name of a node")
    return Described(demand, owner.namespace, first.template.metadata.labels, spec)


def _owner(metadata: Metadata) -> _Key | None:
    """A static pod belongs to its node, is named after that, and comes back on the next one."""
    owner = next(iter(metadata.owner_references), None)
    if owner and owner.kind == "Node":
        return _Key("DaemonSet", metadata.namespace, metadata.name.removesuffix(f"-{owner.name}"))
    return _Key(owner.kind, metadata.namespace, owner.name) if owner else None


def _ancestors(owner: _Key | None) -> Iterator[_Key]:
    """A controller names what it makes after itself."""
    if owner:
        yield owner
        if owner.kind in _GRANDPARENTS:
            yield _Key(_GRANDPARENTS[owner.kind], owner.namespace, owner.name.rpartition("-")[0])


def _is_over(value: Any) -> bool:
    conditions = dig(value, "status", "conditions")
    listed = conditions if isinstance(conditions, list) else []
    holding = [dig(each, "type") for each in listed if dig(each, "status") == "True"]
    return dig(value, "status", "phase") in ("Succeeded", "Failed") or "Complete" in holding or "Failed" in holding


def _at(document: Document, *path: str) -> Document:
    for index, key in enumerate(path):
        if not isinstance(dig(document.value, key), dict):
            raise InputError("is required", field=".".join(path[: index + 1]), line=document.line_of(""))
        document = document.child(key)
    return document
