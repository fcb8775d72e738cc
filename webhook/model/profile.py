"""CloudProfiles and NamespacedCloudProfiles, indexed once so that no request searches them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Literal

import msgspec
from pydantic import Field

from webhook.model.base import Model, QuantityField
from webhook.model.errors import InputError, Problem
from webhook.model.overrides import OVERRIDE_ANNOTATION, Override, Overrides
from webhook.model.shoot import CLOUD_PROFILE, NAMESPACED_CLOUD_PROFILE, Json, ProfileRef
from webhook.model.spelling import Names


class _Capabilities(Model):
    architecture: tuple[str, ...] = ()


class _MachineType(Model):
    name: str
    cpu: QuantityField
    memory: QuantityField
    gpu: QuantityField | None = None
    usable: bool = True
    architecture: str = ""
    capabilities: _Capabilities | None = None
    kube_reserved: Any = None


class _Zone(Model):
    name: str
    unavailable_machine_types: frozenset[str] = frozenset()


class _Region(Model):
    name: str
    zones: tuple[_Zone, ...] = ()


class _Capability(Model):
    name: str
    values: tuple[str, ...] = ()


class _Limits(Model):
    max_nodes_total: int | None = None


class _Parent(Model):
    name: str = ""


class _Spec(Model):
    machine_types: tuple[_MachineType, ...] = ()
    machine_capabilities: tuple[_Capability, ...] = ()
    regions: tuple[_Region, ...] = ()
    limits: _Limits | None = None
    parent: _Parent | None = None


class _Status(Model):
    cloud_profile_spec: _Spec | None = None


class _Metadata(Model):
    name: str
    namespace: str = ""
    resource_version: str = ""
    annotations: dict[str, str | None] = Field(default_factory=dict)


class _Document(Model):
    kind: Literal["CloudProfile", "NamespacedCloudProfile"]
    metadata: _Metadata
    spec: _Spec = Field(default_factory=_Spec)
    status: _Status | None = None


@dataclass(frozen=True, slots=True)
class MachineType:
    name: str
    cpu_milli: int
    memory: int
    gpu: int = 0
    architecture: str = "amd64"
    usable: bool = True


_shared = lru_cache(maxsize=16384)(MachineType)
"""Each NamespacedCloudProfile repeats all of its parent's machine types."""

Region = Mapping[str, frozenset[str]]
"""Each zone, with the machine types that it lacks."""


@dataclass(frozen=True, eq=False)
class Catalog:
    """What a profile offers."""

    machine_types: Mapping[str, MachineType]
    regions: Mapping[str, Region]
    max_nodes: int | None
    architecture: str = ""
    """That of every machine type without a capability of its own, if `machineCapabilities` has only one."""
    uncommitted: frozenset[str] = frozenset()
    """Those machine types."""

    @cached_property
    def machine_type_names(self) -> Names:
        return Names(name for name, machine in self.machine_types.items() if machine.usable)

    @cached_property
    def region_names(self) -> Names:
        return Names(self.regions)

    @cached_property
    def region_of_zone(self) -> Mapping[str, str]:
        return {zone: name for name, region in reversed(list(self.regions.items())) for zone in region}

    def over(self, parent: "Catalog") -> "Catalog":
        """`MergeCloudProfiles`."""
        names = self.uncommitted if parent.architecture else ()
        defaulted = {name: replace(self.machine_types[name], architecture=parent.architecture) for name in names}
        return Catalog(
            {**parent.machine_types, **self.machine_types, **defaulted},
            {**parent.regions, **self.regions},
            self.max_nodes or parent.max_nodes,
        )


@dataclass(frozen=True, eq=False)
class Profile:
    ref: ProfileRef
    resource_version: str
    own: Catalog
    """What its `spec` lists."""
    catalog: Catalog | None
    """What Shoots may use. None for a NamespacedCloudProfile that is not reconciled yet."""
    overrides: Overrides
    reconciled: Overrides | None = None
    """Those in a NamespacedCloudProfile's status, where its own fields and its parent's are merged."""
    parent: ProfileRef | None = None
    parent_profile: "Profile | None" = None
    _winners: dict[str, Mapping[str, Override]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def _layers(self) -> list[Overrides]:
        layers = (self.overrides, self.reconciled, self.parent_profile and self.parent_profile.overrides)
        return [layer for layer in layers if layer]

    @cached_property
    def problems(self) -> list[Problem]:
        return list(dict.fromkeys(each for layer in self._layers for each in layer.problems))

    def overrides_for(self, machine: MachineType) -> Mapping[str, Override]:
        """The override that wins each key. Remembered, which the number of machine types bounds."""
        winners = self._winners.get(machine.name)
        if winners is None:
            ranked = [override for layer in self._layers for override in layer.matching(machine.name)]
            winners = self._winners[machine.name] = {key: each for each in reversed(ranked) for key in each.values}
        return winners

    def operators_overrides_for(self, machine: MachineType) -> Mapping[str, Override]:
        """Without a tenant's: those of the CloudProfile alone."""
        operators = self if self.ref.kind == CLOUD_PROFILE else self.parent_profile
        return operators.overrides_for(machine) if operators else {}

    def under(self, parent: "Profile | None") -> "Profile":
        """With the parent's overrides, which Gardener does not merge into the status."""
        return replace(self, parent_profile=parent) if parent else self

    def merged_with(self, parent: "Profile | None") -> "Profile":
        """As Gardener will reconcile it."""
        if parent is None:
            return self
        return replace(self, catalog=self.own.over(parent.own), reconciled=None, parent_profile=parent)


def parse_profile(kind: str, text: Json) -> Profile:
    """From the API server, whose lists may leave out the kind of their items."""
    try:
        return read_profile({**msgspec.json.decode(text, type=dict), "kind": kind})
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"not a JSON object: {error}") from None


def read_profile(document: Any) -> Profile:
    parsed = _Document.read(document)
    metadata, own = parsed.metadata, _catalog(parsed.spec)
    overrides = _overrides(metadata.annotations.get(OVERRIDE_ANNOTATION), parsed.spec, "spec")
    if parsed.kind == CLOUD_PROFILE:
        return Profile(ProfileRef(CLOUD_PROFILE, metadata.name), metadata.resource_version, own, own, overrides)

    merged = parsed.status.cloud_profile_spec if parsed.status else None
    reconciled = merged if merged and (merged.machine_types or merged.regions) else None
    return Profile(
        ProfileRef(NAMESPACED_CLOUD_PROFILE, metadata.name, metadata.namespace),
        metadata.resource_version,
        own,
        _catalog(reconciled) if reconciled else None,
        overrides,
        reconciled=_overrides(None, reconciled, "status.cloudProfileSpec") if reconciled else None,
        parent=ProfileRef(CLOUD_PROFILE, parsed.spec.parent.name) if parsed.spec.parent else None,
    )


def _overrides(annotation: str | None, spec: _Spec, path: str) -> Overrides:
    fields = (
        (f"{path}.machineTypes[{index}].kubeReserved", machine.name, machine.kube_reserved)
        for index, machine in enumerate(spec.machine_types)
        if machine.kube_reserved is not None
    )
    return Overrides(annotation, fields)


def _catalog(spec: _Spec) -> Catalog:
    defined = next((each.values for each in spec.machine_capabilities if each.name == "architecture"), ())
    return Catalog(
        {each.name: _machine_type(each, defined) for each in spec.machine_types},
        {each.name: {zone.name: zone.unavailable_machine_types for zone in each.zones} for each in spec.regions},
        (spec.limits.max_nodes_total or None) if spec.limits else None,
        defined[0] if len(defined) == 1 else "",
        frozenset(each.name for each in spec.machine_types if not (each.capabilities or each.architecture))
        if spec.parent
        else frozenset(),
    )


def _machine_type(wire: _MachineType, defined: tuple[str, ...]) -> MachineType:
    """`GetArchitecture`."""
    capable = (wire.capabilities.architecture if wire.capabilities else ()) or defined
    return _shared(
        name=wire.name,
        cpu_milli=wire.cpu.milli,
        memory=wire.memory.value,
        gpu=wire.gpu.value if wire.gpu else 0,
        architecture=capable[0] if len(capable) == 1 else wire.architecture or "amd64",
        usable=wire.usable,
    )
