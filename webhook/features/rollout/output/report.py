"""The results of a pass of `rollout`, and of an undo."""

from collections.abc import Iterator, Sequence
from typing import Any

from webhook.admission.ownership.requests import REFRESH
from webhook.cli.configuration import configuration_json, say_configuration
from webhook.cli.data import print_json, print_json_stream
from webhook.cli.terminal import Styled, say, table
from webhook.features.rollout.report import Line, Report, State, Undone
from webhook.fleet.adoption import Adoption
from webhook.model.text import count, listing


def as_text(report: Report, applied: bool) -> None:
    say_configuration()
    _say_lines(report.lines)
    if causes := report.causes:
        say()
        table(("POOLS LEFT", "CAUSE", "REMEDY"), [(str(number), each, each.remedy) for each, number in causes.items()])
        say()
    if report.not_waited_for:
        say(f"Not waited for, since they are held or cannot start: {listing(report.not_waited_for, 50)}")
    say(Styled(_total(report, applied), bold=True))
    if report.halted:
        names = ", ".join(each.title for each in report.failures)
        say(Styled("Halted by ", "red", bold=True), names, ". Repair or hold them to go on.")
    for command in _undo_commands(report) if report.halted else ():
        say(f"To take it back: {command}")
    if not applied and report.states[State.READY]:
        say("This was a preview. Add --apply to start those that are ready.")


def _total(report: Report, applied: bool) -> str:
    states = ", ".join(f"{number} {state}" for state, number in report.states.items() if number)
    flight = f"{count(report.shoots_in_flight, 'Shoot')} and {count(report.nodes_in_flight, 'node')}"
    flight += " would be in flight" if not applied and report.states[State.READY] else " in flight"
    place = f" in the namespace {report.namespace}" if report.namespace else ""
    if report.error:
        return f"The pass ended early{place}: {states or 'nothing started'}"
    if states:
        return f"{states}; {flight}{place}"
    minor = f", but for {count(report.below_min_change, 'pool')} below --min-change" if report.below_min_change else ""
    return f"Nothing is left to do{place}{minor}."


def _say_lines(lines: Sequence[Line]) -> None:
    def risks(line: Line) -> str:
        return " ".join(f"{pool}:{','.join(found)}" for pool, found in line.risks.items() if found) or "-"

    rows = [
        (f"{each.namespace}/{each.name}", each.state, ",".join(each.pools) or "-", risks(each), each.reason)
        for each in lines
    ]
    if rows:
        table(("SHOOT", "STATE", "POOLS", "RISKS", "REASON"), rows)


def _undo_commands(report: Report) -> Iterator[str]:
    return (f"shoot-admission rollout --undo {each.title} --apply" for each in report.failures if each.verb == REFRESH)


def as_json(report: Report, applied: bool) -> None:
    summary = {
        **{state.value: number for state, number in report.states.items()},
        "applied": applied,
        "namespace": report.namespace or None,
        "halted": report.halted,
        "failures": [each.title for each in report.failures],
        "undo": list(_undo_commands(report)),
        "inFlight": {"shoots": report.shoots_in_flight, "nodes": report.nodes_in_flight},
        "left": [{"cause": each, "pools": number, "remedy": each.remedy} for each, number in report.causes.items()],
        "notWaitedFor": report.not_waited_for,
        "poolsByAdoption": {adoption: report.adoption[adoption] for adoption in Adoption},
        "rolledPools": report.rolled,
        "poolsBelowMinChange": report.below_min_change,
        "missingMemoryBytes": report.missing_memory,
        "error": report.error and str(report.error),
    }
    print_json_stream("shoots", map(_line_json, report.lines), lambda: {"summary": summary, **configuration_json()})


def _line_json(line: Line) -> dict[str, Any]:
    return {
        "namespace": line.namespace,
        "name": line.name,
        "pools": list(line.pools),
        "state": line.state,
        "reason": line.reason,
        "causes": {pool: wait.cause for pool, wait in line.left.items()},
        "risks": {pool: list(found) for pool, found in line.risks.items()},
    }


def show_undone(undone: Undone, output: str, applied: bool) -> None:
    if output == "json":
        print_json({"shoots": [_line_json(undone.line)], "nextSteps": undone.next_steps, **configuration_json()})
        return
    say_configuration()
    _say_lines([undone.line])
    if undone.line.state is State.READY:
        say("This was a preview. Add --apply to undo it, which replaces the nodes again.")
    elif undone.line.state is State.STARTED:
        say("Those pools are held until their owner refreshes them.")
    if undone.ends_a_failure:
        say("It no longer counts as a failure." if applied else "With --apply, it would no longer count as a failure.")
    for step in undone.next_steps:
        say(step)
