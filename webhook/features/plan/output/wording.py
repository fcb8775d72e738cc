"""What the formats for people say alike."""

from collections.abc import Callable

from webhook.admission.sizing.allocatable import ESTIMATE
from webhook.cli.impact import impact_lines
from webhook.cli.terminal import money
from webhook.features.plan.changes import PoolAction, PoolChange, PoolState, ShootAction
from webhook.features.plan.entries import Entry, Plan
from webhook.model.quantity import approximate
from webhook.model.text import count

_ABSENT = "it is in --old and not in the files; a tool that prunes would delete it, with its nodes"
_MAX_PATHS = 8


def total_of(plan: Plan) -> str:
    shoots = [f"{plan.shoots[each]} {each}" for each in ShootAction if plan.shoots[each]]
    pools = [f"{plan.pools[each]} {each}" for each in PoolAction if plan.pools[each] and each is not PoolAction.KEEP]
    denied = f" ({number} denied)" if (number := plan.denied - plan.denied_profiles) else ""
    nothing = "no change that is allowed" if denied else "no change"
    total = f"Plan: Shoots: {', '.join(shoots) or 'none'}{denied}. Pools: {', '.join(pools) or nothing}."
    total += f" Profiles: {plan.denied_profiles} denied." if plan.denied_profiles else ""
    total += f" Stranded: {count(len(plan.stranded), 'pod')}." if plan.stranded else ""
    total += f" Beyond their maximum: {count(plan.crowded, 'pool')}." if plan.crowded else ""
    unpriced = f", without {count(plan.unpriced, 'unpriced pool')}" if plan.unpriced else ""
    return total + f" A month: {from_to(*map(money, plan.cost.values()))}{unpriced}." * plan.priced


def remarks_of(plan: Plan) -> list[str]:
    remarks = [f"{count(number, 'Shoot')}: {note}" for note, number in plan.notes.items()]
    remarks += ["--workload was not used, since no stored Shoot gets a change that is allowed"] * (
        plan.has_judged_pods is False
    )
    return remarks + [ESTIMATE] * plan.has_estimates


def reasons_of(pool: PoolChange) -> list[str]:
    return [*pool.reasons, *(impact_lines(pool.impact) if pool.impact else ())]


def unjudged_text(entry: Entry, show: Callable[[str], str]) -> str:
    shown, others = entry.unjudged[:_MAX_PATHS], len(entry.unjudged) - _MAX_PATHS
    return f"only the server can judge {', '.join(map(show, shown))}" + (f" and {others} more" if others > 0 else "")


def headline(entry: Entry) -> str:
    if entry.result is None:
        return f"absent; {_ABSENT}"
    if entry.denied:
        return f"{entry.action}, denied"
    when = entry.change.takes_effect if entry.change else ""
    return f"{entry.action}, takes effect {when}" if when else entry.action


def figures_of(pool: PoolChange) -> dict[str, str]:
    def both(show: Callable[[PoolState], str]) -> str:
        values = [show(each) for each in (pool.before, pool.after) if each]
        return from_to(*(each or "unknown" for each in values)) if any(values) else ""

    return {
        "nodes": both(lambda each: f"{each.nodes.minimum} to {each.nodes.maximum}"),
        "for pods": both(
            lambda each: f"{room.cpu_milli}m and {approximate(room.memory)}" if (room := each.allocatable) else ""
        ),
        "a month": both(lambda each: money(each.monthly_cost) if each.monthly_cost else ""),
    }


def from_to(*values: str) -> str:
    return " -> ".join(dict.fromkeys(values))
