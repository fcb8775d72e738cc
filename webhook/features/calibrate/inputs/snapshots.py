"""Usage samples from saved Prometheus responses and from kubelets' `stats/summary`."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import Field

from webhook.features.calibrate.inputs.prometheus import machine_type_in, node_in
from webhook.features.calibrate.inputs.samples import read_samples
from webhook.features.calibrate.recommendation import Sample
from webhook.gardener.nodes import INSTANCE_TYPE
from webhook.inputs.files import STDIN, read_chunks, read_text, reading
from webhook.model.base import Model
from webhook.model.errors import InputError
from webhook.model.markup.documents import Document, read_documents
from webhook.model.settings import dig
from webhook.model.text import quote

_SERVICES = ("kubelet", "runtime")
_MAX_BYTES = 256 * 2**20
_MAX_CORES = 16
"""A response does not say its unit. No kubelet uses more cores than this, and none fewer bytes."""


class _Series(Model):
    metric: dict[str, str] = Field(default_factory=dict)
    values: tuple[tuple[float, float], ...] = ()
    value: tuple[float, float] | None = None


class _Cpu(Model):
    time: datetime
    usage_nano_cores: int | None = None


class _Memory(Model):
    working_set_bytes: int | None = None


class _Container(Model):
    name: str
    cpu: _Cpu | None = None
    memory: _Memory = _Memory()


class _Summary(Model):
    node_name: str
    system_containers: tuple[_Container, ...] = ()


class Snapshots:
    """The machine type of a node may come from any of the files, so nothing is given out before all are read."""

    def __init__(self, label: str, default_type: str | None) -> None:
        self._label, self._default_type = label, default_type
        self.notes: Counter[str] = Counter()
        self._types: dict[str, str] = {}
        self._usage: dict[tuple[bool, str, float], dict[str, float]] = defaultdict(dict)
        """By resource (true for CPU), node and time: the use of each service."""

    def samples(self, paths: Sequence[str]) -> Iterator[Sample]:
        for file in _files(paths):
            if not _is_structured(file):
                yield from read_samples(file)
                continue
            with reading(file):
                for document in read_documents(read_text(file, _MAX_BYTES)):
                    for each in document.items():
                        self._read(each)
        for (is_cpu, node, time), services in self._usage.items():
            if not (machine_type := self._types.get(node) or self._default_type):
                advice = "add the output of `kubectl get nodes -o json` to --samples, or give --machine-type"
                raise InputError(f"the machine type of node {quote(node)} is not known; {advice}")
            used = sum(services.values())
            yield time, node, machine_type, used if is_cpu else None, None if is_cpu else used

    def _read(self, document: Document) -> None:
        value = document.value
        if isinstance(dig(value, "items"), list):
            for item in document.child("items").items():
                self._read(item)
        elif machine_type := dig(value, "metadata", "labels", INSTANCE_TYPE):
            self._types[str(dig(value, "metadata", "name"))] = str(machine_type)
        elif dig(value, "node", "nodeName"):
            self._read_summary(document.child("node"))
        elif isinstance(dig(value, "data", "result"), list):
            for series in document.child("data").child("result").items():
                self._read_series(_Series.read_at(series), series.line_of(""))
        elif dig(value, "kind") != "Node":
            cause = dig(value, "error") or "it is no Prometheus response, stats/summary or list of Nodes"
            raise InputError(str(cause)[:300], line=document.line_of(""))

    def _read_summary(self, document: Document) -> None:
        summary = _Summary.read_at(document)
        services = [each for each in summary.system_containers if each.name in _SERVICES and each.cpu]
        if not (times := [each.cpu.time.timestamp() for each in services if each.cpu]):
            raise InputError(
                f"the summary of {quote(summary.node_name)} has no kubelet or runtime", line=document.line_of("")
            )
        for name in set(_SERVICES).difference(each.name for each in services):
            self.notes[f'a summary lacks the system container "{name}", so the measured usage is too low'] += 1
        for each in services:
            if each.cpu and each.cpu.usage_nano_cores is not None:
                self._add(True, summary.node_name, times[0], each.name, each.cpu.usage_nano_cores / 1e9)
            if each.memory.working_set_bytes is not None:
                self._add(False, summary.node_name, times[0], each.name, each.memory.working_set_bytes)

    def _read_series(self, series: _Series, line: int) -> None:
        labels, points = series.metric, [*series.values, *filter(None, [series.value])]
        name, node = labels.get("__name__", ""), node_in(labels)
        if machine_type := machine_type_in(labels, self._label):
            self._types[node] = machine_type
        if name.endswith("_total"):
            raise InputError(f"{quote(name)} is a counter; save its rate()", line=line)
        if name != "kube_node_labels":
            is_cpu = "memory" not in name and not any(_MAX_CORES < value < math.inf for _, value in points)
            for time, value in points:
                self._add(is_cpu, node, time, _service(labels), value)

    def _add(self, is_cpu: bool, node: str, time: float, service: str, amount: float) -> None:
        if 0 <= amount < 1e19 and math.isfinite(time):
            self._usage[is_cpu, node, time][service] = amount


def _service(labels: Mapping[str, Any]) -> str:
    return str(labels.get("id") or labels.get("container") or "")


def _files(paths: Sequence[str]) -> Iterator[str]:
    for path in paths:
        if path != STDIN and Path(path).is_dir():
            yield from (str(each) for each in sorted(Path(path).rglob("[!.]*")) if each.is_file())
        else:
            yield path


def _is_structured(file: str) -> bool:
    """JSON or YAML, and no CSV. What can be read only once is taken for CSV."""
    if file == STDIN or not Path(file).is_file():
        return False
    if file.lower().endswith((".json", ".yaml", ".yml")):
        return True
    with reading(file):
        return next(read_chunks(file), "").lstrip().startswith(("{", "[", "apiVersion:", "---"))
