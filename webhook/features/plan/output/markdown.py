"""As a comment on a pull request."""

import re
from collections.abc import Iterable, Sequence

import click

from webhook.cli.configuration import configuration_used
from webhook.features.plan.entries import Entry, Plan
from webhook.features.plan.output.wording import figures_of, headline, reasons_of, remarks_of, total_of, unjudged_text
from webhook.model.errors import InputError
from webhook.model.text import printable

_MAX_COMMENT = 60_000
"""GitHub takes 65,536 characters."""


def as_markdown(entries: Iterable[Entry], plan: Plan, errors: Sequence[InputError]) -> None:
    """What matters most comes first, since a long comment is cut."""
    shown = [each for each in entries if not each.is_quiet]
    shown.sort(key=lambda each: (not each.denied, not each.disrupts))
    sections = [f"**{total_of(plan)}**", *(f"**Error:** {_code(each.located())}" for each in errors[:20])]
    sections += [f"> {_code(remark)}" for remark in remarks_of(plan)]
    sections.append(f"Configuration: {_code(configuration_used())}")
    room = _MAX_COMMENT - sum(map(len, sections))
    for index, entry in enumerate(shown):
        if (room := room - len(section := _section(entry, plan.priced)) - 2) < 0:
            sections.append(f"And {len(shown) - index} more, which `-o text` lists.")
            break
        sections.append(section)
    click.echo("\n\n".join(sections))


def _section(entry: Entry, priced: bool) -> str:
    lines = [f"### {_code(entry.title)}: {headline(entry)}", ""]
    if result := entry.result:
        lines += [
            f"- **{each.action}** {_code(f'{result.origin.file}:{result.line(each.field)}: {each.text}')}"
            for each in result.rulings
        ]
        lines += [f"- **warn** {_code(each)}" for each in result.warnings]
    if entry.unjudged:
        lines.append(f"- **unjudged** {unjudged_text(entry, _code)}")
    if pools := entry.touched_pools:
        figures = ["nodes", "for pods", *["a month"] * priced]
        rows = [["Pool", "Action", *(name.capitalize() for name in figures), "Why"], ["---"] * (len(figures) + 3)]
        for pool in pools:
            action = f"**{pool.action}**" if pool.action.disrupts else pool.action
            values = [figures_of(pool)[name] for name in figures]
            rows.append([_code(pool.name), action, *values, "; ".join(map(_code, reasons_of(pool)))])
        lines += ["", *("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in rows)]
    return "\n".join(lines).replace("\n\n\n", "\n\n").rstrip()


def _code(text: str) -> str:
    """In a code span nothing is a link, a mention or HTML. No backtick can end it, and no backslash free a `|`."""
    return "`" + (re.sub(r"\\+(?=\|)", "", printable(text)).replace("`", "'") or " ") + "`"
