"""Where persistent volumes let their pods run."""

from pydantic import Field

from webhook.fleet.pods.demand import Requirement, Terms
from webhook.fleet.pods.objects import Object, Reference
from webhook.fleet.pods.spec import NodeSelector
from webhook.gardener.nodes import ZONE, usual_label
from webhook.model.base import Model
from webhook.model.markup.documents import Document

KINDS = ("PersistentVolume", "PersistentVolumeClaim", "StorageClass")


class _Affinity(Model):
    required: NodeSelector = NodeSelector()


class _VolumeSpec(Model):
    node_affinity: _Affinity = _Affinity()
    claim_ref: Reference = Reference()


class _Volume(Object):
    spec: _VolumeSpec = _VolumeSpec()

    def needs(self) -> tuple[Terms, ...]:
        """An older one has its zones in a label."""
        zones = [value.split("__") for key, value in self.metadata.labels.items() if usual_label(key) == ZONE]
        labelled = (((Requirement(ZONE, "In", tuple(each)),),) for each in zones[:1])
        return self.spec.node_affinity.required.needs() or tuple(labelled)


class _ClaimSpec(Model):
    volume_name: str = ""
    storage_class_name: str = ""


class Claim(Object):
    spec: _ClaimSpec = _ClaimSpec()


class _Values(Model):
    key: str
    values: tuple[str, ...] = ()


class _Topology(Model):
    match_label_expressions: tuple[_Values, ...] = Field(min_length=1)


class _Class(Object):
    allowed_topologies: tuple[_Topology, ...] = ()

    def terms(self) -> Terms:
        return tuple(
            tuple(Requirement(usual_label(each.key), "In", each.values) for each in topology.match_label_expressions)
            for topology in self.allowed_topologies
        )


class Volumes:
    def __init__(self) -> None:
        self._volumes: dict[str, _Volume] = {}
        self._bound: dict[tuple[str, str], _Volume] = {}
        self._claims: dict[tuple[str, str], Claim] = {}
        self._classes: dict[str, Terms] = {}

    def read(self, kind: str, document: Document) -> None:
        if kind == "PersistentVolume":
            volume = _Volume.read_at(document)
            self._volumes[volume.metadata.name] = volume
            self._bound[volume.spec.claim_ref.namespace, volume.spec.claim_ref.name] = volume
        elif kind == "PersistentVolumeClaim":
            claim = Claim.read_at(document)
            self._claims[claim.metadata.namespace, claim.metadata.name] = claim
        else:
            storage_class = _Class.read_at(document)
            self._classes[storage_class.metadata.name] = storage_class.terms()

    @property
    def most_claims(self) -> int:
        return len(self._claims) + len(self._bound)

    def of_volume(self, namespace: str, claim: str) -> tuple[Terms, ...] | None:
        """None if its volume is not among the objects."""
        found = self._claims.get((namespace, claim))
        volume = self._bound.get((namespace, claim)) or (self._volumes.get(found.spec.volume_name) if found else None)
        return volume.needs() if volume else None

    def of_class(self, namespace: str, claim: str, template: Claim | None = None) -> tuple[Terms, ...]:
        """Where a volume for that claim can be."""
        found = self._claims.get((namespace, claim), template)
        terms = self._classes.get(found.spec.storage_class_name) if found else None
        return (terms,) if terms else ()
