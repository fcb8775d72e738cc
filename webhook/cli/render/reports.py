"""The results of `check`, for CI systems."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote as escape_uri
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import click

from webhook import __version__
from webhook.admission.registry import RULES
from webhook.cli.render.check import Result
from webhook.cli.render.data import print_json
from webhook.model.config import Action
from webhook.model.errors import InputError
from webhook.model.text import printable

_LEVELS = {Action.DENY: "error", Action.WARN: "warning", Action.AUDIT: "note"}


def as_junit(results: Sequence[Result], errors: Sequence[InputError]) -> None:
    """`printable` also removes every character that XML cannot hold."""
    totals = {
        "name": "shoot-admission",
        "tests": str(len(results) + len(errors)),
        "failures": str(sum(not result.allowed for result in results)),
        "errors": str(len(errors)),
    }
    suites = Element("testsuites", totals)
    suite = SubElement(suites, "testsuite", totals)
    for result in results:
        file = printable(result.origin.file)
        case = SubElement(
            suite, "testcase", name=printable(result.title), classname=file, file=file, line=str(result.line())
        )
        if denials := [ruling for ruling in result.rulings if ruling.action is Action.DENY]:
            failure = SubElement(case, "failure", type=denials[0].rule, message=printable(denials[0].text))
            failure.text = "\n".join(printable(result.describe(ruling)) for ruling in denials)
        others = [result.describe(ruling) for ruling in result.rulings if ruling.action is not Action.DENY]
        if others or result.warnings:
            SubElement(case, "system-out").text = "\n".join(map(printable, (*others, *result.warnings)))
    for error in errors:
        name = printable(error.file or "input")
        SubElement(
            SubElement(suite, "testcase", name=name, classname=name), "error", message=printable(error.located())
        )
    indent(suites)
    click.echo('<?xml version="1.0" encoding="UTF-8"?>\n' + tostring(suites, encoding="us-ascii").decode())


def as_sarif(results: Sequence[Result], errors: Sequence[InputError]) -> None:
    found = [(result, ruling) for result in results for ruling in result.rulings]
    rules = [
        {"id": rule, "shortDescription": {"text": RULES[rule].summary if rule in RULES else rule}}
        for rule in sorted({ruling.rule for _, ruling in found})
    ]
    notifications = [
        {"level": "error", "message": _message(str(error)), "locations": _locations(error.file, error.line)}
        for error in errors
    ]
    run = {
        "tool": {"driver": {"name": "shoot-admission", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": not errors, "toolExecutionNotifications": notifications}],
        "results": [
            {
                "ruleId": ruling.rule,
                "level": _LEVELS[ruling.action],
                "message": _message(f"{ruling.field}: {ruling.text}"),
                "locations": _locations(result.origin.file, result.line(ruling.field)),
            }
            for result, ruling in found
        ],
    }
    print_json({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})


def _message(text: str) -> dict[str, str]:
    """In SARIF, `[text](target)` is a link and `{0}` a placeholder."""
    return {"text": printable(text).replace("](", "\\](").replace("{", "{{").replace("}", "}}")}


def _locations(file: str | None, line: int | None) -> list[dict[str, Any]]:
    if file is None:
        return []
    path = Path(file)
    uri = path.as_uri() if path.is_absolute() else escape_uri(path.as_posix(), errors="surrogateescape")
    return [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": line or 1}}}]
