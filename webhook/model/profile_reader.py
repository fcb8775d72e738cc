"""Profiles from JSON, at a bounded cost. NamespacedCloudProfiles share what their status repeats of their parent."""

from collections.abc import Mapping
from dataclasses import replace
from hashlib import sha256
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import msgspec
from msgspec import Raw, field

from webhook.model.bulk import ABSENT, Json, weigh
from webhook.model.errors import InputError
from webhook.model.keys import Int32
from webhook.model.kubelet import Wire
from webhook.model.overrides import OVERRIDE_ANNOTATION, Overrides
from webhook.model.profile import Catalog, MachineType, Profile, Region, layered
from webhook.model.quantity import MAX_INT64, Quantity
from webhook.model.schema import read_strictly
from webhook.model.shoot import CLOUD_PROFILE, NAMESPACED_CLOUD_PROFILE, Named, ProfileRef


class _Limits(NamedTuple):
    machine_types: int
    values: int
    """In the machine types, the regions and the capabilities together."""


_TENANTS, _OPERATORS = _Limits(4096, 40_000), _Limits(16_384, 1_000_000)
MAX_NAME_LENGTH = 128


class _Capabilities(Wire, frozen=True):
    architecture: tuple[str, ...] = ()


class _MachineType(Wire, frozen=True):
    name: str
    cpu: Quantity
    memory: Quantity
    gpu: Quantity | None = None
    usable: bool = True
    architecture: str = ""
    capabilities: _Capabilities = _Capabilities()
    kube_reserved: Any = None


class _Zone(Wire, frozen=True):
    name: str
    unavailable_machine_types: tuple[str, ...] = ()


class _Region(Wire, frozen=True):
    name: str
    zones: tuple[_Zone, ...] = ()


class _Capability(Wire, frozen=True):
    name: str
    values: tuple[str, ...] = ()


class _NodeLimits(Wire, frozen=True):
    max_nodes_total: Int32 | None = None


class _Spec(Wire, frozen=True):
    machine_types: Raw = ABSENT
    machine_capabilities: Raw = ABSENT
    regions: Raw = ABSENT
    limits: _NodeLimits | None = None
    parent: Named | None = None


class _Status(Wire, frozen=True):
    cloud_profile_spec: _Spec | None = None


class _Annotations(Wire, frozen=True):
    overrides: str | None = field(default=None, name=OVERRIDE_ANNOTATION)


class _Metadata(Wire, frozen=True):
    name: str = ""
    generate_name: str = ""
    namespace: str = ""
    resource_version: str = ""
    annotations: _Annotations | None = None


class _Version(Wire, frozen=True):
    name: str = ""
    namespace: str = ""
    resource_version: str = ""


class _Head(Wire, frozen=True):
    metadata: _Version = _Version()


class _Document(Wire, frozen=True):
    metadata: _Metadata
    spec: _Spec | None = None
    status: _Status | None = None


class _MachineTypes(dict[str, MachineType]):
    overrides: list[tuple[int, str, Any]]
    uncommitted: frozenset[str]


class _Regions(dict[str, Region]):
    pass


_shared_machine_types: WeakValueDictionary[tuple[bytes, tuple[str, ...]], _MachineTypes] = WeakValueDictionary()
_shared_regions: WeakValueDictionary[bytes, _Regions] = WeakValueDictionary()


def read_profile(document: Mapping[str, Any]) -> Profile:
    try:
        return parse_whole(document["kind"], msgspec.json.encode(document))
    except UnicodeError:
        raise InputError("a string holds half of a surrogate pair") from None


def parse_whole(kind: str, text: bytes) -> Profile:
    return replace(parse_profile(kind, text), text=text)


def identify(kind: str, text: Json) -> tuple[ProfileRef, str]:
    """An object's reference and resource version, without the cost of reading the rest."""
    metadata = read_strictly(text, _Head, "").metadata
    return ProfileRef(kind, metadata.name, metadata.namespace), metadata.resource_version


def tenants_bytes(text: Json) -> int:
    """How much there is to read in its `spec` and its overrides."""
    return _own_bytes(read_strictly(text, _Document, ""))


def _own_bytes(document: _Document) -> int:
    spec, overrides = document.spec or _Spec(), (document.metadata.annotations or _Annotations()).overrides
    return len(spec.machine_types) + len(spec.regions) + len(spec.machine_capabilities) + len(overrides or "")


def parse_profile(kind: str, text: Json, *, with_status: bool = True) -> Profile:
    """The API server's lists may leave out the kind of their items."""
    document = read_strictly(text, _Document, "")
    metadata, spec = document.metadata, document.spec or _Spec()
    if not (metadata.name or metadata.generate_name):
        raise InputError("is required", field="metadata.name")
    own, fields = _catalog(spec, "spec", _OPERATORS if kind == CLOUD_PROFILE else _TENANTS)
    annotation = (metadata.annotations or _Annotations()).overrides
    if kind == CLOUD_PROFILE:
        return Profile(
            ProfileRef(kind, metadata.name), metadata.resource_version, own, own, Overrides(annotation, fields)
        )
    overrides = Overrides(annotation, fields, tenants=True)

    merged = document.status.cloud_profile_spec if document.status and with_status else None
    catalog, fields = _catalog(merged, "status.cloudProfileSpec", _OPERATORS, own) if merged else (None, [])
    return Profile(
        ProfileRef(NAMESPACED_CLOUD_PROFILE, metadata.name, metadata.namespace),
        metadata.resource_version,
        own,
        catalog if catalog and (catalog.machine_types or catalog.regions) else None,
        overrides,
        Overrides(None, fields) if fields else None,
        ProfileRef(CLOUD_PROFILE, spec.parent.name) if spec.parent else None,
        _own_bytes(document),
    )


def _catalog(
    spec: _Spec, path: str, limits: _Limits, own: Catalog | None = None
) -> tuple[Catalog, list[tuple[str, str, Any]]]:
    """With the path, machine type and content of each `machineTypes[].kubeReserved`."""
    lists = {
        "machineTypes": spec.machine_types,
        "regions": spec.regions,
        "machineCapabilities": spec.machine_capabilities,
    }
    if sum(map(len, lists.values())) > limits.values:
        weights = {name: weigh(raw) for name, raw in lists.items()}
        if sum(weights.values()) > limits.values:
            message = f"its lists have more than {limits.values} values; remove some"
            raise InputError(message, field=f"{path}.{max(weights, key=weights.__getitem__)}")
    capabilities = _list(spec.machine_capabilities, _Capability, f"{path}.machineCapabilities")
    defined = next((each.values for each in capabilities if each.name == "architecture"), ())

    at = f"{path}.machineTypes"
    items = _list(spec.machine_types, Raw, at)
    if len(items) > limits.machine_types:
        raise InputError(f"there are more than {limits.machine_types} machine types; remove some", field=at)
    added: list[Raw] = []
    if own and own.machine_types:
        named = list(zip(_list(spec.machine_types, Named, at), items, strict=True))
        added, items = (
            [raw for each, raw in named if (each.name in own.machine_types) is mine] for mine in (True, False)
        )
    shared, top = _machine_types(items, defined, at), _machine_types(added, defined, at)
    catalog = Catalog(
        layered(top, shared),
        _regions(spec.regions, f"{path}.regions"),
        (spec.limits.max_nodes_total or None) if spec.limits else None,
        next(iter(defined)) if len(defined) == 1 else "",
        shared.uncommitted if spec.parent else frozenset(),
    )
    return catalog, [
        (f"{at}[{index}].kubeReserved", name, raw) for index, name, raw in shared.overrides + top.overrides
    ]


def _list(raw: Raw, item: Any, path: str) -> list[Any]:
    return [] if raw == ABSENT else read_strictly(raw, list[item], path)


def _machine_types(items: list[Raw], defined: tuple[str, ...], path: str) -> _MachineTypes:
    text = b"[%b]" % b",".join(items)
    key = sha256(text).digest(), defined[:2]
    if (machines := _shared_machine_types.get(key)) is None:
        wires = read_strictly(text, list[_MachineType], path)
        for index, each in enumerate(wires):
            if (
                max(len(each.name), len(each.architecture), *map(len, each.capabilities.architecture[:1]))
                > MAX_NAME_LENGTH
            ):
                raise InputError(f"a name has more than {MAX_NAME_LENGTH} characters", field=f"{path}[{index}]")
        machines = _shared_machine_types[key] = _MachineTypes(
            {each.name: _machine_type(each, defined) for each in wires}
        )
        machines.overrides = [
            (i, each.name, each.kube_reserved) for i, each in enumerate(wires) if each.kube_reserved is not None
        ]
        machines.uncommitted = frozenset(
            each.name for each in wires if not (each.capabilities.architecture or each.architecture)
        )
    return machines


def _machine_type(wire: _MachineType, defined: tuple[str, ...]) -> MachineType:
    capable = wire.capabilities.architecture or defined  # `GetArchitecture`
    architecture = capable[0] if len(capable) == 1 else wire.architecture or "amd64"
    cpu, memory, gpu = _capacity(wire.cpu.milli), _capacity(wire.memory.value), wire.gpu.value if wire.gpu else 0
    return MachineType(wire.name, cpu, memory, gpu, architecture, wire.usable)


def _capacity(amount: int) -> int:
    """What is computed from any other might not be a quantity."""
    return 0 if amount < 0 else min(amount, MAX_INT64)


def _regions(raw: Raw, path: str) -> _Regions:
    if (regions := _shared_regions.get(key := sha256(raw).digest())) is None:
        regions = _shared_regions[key] = _Regions(
            {
                each.name: {zone.name: frozenset(zone.unavailable_machine_types) for zone in each.zones}
                for each in _list(raw, _Region, path)
            }
        )
    return regions
