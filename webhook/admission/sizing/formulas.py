"""The reservation formulas. All but one step of GKE's are in integers, so that results are equal to the byte."""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from webhook.gardener.defaults import DEFAULT_MAX_PODS, STAMP
from webhook.model.config import FormulaName
from webhook.model.keys import CPU, EPHEMERAL_STORAGE, MEMORY, PID
from webhook.model.quantity import GI, MI, Quantity, approximate
from webhook.model.text import count


class Node(NamedTuple):
    cpu_milli: int
    memory: int
    pods: int = DEFAULT_MAX_PODS
    disk: int | None = None


class Term(NamedTuple):
    value: Quantity
    arithmetic: str


Terms: TypeAlias = Mapping[str, Term]

_PERCENT_BY_BAND = (25, 20, 10, 6, 2)


def gardener(node: Node) -> Terms:
    """The GKE formula as Gardener's own plugin rounds it."""
    if node.memory < GI:
        return {CPU: _core_share(_whole_cores(node)), MEMORY: _mebibytes(255, "255Mi below 1Gi")}
    bands = list(_bands(node.memory, (4 * GI, 8 * GI, 16 * GI, 128 * GI)))
    total = sum(size // (100 // share) if share >= 10 else size // 100 * share for share, size in bands)
    arithmetic = " + ".join(f"{share}% of {approximate(size)}" for share, size in bands)
    return {CPU: _core_share(_whole_cores(node)), MEMORY: Term(Quantity.of_bytes(total), arithmetic)}


def gke(node: Node) -> Terms:
    """The same bands as GKE itself has them, in thousands of MiB."""
    cpu = _core_share(_whole_cores(node))
    if node.pods > DEFAULT_MAX_PODS:
        cpu = Term(Quantity.of_milli(cpu.value.milli + 400), f"{cpu.arithmetic} + 400m above 110 pods")
    memory = _gke_memory(node.memory // MI)
    if node.disk is None:
        return {CPU: cpu, MEMORY: memory}
    disk = node.disk // GI
    storage = Quantity.of_bytes(min(disk // 2, 6 + int(0.35 * disk), 100) * GI)
    arithmetic = f"min(50% of {disk}Gi, 6Gi + 35% of {disk}Gi, 100Gi)"
    return {CPU: cpu, MEMORY: memory, EPHEMERAL_STORAGE: Term(storage, arithmetic)}


@lru_cache(maxsize=2048)
def _gke_memory(mebibytes: int) -> Term:
    if mebibytes <= 1000:
        return _mebibytes(255, "255Mi up to 1000Mi")
    bands = list(_bands(mebibytes, (4000, 8000, 16000, 128000)))
    arithmetic = " + ".join(f"{share}% of {size}Mi" for share, size in bands)
    return _mebibytes(sum(share * size for share, size in bands) // 100, arithmetic)


def gke_pods(node: Node) -> Terms:
    """GKE's, capped by what the node's pods can need."""
    terms = gke(node)
    cpu, memory = terms[CPU], terms[MEMORY].value.value // MI
    return {
        **terms,
        CPU: Term(Quantity.of_milli(min(cpu.value.milli, 1000)), f"{cpu.arithmetic}, at most 1000m"),
        MEMORY: _mebibytes(min(memory, 15 * node.pods + 500), f"min({memory}Mi, 15Mi x {node.pods} pods + 500Mi)"),
    }


def eks(node: Node) -> Terms:
    return {
        CPU: _core_share(_whole_cores(node)),
        MEMORY: _mebibytes(11 * node.pods + 255, f"11Mi x {node.pods} pods + 255Mi"),
        EPHEMERAL_STORAGE: _mebibytes(1024, "fixed"),
    }


def aks(node: Node) -> Terms:
    cores, size = _whole_cores(node), node.memory // MI
    milli = (0, 60, 100, 120)[cores] if cores < 4 else 100 + 10 * cores
    return {
        CPU: Term(
            Quantity.of_milli(milli),
            f"for {count(cores, 'core')}" if cores < 4 else f"100m + 10m x {cores} cores",
        ),
        MEMORY: _mebibytes(
            min(20 * node.pods + 50, size // 4), f"min(20Mi x {node.pods} pods + 50Mi, 25% of {size}Mi)"
        ),
    }


def static(node: Node) -> Terms:
    return {key: Term(STAMP[key], "fixed") for key in (CPU, MEMORY)}


FORMULAS: Mapping[FormulaName, Callable[[Node], Terms]] = {
    "gardener": gardener,
    "gke": gke,
    "gke-pods": gke_pods,
    "eks": eks,
    "aks": aks,
    "static": static,
}


@lru_cache(maxsize=2048)
def reserve(formula: FormulaName, node: Node) -> Terms:
    return {**FORMULAS[formula](node), PID: Term(STAMP[PID], "fixed")}


def _whole_cores(node: Node) -> int:
    """A fraction of a core counts only up to the second."""
    return max(0, -(-node.cpu_milli // 1000) if node.cpu_milli <= 2000 else node.cpu_milli // 1000)


@lru_cache(maxsize=256)
def _core_share(cores: int) -> Term:
    if cores <= 4:
        steps = (60, 10, 5, 5)[:cores]
        arithmetic = f"{' + '.join(f'{step}m' for step in steps)} for {count(cores, 'core')}"
        return Term(Quantity.of_milli(sum(steps)), arithmetic)
    return Term(Quantity.of_milli(80 + (cores - 4) * 5 // 2), f"80m for 4 cores + 2.5m x {cores - 4} more")


def _bands(size: int, ends: tuple[int, ...]) -> Iterator[tuple[int, int]]:
    """The percentage of each band that the size reaches, and how much of the size lies in it."""
    for share, start, end in zip(_PERCENT_BY_BAND, (0, *ends), (*ends, size), strict=True):
        if size > start:
            yield share, min(size, end) - start


def _mebibytes(size: int, arithmetic: str) -> Term:
    return Term(Quantity.of_bytes(size * MI), arithmetic)
