"""As JSON."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from webhook.cli.configuration import configuration_json
from webhook.cli.data import errors_json, finding_json, print_json_stream
from webhook.features.plan.changes import PoolAction, PoolChange, PoolState, ShootAction
from webhook.features.plan.entries import Entry, Plan
from webhook.model.errors import InputError


def as_json(entries: Iterable[Entry], plan: Plan, errors: Sequence[InputError]) -> None:
    profiles: list[dict[str, Any]] = []

    def shoots() -> Iterator[dict[str, Any]]:
        for entry in entries:
            if entry.change:
                yield _entry_json(entry)
            else:
                profiles.append(_entry_json(entry))

    def others() -> dict[str, Any]:
        summary = {
            "shoots": {each: plan.shoots[each] for each in ShootAction},
            "pools": {each: plan.pools[each] for each in PoolAction},
            "denied": plan.denied,
            "disruptive": plan.disrupts,
            "strandedPods": len(plan.stranded) if plan.has_judged_pods else None,
            "monthlyCost": {side: cost._asdict() for side, cost in plan.cost.items()} if plan.priced else None,
        }
        return {"summary": summary, "profiles": profiles, **configuration_json(), "errors": errors_json(errors)}

    print_json_stream("shoots", shoots(), others)


def _entry_json(entry: Entry) -> dict[str, Any]:
    result = entry.result
    return {
        "namespace": entry.namespace,
        "name": entry.name,
        "file": result and result.origin.file,
        "action": entry.action,
        "allowed": not entry.denied,
        "takesEffect": (entry.change and entry.change.takes_effect) or None,
        "findings": [finding_json(each) | {"line": result.line(each.field)} for each in result.rulings]
        if result
        else [],
        "warnings": list(result.warnings) if result else [],
        "notes": entry.notes,
        "unjudged": list(entry.unjudged),
        "pools": [_pool_json(each) for each in entry.pools],
    }


def _pool_json(pool: PoolChange) -> dict[str, Any]:
    def both(show: Callable[[PoolState], Any]) -> dict[str, Any]:
        return {"before": pool.before and show(pool.before), "after": pool.after and show(pool.after)}

    return {
        "name": pool.name,
        "action": pool.action,
        "reasons": pool.reasons,
        "machineType": both(lambda each: each.machine_type),
        "nodes": both(lambda each: each.nodes._asdict()),
        "allocatable": both(lambda each: each.allocatable and each.allocatable.to_json()),
        "allocatableIsEstimate": pool.is_estimate,
        "monthlyCost": both(lambda each: each.monthly_cost and each.monthly_cost._asdict()),
        "impact": pool.impact and pool.impact.to_json(),
    }
