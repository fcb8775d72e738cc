"""For a terminal: the totals, the worst of each kind, and each Shoot if that is asked for or there are few."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import msgspec

from webhook.cli.configuration import say_configuration
from webhook.cli.terminal import Styled, money, say, span_text, table
from webhook.features.audit.output.details import lines_of, memory_moved, title_of
from webhook.features.audit.output.wording import remarks
from webhook.features.audit.shoot import ShootAudit
from webhook.features.audit.totals import WORST, Cost, Named, Summary, Totals, Worst
from webhook.fleet.adoption import Adoption
from webhook.fleet.impact.loss import Risk
from webhook.model.errors import InputError
from webhook.model.quantity import approximate
from webhook.model.text import count, shorten

_FEW = 3
_Columns = Mapping[str, Callable[[Named], str]]
_POOL: _Columns = {
    "SHOOT": lambda each: each.shoot.title,
    "POOL": lambda each: each.pool.name,
    "MACHINE TYPE": lambda each: each.pool.machine_type,
}
_SHORTFALL: _Columns = {
    "MEMORY": lambda each: approximate(each.pool.memory or 0),
    "RESERVED": lambda each: approximate(each.pool.reserved),
    "WANTED": lambda each: approximate(each.pool.wanted),
    "SHORTFALL": lambda each: approximate(each.pool.shortfall),
    "ADOPTION": lambda each: each.pool.adoption + (" (held)" if each.pool.hold else ""),
}
_LOSS: _Columns = {
    "PODS LOSE": lambda each: f"{each.impact.memory_lost_percent:g}%",
    "EXTRA NODES": lambda each: span_text(each.impact.extra_nodes),
}
_PRICE: _Columns = {"A MONTH": lambda each: money(cost) if (cost := each.impact.extra_monthly_cost) else "-"}
_OF_A_RISK: Mapping[Risk, _Columns] = {
    Risk.POD_TOO_LARGE: {
        "STRANDED": lambda each: ", ".join(each.impact.stranded[:3]) + ", ..." * bool(each.impact.stranded[3:])
    },
    Risk.UNKNOWN: {"WHY": lambda each: shorten("; ".join(each.shoot.notes).partition(": ")[2], 400)},
}


def as_text(audits: Iterable[ShootAudit], summary: Summary, errors: Sequence[InputError], everything: bool) -> None:
    with tempfile.TemporaryFile() as spool:  # The totals come first, and a fleet's text does not fit into memory.
        places: list[tuple[int, int]] = []
        for each in audits:
            if (everything or len(places) <= _FEW) and (lines := list(lines_of(each))):
                places.append((-max((pool.shortfall for pool in each.pools), default=0), spool.tell()))
                spool.write(msgspec.json.encode([title_of(each), *lines]) + b"\n")
        _say_totals(summary, is_whole=not errors)
        if everything or len(places) > _FEW:
            _say_the_worst(summary)
            _say_projects(summary, None if everything else WORST)
        if not everything and len(places) > _FEW:
            say()
            say("--all lists each Shoot, with its findings and the command that refreshes it.")
            return
        for _, place in sorted(places):
            spool.seek(place)
            say()
            for line in msgspec.json.decode(spool.readline(), type=list[list[Styled]]):
                say(*line)


def say_dependent(summary: Summary, err: bool) -> None:
    if summary.dependent:
        say(err=err)
        say(Styled("These Shoots depend on the webhook", bold=True), "; `rollout --withdraw` ends that", err=err)
    for title, is_held in summary.dependent:
        say(f"  {title}{' (it has a hold)' if is_held else ''}", err=err)


def _say_totals(summary: Summary, *, is_whole: bool) -> None:
    fleet = summary.fleet
    outstanding = f"{fleet.outstanding} of {count(fleet.pools, 'pool')} outstanding"
    done = f"{fleet.percent_done}% done" + ("" if is_whole else ", of what could be read")
    say(Styled(f"{count(fleet.shoots, 'Shoot')}, {outstanding}: {done}", bold=True))
    table((), _totals(summary), indent="  ")
    for remark in remarks(summary):
        say(Styled("note: ", "cyan"), remark)
    say_configuration()


def _totals(summary: Summary) -> Iterator[tuple[str, str]]:
    fleet, cost = summary.fleet, summary.fleet.cost
    verb, memory = memory_moved(cost.memory)
    yield "at risk of freezing", f"{count(fleet.may_freeze, 'pool')}, by what this configuration would reserve"
    yield "memory that changes hands", f"{memory} {'back to' if verb == 'frees' else 'from'} pods"
    yield "nodes to replace", span_text(cost.nodes_replaced)
    yield "extra nodes", span_text(cost.extra_nodes)
    yield "extra cost a month", _monthly(cost) if summary.priced else "give --prices"
    yield "pools by risk", _tally({risk: fleet.risks[risk] for risk in Risk})
    yield "pools by adoption", _tally({each: fleet.adoption[each] for each in Adoption}) + f"; {fleet.held_pools} held"
    if adopted := fleet.adoption[Adoption.ADOPTED]:
        yield "rolled", f"{fleet.rolled} of {count(adopted, 'adopted pool')}"
    findings = {f"{rule} ({action})": number for (rule, action), number in summary.findings.most_common()}
    yield "findings", _tally(findings)
    of_shoots = f"{fleet.denied} with a deny finding, {fleet.hibernated} hibernated"
    yield "Shoots", f"{of_shoots}, {fleet.dependent} that depend on the webhook"
    yield "weighted nodes", span_text(fleet.weighted_nodes)


def _monthly(cost: Cost) -> str:
    lack = f"{count(cost.unpriced, 'pool')} for whose machine type and region there is no price"
    if cost.unpriced and not any(cost.monthly):
        return f"unknown: {lack}"
    return money(cost.monthly) + (f", without {lack}" if cost.unpriced else "")


def _tally(numbers: Mapping[str, int]) -> str:
    return ", ".join(f"{number} {name}" for name, number in numbers.items() if number) or "none"


def _say_the_worst(summary: Summary) -> None:
    loss = {**_LOSS, **(_PRICE if summary.priced else {})}
    _say_pools("At risk of freezing", summary.freezing, _SHORTFALL)
    for risk, worst in summary.at_risk.items():
        _say_pools(f"{risk}: {risk.meaning}", worst, {**_LOSS, **_OF_A_RISK.get(risk, {})})
    _say_pools("Their pods lose the largest share", summary.losing, loss)
    _say_pools("The dearest to make up for", summary.dearest, loss)
    denials = [(title, ruling.text) for title, ruling in summary.denied.listed()]
    _say_table("With a deny finding", summary.denied.count, ("SHOOT", "FIRST FINDING"), denials)


def _say_pools(title: str, worst: Worst[Named], more: _Columns) -> None:
    columns = {**_POOL, **more}
    _say_table(
        title, worst.count, list(columns), [[cell(each) for cell in columns.values()] for each in worst.listed()]
    )


def _say_projects(summary: Summary, limit: int | None) -> None:
    def row(name: str, each: Totals) -> list[str]:
        numbers = map(str, (each.shoots, each.outstanding, each.may_freeze))
        price = [money(each.cost.monthly)] if summary.priced else []
        return [
            name or "-",
            *numbers,
            span_text(each.cost.extra_nodes),
            *price,
            _tally({r: each.risks[r] for r in Risk}),
        ]

    projects = sorted(
        summary.projects.items(),
        key=lambda each: (-each[1].cost.monthly.maximum, -each[1].cost.extra_nodes.maximum, each[0]),
    )
    header = ["PROJECT", "SHOOTS", "OUTSTANDING", "MAY FREEZE", "EXTRA NODES", *["A MONTH"] * summary.priced, "RISKS"]
    _say_table("By project", len(projects), header, [row(*each) for each in projects[:limit]])


def _say_table(title: str, total: int, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    if rows:
        say()
        say(Styled(title, bold=True), f" ({len(rows)} of {total})" if total > len(rows) else "")
        table(header, rows, indent="  ")
