"""The results of `audit`."""

import csv
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from webhook.cli.render.data import errors_json, finding_json, print_json
from webhook.cli.render.explain import span_text
from webhook.cli.render.terminal import ACTION_COLOURS, Styled, say, table
from webhook.model.errors import InputError
from webhook.model.quantity import approximate
from webhook.model.text import count, printable
from webhook.planning.audit import ShootAudit, summarize
from webhook.planning.capacity import Span

_CSV_COLUMNS = (
    *("namespace", "name", "type", "pool", "rule", "action", "field", "message"),
    *("weightedNodesMinimum", "weightedNodesMaximum", "nodesReplacedMinimum", "nodesReplacedMaximum"),
    *("memoryBytesMinimum", "memoryBytesMaximum", "command"),
)


def as_text(audits: Sequence[ShootAudit], errors: Sequence[InputError]) -> None:
    for each in audits:
        if each.rulings or each.static_pools or each.refreshes:
            _say_shoot(each)
    summary = summarize(audits)
    say(Styled(f"{count(summary.shoots, 'Shoot')}, {summary.denied} with a deny finding", bold=True))
    if summary.findings:
        rows = [(rule, action, str(number)) for (rule, action), number in summary.findings.most_common()]
        table(("RULE", "ACTION", "FINDINGS"), rows, indent="  ")
    say(f"  pools on Gardener's static default: {summary.static_pools}")
    say(f"  stale pools: {summary.stale_pools}")
    say(f"  weighted nodes: {span_text(summary.weighted_nodes)}")
    if summary.refreshed_pools:
        cost = _cost(summary.nodes_replaced, summary.memory_reserved)
        say(f"  a refresh of {count(summary.refreshed_pools, 'pool')} {cost}")


def as_json(audits: Sequence[ShootAudit], errors: Sequence[InputError]) -> None:
    summary = summarize(audits)
    by_rule: Counter[str] = Counter()
    for (rule, _), number in summary.findings.items():
        by_rule[rule] += number
    totals = {
        "shoots": summary.shoots,
        "denied": summary.denied,
        "findingsByRule": dict(by_rule.most_common()),
        "staticDefaultPools": summary.static_pools,
        "stalePools": summary.stale_pools,
        "weightedNodes": summary.weighted_nodes._asdict(),
        "refresh": {"pools": summary.refreshed_pools, **_cost_json(summary.nodes_replaced, summary.memory_reserved)},
    }
    print_json({"results": [_shoot_json(each) for each in audits], "summary": totals, "errors": errors_json(errors)})


def as_csv(audits: Sequence[ShootAudit], errors: Sequence[InputError]) -> None:
    writer = csv.DictWriter(sys.stdout, _CSV_COLUMNS, lineterminator="\n")
    writer.writeheader()
    for each in audits:
        for row in _rows(each):
            cells = {"namespace": each.namespace, "name": each.name, **row}
            writer.writerow({column: _inert(cell) if isinstance(cell, str) else cell for column, cell in cells.items()})
    sys.stdout.flush()


def _say_shoot(each: ShootAudit) -> None:
    say(Styled(f"{each.namespace}/{each.name}".removeprefix("/"), bold=True))
    for ruling in each.rulings:
        say("  ", Styled(ruling.action.value, ACTION_COLOURS[ruling.action]), f": {ruling.field}: {ruling.text}")
    if each.static_pools:
        say(f"  on Gardener's static default: {', '.join(each.static_pools)}")
    for pool in each.refreshes:
        say(f"  {'stale' if pool.stale else 'not adopted'}: {pool.name}: {pool.changes}")
    if each.refreshes:
        say(f"  a refresh {_cost(each.nodes_replaced, each.memory_reserved)}:")
        say(f"    {each.command or '(the gate, the selector or the mode rules it out)'}")
    say()


def _cost(nodes: Span, memory: Span) -> str:
    verb, sign = ("frees", -1) if max(memory) <= 0 and min(memory) < 0 else ("newly reserves", 1)
    sizes = " to ".join(approximate(int(sign * bound)) for bound in dict.fromkeys(memory))
    return f"replaces {span_text(nodes)} nodes and {verb} {sizes} of memory"


def _cost_json(nodes: Span, memory: Span) -> dict[str, Any]:
    return {"nodesReplaced": nodes._asdict(), "memoryBytes": memory._asdict()}


def _shoot_json(each: ShootAudit) -> dict[str, Any]:
    refresh = {
        "pools": {pool.name: pool.changes for pool in each.refreshes},
        **_cost_json(each.nodes_replaced, each.memory_reserved),
        "command": each.command,
    }
    return {
        "namespace": each.namespace,
        "name": each.name,
        "findings": [finding_json(ruling) for ruling in each.rulings],
        "staticDefaultPools": each.static_pools,
        "stalePools": each.stale_pools,
        "weightedNodes": each.weighted_nodes._asdict(),
        "refresh": refresh if each.refreshes else None,
    }


def _rows(each: ShootAudit) -> Iterator[dict[str, Any]]:
    def bounds(name: str, span: Span) -> dict[str, float]:
        return {f"{name}Minimum": span.minimum, f"{name}Maximum": span.maximum}

    yield {"type": "shoot", **bounds("weightedNodes", each.weighted_nodes), "command": each.command}
    for ruling in each.rulings:
        yield {
            "type": "finding",
            "rule": ruling.rule,
            "action": ruling.action.value,
            "field": ruling.field,
            "message": ruling.text,
        }
    yield from ({"type": "static-default", "pool": name} for name in each.static_pools)
    for pool in each.refreshes:
        cost = bounds("nodesReplaced", pool.nodes_replaced) | bounds("memoryBytes", pool.memory_reserved)
        yield {"type": "stale" if pool.stale else "not-adopted", "pool": pool.name, "message": pool.changes, **cost}


def _inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
