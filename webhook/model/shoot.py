"""The fields of a Shoot that the decisions read."""

import math
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from typing import Any, NamedTuple

import msgspec
from msgspec import field

from webhook.model.bulk import ABSENT, Json
from webhook.model.errors import InputError, Problem
from webhook.model.keys import Int32
from webhook.model.kubelet import NO_KUBELET, Kubelet, Wire, parse_custom
from webhook.model.record import NO_RECORD, RECORD_ANNOTATION, Record, read_record
from webhook.model.schema import salvage
from webhook.model.text import quote, shorten

GROUP = "core.gardener.cloud"
SHOOT, CLOUD_PROFILE, NAMESPACED_CLOUD_PROFILE = "Shoot", "CloudProfile", "NamespacedCloudProfile"
HA_ANNOTATION = "shoot-admission/ha"
WORKERS_PATH = "spec.provider.workers"


class ProfileRef(NamedTuple):
    kind: str
    name: str
    namespace: str = ""

    def __str__(self) -> str:
        return f"{self.kind if self.kind == NAMESPACED_CLOUD_PROFILE else CLOUD_PROFILE} {quote(self.name)}"


class Image(Wire, frozen=True):
    name: str = ""
    version: str = ""


class Machine(Wire, frozen=True):
    type: str = ""
    architecture: str = ""
    image: Image = Image()


class Volume(Wire, frozen=True):
    name: str = ""
    type: str = ""
    size: str = ""
    encrypted: bool | None = None


class Cri(Wire, frozen=True):
    name: str = ""


class Present(Wire, frozen=True):
    """A map whose content does not matter."""


class SystemComponents(Wire, frozen=True):
    allow: bool = True


class WorkerKubernetes(Wire, frozen=True):
    version: str = ""
    kubelet: Kubelet | None = None


class Worker(Wire, frozen=True):
    name: str = ""
    minimum: Int32 = 0
    maximum: Int32 = 0
    zones: list[str] = []
    labels: msgspec.Raw = ABSENT
    annotations: dict[str, str] = {}
    machine: Machine = Machine()
    volume: Volume = Volume()
    data_volumes: list[Volume] = []
    kubelet_data_volume_name: str = ""
    provider_config: msgspec.Raw = ABSENT
    cri: Cri = Cri()
    max_surge: Int32 | str | None = None
    max_unavailable: Int32 | str | None = None
    control_plane: Present | None = None
    system_components: SystemComponents = SystemComponents()
    update_strategy: str = ""
    kubernetes: WorkerKubernetes | None = None

    @property
    def kubelet(self) -> Kubelet | None:
        return self.kubernetes.kubelet if self.kubernetes else None


class Provider(Wire, frozen=True):
    type: str = ""
    workers: list[Worker] = []


class ControllerManager(Wire, frozen=True):
    node_cidr_mask_size: Int32 | None = field(default=None, name="nodeCIDRMaskSize")
    node_cidr_mask_size_ipv6: Int32 | None = field(default=None, name="nodeCIDRMaskSizeIPv6")


class KubeProxy(Wire, frozen=True):
    enabled: bool = True
    mode: str = ""


class Kubernetes(Wire, frozen=True):
    version: str = ""
    kubelet: Kubelet | None = None
    kube_controller_manager: ControllerManager = ControllerManager()
    kube_proxy: KubeProxy = KubeProxy()


class Networking(Wire, frozen=True):
    type: str = ""
    pods: str = ""
    nodes: str = ""
    ip_families: list[str] = []


class FailureTolerance(Wire, frozen=True):
    type: str = ""


class HighAvailability(Wire, frozen=True):
    failure_tolerance: FailureTolerance = FailureTolerance()


class ControlPlane(Wire, frozen=True):
    high_availability: HighAvailability | None = None


class NodeLocalDns(Wire, frozen=True):
    enabled: bool = False


class ShootComponents(Wire, frozen=True):
    node_local_dns: NodeLocalDns = field(default=NodeLocalDns(), name="nodeLocalDNS")


class Maintenance(Wire, frozen=True):
    confine_spec_update_rollout: bool = False


class ProfileReference(Wire, frozen=True):
    kind: str = ""
    name: str = ""


class ProfileChoice(Wire, frozen=True):
    cloud_profile: ProfileReference = ProfileReference()
    cloud_profile_name: str = ""

    def profile_ref(self, namespace: str) -> ProfileRef:
        reference = self.cloud_profile
        if not reference.name:
            return ProfileRef(CLOUD_PROFILE, self.cloud_profile_name)
        if reference.kind == NAMESPACED_CLOUD_PROFILE:
            return ProfileRef(reference.kind, reference.name, namespace)
        return ProfileRef(reference.kind or CLOUD_PROFILE, reference.name)


class Spec(ProfileChoice, frozen=True):
    region: str = ""
    seed_name: str = ""
    provider: Provider = Provider()
    kubernetes: Kubernetes = Kubernetes()
    networking: Networking = Networking()
    control_plane: ControlPlane = ControlPlane()
    system_components: ShootComponents = ShootComponents()
    maintenance: Maintenance = Maintenance()


class PendingUpdates(Wire, frozen=True):
    auto_in_place_update: list[str] = []
    manual_in_place_update: list[str] = []


class InPlaceUpdates(Wire, frozen=True):
    pending_worker_updates: PendingUpdates = PendingUpdates()


class Named(Wire, frozen=True):
    name: str = ""


class Rotation(Wire, frozen=True):
    pending_workers_rollouts: list[Named] = []


class Rotations(Wire, frozen=True):
    certificate_authorities: Rotation = Rotation()
    service_account_key: Rotation = Rotation()


class Credentials(Wire, frozen=True):
    rotation: Rotations = Rotations()


class Status(Wire, frozen=True):
    credentials: Credentials = Credentials()
    in_place_updates: InPlaceUpdates = InPlaceUpdates()


class ManagedFields(Wire, frozen=True):
    operation: str = ""
    fields_v1: msgspec.Raw = ABSENT


class Metadata(Wire, frozen=True):
    name: str = ""
    namespace: str = ""
    deletion_timestamp: str = ""
    labels: dict[str, str] = {}
    annotations: dict[str, str] = {}
    managed_fields: list[ManagedFields] = []
    generation: int = 0
    resource_version: str = ""


NO_METADATA = Metadata()


class ShootWire(Wire, frozen=True):
    metadata: Metadata = NO_METADATA
    spec: Spec = Spec()
    status: Status = Status()


def _float_or_text(text: str) -> float | str:
    """A number beyond a float's range stays text, so that the field that holds it can be named."""
    return number if math.isfinite(number := float(text)) else text


_decode = msgspec.json.Decoder(ShootWire, dec_hook=parse_custom).decode
_decode_any = msgspec.json.Decoder(float_hook=_float_or_text).decode


class Shoot:
    """A Shoot, read from a JSON object. Fields that cannot be read count as absent and are in `problems`."""

    __slots__ = ("_source", "kubelet", "metadata", "namespace", "problems", "spec", "status", "workers")

    def __init__(self, source: Callable[[], Json], namespace: str = "", wire: ShootWire | None = None) -> None:
        """`wire` is what `source` gives, if the caller has decoded it already."""
        self._source = source
        self.problems: list[Problem] = []
        try:
            wire = wire or self._read(source())
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise InputError(f"the Shoot is not valid JSON: {shorten(str(error), 200)}") from None
        self.metadata, self.spec, self.status = wire.metadata, wire.spec, wire.status
        self.namespace = wire.metadata.namespace or namespace
        self.workers = wire.spec.provider.workers
        self.kubelet = wire.spec.kubernetes.kubelet or NO_KUBELET

    @classmethod
    def parse(cls, text: Json, namespace: str = "") -> "Shoot":
        return cls(lambda: text, namespace)

    @classmethod
    def of(cls, document: dict[str, Any], namespace: str = "") -> "Shoot":
        return cls.parse(msgspec.json.encode(document), namespace)

    def rewritten(self, document: dict[str, Any]) -> "Shoot":
        """As an admission plugin leaves it, which does not change who wrote what."""
        return Shoot.of(document, self.namespace).managed_by(self.metadata.managed_fields)

    def managed_by(self, managers: list[ManagedFields]) -> "Shoot":
        shoot = copy(self)
        if managers != self.metadata.managed_fields:
            shoot.metadata = msgspec.structs.replace(self.metadata, managed_fields=managers)
        return shoot

    def _read(self, text: Json) -> ShootWire:
        """Gardener sends no wrong type. One that a CRD has stored must not cost the Shoot its values, or lock it."""
        with suppress(msgspec.ValidationError):
            return _decode(text)
        self.problems = salvage(document := _decode_any(text), ShootWire)
        return _decode(msgspec.json.encode(document))

    def text(self) -> Json:
        return self._source()

    def document(self) -> dict[str, Any]:
        """The whole object, decoded anew."""
        try:
            document: dict[str, Any] = _decode_any(self._source())
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise InputError(f"the Shoot is not valid JSON: {shorten(str(error), 200)}") from None
        return document

    def whole_spec(self) -> Any:
        """With its unknown fields."""
        return self.document().get("spec")

    def same_but_blocks(self, other: "Shoot") -> bool:
        """Whether the two have the same `spec`, apart from the pools' kubelet blocks."""
        return bool(self._spec_without_blocks() == other._spec_without_blocks())

    def _spec_without_blocks(self) -> Any:
        spec = self.whole_spec()
        for worker in spec["provider"]["workers"] if spec and self.workers else ():
            if isinstance(worker, dict) and isinstance(kubernetes := worker.pop("kubernetes", None) or {}, dict):
                worker["kubernetes"] = {key: value for key, value in kubernetes.items() if key != "kubelet"}
        return spec

    @property
    def profile_ref(self) -> ProfileRef:
        return self.spec.profile_ref(self.namespace)

    @property
    def failure_tolerance(self) -> str | None:
        availability = self.spec.control_plane.high_availability
        return availability.failure_tolerance.type if availability else None

    def record(self) -> Record:
        """What the webhook wrote into it. Empty if the annotation is absent or unreadable."""
        return read_record(self.metadata.annotations.get(RECORD_ANNOTATION)) or NO_RECORD

    def workers_by_name(self) -> dict[str, Worker]:
        """Of pools that share a name, the first."""
        return {worker.name: worker for worker in reversed(self.workers)}

    def kubelet_of(self, worker: Worker) -> Kubelet:
        """The block that the pool's nodes get. A pool's own replaces the Shoot's; they are not merged."""
        return (worker.kubernetes and worker.kubernetes.kubelet) or self.kubelet
