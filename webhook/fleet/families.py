"""What the name of a machine type says, by the naming schemes of AWS, Azure and GCP."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from webhook.model.profile import MachineType
from webhook.model.quantity import GI


class Kind(IntEnum):
    """In the order of preference."""

    RECENT = 0
    """General-purpose, compute- or memory-optimised."""
    VARIANT = 1
    """The same with extras, such as local disks. Also any name of another scheme."""
    OLDER = 2
    SPECIAL = 3
    """Burstable, bare-metal, storage, HPC and confidential types."""
    NVIDIA = 4
    OLDER_NVIDIA = 5
    ACCELERATOR = 6


_GENERATION = r"(?P<generation>\d)"
_SCHEMES = (  # The first match wins.
    # AWS: FAMILY GENERATION ATTRIBUTES . SIZE
    (r"(g4ad|dl\d|f\d|inf\d|trn\d|vt\d)[-\w]*\.[-\w]+", Kind.ACCELERATOR),
    (r"[gp][23]\w*\.\w+", Kind.OLDER_NVIDIA),
    (rf"(g|gr|p){_GENERATION}[-\w]*\.(?!metal)[-\w]+", Kind.NVIDIA),
    (r"[-\w]+\.metal[-\w]*|(t|d|h|i|im|is|hpc)\d\w*\.\w+", Kind.SPECIAL),
    (r"[mcr](?P<generation>[6-9])[iag]\.\w+", Kind.RECENT),
    (r"[mcr](?P<generation>[6-9])[-\w]*\.\w+", Kind.VARIANT),
    (rf"[amcrxz]{_GENERATION}\w*\.\w+|u[-\w]+\.\w+", Kind.OLDER),
    # Azure: Standard_ FAMILY CORES FEATURES _v GENERATION
    (r"Standard_(NP|PB|NG|NM|\w+_(MI300X|V710)|NV\d+as_v4).*", Kind.ACCELERATOR),
    (r"Standard_N[CDV]\d+[a-z]*(_v[23])?", Kind.OLDER_NVIDIA),
    (rf"Standard_N[CDV]\w+?(_v{_GENERATION})?", Kind.NVIDIA),
    (r"Standard_(B|L|H|S|DC|EC)[-\w]+", Kind.SPECIAL),
    (r"Standard_[DEF]\d+[ap]?[lm]?s_v(?P<generation>[5-9])", Kind.RECENT),
    (r"Standard_[DEF]\d+[a-z]*_v(?P<generation>[5-9])", Kind.VARIANT),
    (rf"Standard_[-\w]+?(_v{_GENERATION})?", Kind.OLDER),
    # GCP: SERIES GENERATION - SHAPE - CORES
    (r"ct\d\w*-[-\w]+", Kind.ACCELERATOR),
    (rf"[ag]{_GENERATION}x?-(standard|\w+gpu)-[-\w]+", Kind.NVIDIA),
    (r"\w+-[-\w]+-metal|e2-(micro|small|medium)|f1-micro|g1-small|[hz]\dd?-[-\w]+", Kind.SPECIAL),
    (r"[nc](?P<generation>[2-9])[ad]?-(standard|highcpu|highmem)-\d+", Kind.RECENT),
    (r"[enct](?P<generation>[2-9])[ad]?-(standard|highcpu|highmem)-[-\w]+", Kind.VARIANT),
    (rf"[nm]{_GENERATION}-(standard|highcpu|\w+mem\w*)-\d+", Kind.OLDER),
)

_VOLUME_TYPES = ("gp3", "StandardSSD_LRS", "pd-balanced", "cloud_essd")
_ONLY_HYPERDISKS = re.compile(r"[a-z][4-9][a-z]?-[-\w]+|c3-[-\w]+-metal")


class Standing(NamedTuple):
    """Less is better."""

    kind: int
    age: int


def standing(machine: MachineType, *, wants_gpu: bool) -> Standing:
    kind, generation = _read(machine.name)
    if wants_gpu:
        return Standing({Kind.NVIDIA: 0, Kind.OLDER_NVIDIA: 1, Kind.ACCELERATOR: 3}.get(kind, 2), -generation)
    return Standing(max(kind, Kind.NVIDIA) if machine.gpu else kind, -generation)


def notional_cost(machine: MachineType) -> float:
    """In cores. Clouds charge about as much for one as for 8Gi, or for a twentieth of a GPU."""
    return machine.cpu_milli / 1000 + machine.memory / GI / 8 + machine.gpu * 20


def is_nvidia(machine: MachineType) -> bool | None:
    """None if its name does not say."""
    return {Kind.NVIDIA: True, Kind.OLDER_NVIDIA: True, Kind.ACCELERATOR: False}.get(_read(machine.name)[0])


def has_the_make(machine: MachineType, nvidia: bool | None) -> bool:
    """Of the GPUs that a pod asks for, as far as both say."""
    return nvidia is None or is_nvidia(machine) in (None, nvidia)


def usual_volume_types(machine_type: str) -> tuple[str, ...]:
    return ("hyperdisk-balanced", *_VOLUME_TYPES) if _ONLY_HYPERDISKS.fullmatch(machine_type) else _VOLUME_TYPES


@lru_cache(maxsize=4096)
def _read(name: str) -> tuple[Kind, int]:
    for pattern, kind in _SCHEMES:
        if match := re.fullmatch(pattern, name):
            return kind, int(match.groupdict().get("generation") or 0)
    return Kind.VARIANT, 0
