"""As CSV: a row for each Shoot, finding, hold and pool."""

import csv
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from webhook.cli.configuration import configuration_used
from webhook.features.audit.output.data import pool_numbers
from webhook.features.audit.shoot import ShootAudit
from webhook.features.audit.totals import Summary
from webhook.fleet.capacity import Span
from webhook.fleet.impact.loss import Impact
from webhook.model.errors import InputError
from webhook.model.text import printable

_COLUMNS = (
    *("namespace", "name", "type", "pool", "rule", "action", "field", "message"),
    *("weightedNodesMinimum", "weightedNodesMaximum", "nodesReplacedMinimum", "nodesReplacedMaximum"),
    *("memoryBytesMinimum", "memoryBytesMaximum", "command", "purpose", "hibernated", "dependsOnWebhook"),
    *("machineType", "machineMemoryBytes", "reservedBytes", "wantedBytes", "shortfallBytes", "adoption"),
    *("needsReplaceGardenerDefault", "heldUntil", "outstanding", "memoryLostPercent", "extraNodesMinimum"),
    *("extraNodesMaximum", "extraMonthlyCostMinimum", "extraMonthlyCostMaximum", "risks", "stranded", "rolled"),
)


def as_csv(audits: Iterable[ShootAudit], summary: Summary, errors: Sequence[InputError]) -> None:
    writer = csv.DictWriter(sys.stdout, _COLUMNS, lineterminator="\n")
    writer.writeheader()
    for each in audits:
        shoot = {
            "namespace": each.namespace,
            "name": each.name,
            "purpose": each.purpose,
            "hibernated": _word(each.hibernated),
        }
        for row in _rows(each, summary.min_change):
            writer.writerow(
                {column: _inert(cell) if isinstance(cell, str) else cell for column, cell in (shoot | row).items()}
            )
    writer.writerow({"type": "configuration", "namespace": summary.namespace, "message": _inert(configuration_used())})
    sys.stdout.flush()


def _word(truth: bool) -> str:
    return "true" if truth else "false"


def _bounds(name: str, span: Span) -> dict[str, float]:
    return {f"{name}Minimum": span.minimum, f"{name}Maximum": span.maximum}


def _impact(impact: Impact) -> dict[str, Any]:
    return {
        "memoryLostPercent": impact.memory_lost_percent,
        **_bounds("extraNodes", impact.extra_nodes),
        **(_bounds("extraMonthlyCost", impact.extra_monthly_cost) if impact.extra_monthly_cost else {}),
        "risks": " ".join(impact.risks),
        "stranded": " ".join(impact.stranded),
    }


def _rows(each: ShootAudit, min_change: float) -> Iterator[dict[str, Any]]:
    yield {
        "type": "shoot",
        **_bounds("weightedNodes", each.weighted_nodes),
        "command": each.command,
        "message": "; ".join(each.notes),
        "dependsOnWebhook": _word(each.dependent),
        "needsReplaceGardenerDefault": _word(each.needs_option),
    }
    for ruling in each.rulings:
        yield {
            "type": "finding",
            "rule": ruling.rule,
            "action": ruling.action.value,
            "field": ruling.field,
            "message": ruling.text + (f" (exception for {ruling.exemption})" if ruling.exemption else ""),
        }
    yield from ({"type": "static-default", "pool": name} for name in each.static_pools)
    for name, hold in each.holds.items():
        yield {"type": "held", "pool": name, "message": str(hold), "heldUntil": hold.until}
    for pool in each.refreshes:
        cost = _bounds("nodesReplaced", pool.nodes_replaced) | _bounds("memoryBytes", pool.memory_reserved)
        yield {"type": "stale" if pool.stale else "not-adopted", "pool": pool.name, "message": pool.changes, **cost}
    for standing in each.pools:
        impact = _impact(each.impacts[standing.name]) if standing.name in each.impacts else {}
        flags = {
            "outstanding": _word(standing.is_outstanding(min_change)),
            "rolled": _word(standing.name in each.rolled),
        }
        yield {"type": "pool", "pool": standing.name, **pool_numbers(standing), **flags, **impact}


def _inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
