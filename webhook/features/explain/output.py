"""The results of `explain`."""

import sys
from collections.abc import Sequence
from typing import Any

from webhook.admission.sizing.allocatable import ESTIMATE, estimated_capacity
from webhook.cli.data import finding_json, print_json, print_yaml
from webhook.cli.findings import say_findings
from webhook.cli.impact import impact_lines
from webhook.cli.terminal import Styled, note, say, span_text, table
from webhook.features.explain.explanation import Explanation, PoolExplanation
from webhook.features.explain.keep import Pin
from webhook.fleet.adoption import Adoption
from webhook.fleet.capacity import Span
from webhook.fleet.result import Result
from webhook.gardener.defaults import eviction, max_pods, reserved_memory
from webhook.model.amounts import amount
from webhook.model.keys import MAX_PODS
from webhook.model.quantity import approximate

_A_PIN = "What each pool runs today. Writing it into the pool replaces no node, and makes it yours."
_HOW_TO_PIN = (
    "Copy the pools that you want to pin into your manifest. If you have none, send all of this with:",
    "  kubectl apply --server-side --field-manager=keep -f FILE",
)
_ONLY_IN_THE_MANIFEST = (
    "Copy the pools that you want to pin into your manifest, which `kubectl apply view-last-applied` prints. "
    "Applied by itself, this would drop the rest of the Shoot."
)
_BAR_WIDTH = 50
_BAR_COLOURS = ("magenta", "yellow", "green")


def shoot_json(result: Result, explanation: Explanation) -> dict[str, Any]:
    return {
        "file": result.origin.file,
        "namespace": result.namespace,
        "name": result.name,
        "stored": bool(result.preview and result.preview.stored),
        "scopes": explanation.scopes,
        "notes": explanation.notes,
        "pools": [_pool_json(pool) for pool in explanation.pools],
        "findings": [finding_json(ruling) for ruling in result.rulings],
    }


def say_shoot(result: Result, explanation: Explanation, first: bool) -> None:
    if not first:
        say()
    stored = ", as stored" if result.preview and result.preview.stored else ""
    say(Styled(f"Shoot {result.title}", bold=True), stored, "" if explanation.pools else ": workerless")
    if explanation.scopes:
        say(f"  scopes: {', '.join(explanation.scopes)}")
    for text in explanation.notes:
        say("  ", Styled("note", "cyan"), f": {text}")
    say_findings(result)
    for pool in explanation.pools:
        _say_pool(pool)
    if any(each.allocatable for each in explanation.pools):
        say("  ", Styled("note", "cyan"), f": {ESTIMATE}")


def print_pin_as_json(pin: Pin) -> None:
    print_json(pin.patch)
    for text in pin.notes if pin.may_be_sent else (_ONLY_IN_THE_MANIFEST, *pin.notes):
        note(text)


def print_pin(pin: Pin, first: bool) -> None:
    how = _HOW_TO_PIN if pin.may_be_sent else [_ONLY_IN_THE_MANIFEST]
    for line in (*([] if first else ["---"]), *(f"# {each}" for each in (_A_PIN, *how, *pin.notes))):
        say(line)
    print_yaml(pin.patch)


def _pool_json(each: PoolExplanation) -> dict[str, Any]:
    worker = each.pool.worker
    return {
        "name": worker.name,
        "machineType": worker.machine.type,
        "ha": bool(each.pool.ha),
        "haReason": each.ha_reason,
        "zones": [{"name": zone, **span._asdict()} for zone, span in each.zones],
        "kubeReserved": {key: value.value.text for key, value in each.values.items() if key != MAX_PODS},
        "maxPods": max_pods(each.pool.kubelet),
        "sources": {key: value.source for key, value in each.values.items()},
        "arithmetic": {key: value.why for key, value in each.values.items()},
        "allocatable": each.allocatable.to_json() if each.allocatable else None,
        "allocatableIsEstimate": True,
        "weightedNodes": each.weighted_nodes._asdict(),
        "adoption": each.adoption,
        "stale": each.adoption is Adoption.STALE,
        "impact": each.impact and each.impact.to_json(),
        "hold": each.hold and each.hold.to_json(),
    }


def _say_pool(each: PoolExplanation) -> None:
    pool, worker, machine = each.pool, each.pool.worker, each.pool.machine
    size = f"{machine.cpu_milli / 1000:g} CPU, {approximate(machine.memory)}" if machine else "unknown to the profile"
    say()
    say("  ", Styled(str(pool), bold=True), f": {worker.machine.type} ({size})")
    say(f"    {'HA' if pool.ha else 'not HA'}: {each.ha_reason}")
    zones = ", ".join(f"{zone} {span_text(span)}" for zone, span in each.zones)
    nodes = Span(worker.minimum, worker.maximum)
    weighted = "" if each.weighted_nodes == nodes else f", weighted {span_text(each.weighted_nodes)}"
    say(f"    nodes: {span_text(nodes)}{f' ({zones})' if zones else ''}{weighted}")
    rows = [(key, amount(key, value.value), value.source, value.why) for key, value in each.values.items()]
    table((), rows, indent="    ")
    if each.refresh:
        say("    ", Styled(each.adoption.replace("-", " "), "yellow"), f": a refresh gives {each.refresh}")
    for line in impact_lines(each.impact) if each.impact else ():
        say(f"      {line}")
    if each.adoption is Adoption.STATIC:
        say("    left on Gardener's values: its machine type is below reservation.staticBelow")
    if each.hold:
        say("    ", Styled(str(each.hold), "cyan"))
    if machine and each.allocatable:
        sizes = (
            reserved_memory(pool.kubelet).value,
            eviction(pool.kubelet, machine.memory).of(estimated_capacity(machine.memory)),
            each.allocatable.memory,
        )
        _say_bar(sizes, each.allocatable.cpu_milli)


def _say_bar(sizes: Sequence[int], cpu_milli: int) -> None:
    marks = "█▒░" if (sys.stdout.encoding or "").lower() == "utf-8" else "#+."
    total = max(sum(max(size, 0) for size in sizes), 1)
    widths = [max(round(size * _BAR_WIDTH / total), 1) if size > 0 else 0 for size in sizes]
    widths[widths.index(max(widths))] += _BAR_WIDTH - sum(widths)
    say(
        "    ", *(Styled(mark * width, colour) for mark, width, colour in zip(marks, widths, _BAR_COLOURS, strict=True))
    )
    labels = [
        f" {name} {approximate(size)}  "
        for name, size in zip(("reserved", "eviction", "allocatable"), sizes, strict=True)
    ]
    legend = [
        part
        for mark, colour, label in zip(marks, _BAR_COLOURS, labels, strict=True)
        for part in (Styled(mark, colour), Styled(label))
    ]
    say("    ", *legend, f"and {cpu_milli}m CPU")
