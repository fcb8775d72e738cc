"""As JSON."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from webhook.cli.configuration import configuration_used
from webhook.cli.data import errors_json, finding_json, print_json_stream
from webhook.features.audit.shoot import ShootAudit
from webhook.features.audit.totals import Summary, Totals
from webhook.fleet.adoption import Adoption, PoolStanding
from webhook.fleet.capacity import Span
from webhook.fleet.impact.loss import Risk
from webhook.model.errors import InputError


def as_json(audits: Iterable[ShootAudit], summary: Summary, errors: Sequence[InputError]) -> None:
    def others() -> dict[str, Any]:
        return {"summary": summary_json(summary), "configuration": configuration_used(), "errors": errors_json(errors)}

    print_json_stream("results", (_shoot_json(each, summary.min_change) for each in audits), others)


def summary_json(summary: Summary) -> dict[str, Any]:
    fleet, by_rule = summary.fleet, Counter[str]()
    for (rule, _), number in summary.findings.items():
        by_rule[rule] += number
    return {
        "namespace": summary.namespace or None,
        "shoots": fleet.shoots,
        "denied": fleet.denied,
        "hibernated": fleet.hibernated,
        "dependOnWebhook": fleet.dependent,
        "findingsByRule": dict(by_rule.most_common()),
        "staticDefaultPools": fleet.static_pools,
        "heldPools": fleet.held_pools,
        "needReplaceGardenerDefault": fleet.need_option,
        "withoutManagedFields": fleet.hide_writers,
        "withSkippedOverride": fleet.skip_override,
        "poolsByAdoption": {adoption: fleet.adoption[adoption] for adoption in Adoption},
        "rolledPools": fleet.rolled,
        "missingMemoryBytes": fleet.missing_memory,
        "weightedNodes": fleet.weighted_nodes._asdict(),
        "refresh": {"pools": fleet.refreshed_pools, **_cost_json(fleet.nodes_replaced, fleet.memory_reserved)},
        **migration_json(fleet, summary),
    }


def migration_json(totals: Totals, summary: Summary) -> dict[str, Any]:
    cost = totals.cost
    impact = {
        "pools": cost.pools,
        **_cost_json(cost.nodes_replaced, cost.memory),
        "extraNodes": cost.extra_nodes._asdict(),
        "extraMonthlyCost": cost.monthly._asdict() if summary.priced else None,
        "unpricedPools": cost.unpriced,
        "poolsByRisk": {risk: totals.risks[risk] for risk in Risk},
        "strandedPods": totals.stranded,
        "podsSeen": summary.sees_pods,
    }
    counts = {"pools": totals.pools, "outstandingPools": totals.outstanding, "mayFreezePools": totals.may_freeze}
    return {**counts, "percentDone": totals.percent_done, "impact": impact}


def pool_numbers(pool: PoolStanding) -> dict[str, Any]:
    return {
        "machineType": pool.machine_type,
        "machineMemoryBytes": pool.memory,
        "reservedBytes": pool.reserved,
        "wantedBytes": pool.wanted,
        "shortfallBytes": pool.shortfall,
        "adoption": pool.adoption,
    }


def _cost_json(nodes: Span, memory: Span) -> dict[str, Any]:
    return {"nodesReplaced": nodes._asdict(), "memoryBytes": memory._asdict()}


def _pool_json(pool: PoolStanding, shoot: ShootAudit, min_change: float) -> dict[str, Any]:
    impact = shoot.impacts.get(pool.name)
    return {
        "name": pool.name,
        **pool_numbers(pool),
        "hold": pool.hold and pool.hold.to_json(),
        "rolled": pool.name in shoot.rolled,
        "outstanding": pool.is_outstanding(min_change),
        "impact": impact and impact.to_json(),
    }


def _shoot_json(each: ShootAudit, min_change: float) -> dict[str, Any]:
    refresh = {
        "pools": {pool.name: pool.changes for pool in each.refreshes},
        **_cost_json(each.nodes_replaced, each.memory_reserved),
        "command": each.command,
    }
    return {
        "namespace": each.namespace,
        "name": each.name,
        "purpose": each.purpose,
        "hibernated": each.hibernated,
        "dependsOnWebhook": each.dependent,
        "pools": [_pool_json(pool, each, min_change) for pool in each.pools],
        "notes": list(each.notes),
        "findings": [finding_json(ruling) for ruling in each.rulings],
        "staticDefaultPools": each.static_pools,
        "needsReplaceGardenerDefault": each.needs_option,
        "weightedNodes": each.weighted_nodes._asdict(),
        "refresh": refresh if each.refreshes else None,
    }
