"""For a terminal."""

from collections.abc import Iterable, Sequence

from webhook.cli.configuration import say_configuration
from webhook.cli.findings import say_findings
from webhook.cli.terminal import Styled, say
from webhook.features.plan.entries import Entry, Plan
from webhook.features.plan.output.wording import figures_of, headline, reasons_of, remarks_of, total_of, unjudged_text
from webhook.model.errors import InputError
from webhook.model.text import quote

_SIGNS: dict[str, tuple[str, str | None]] = {
    **dict.fromkeys(("create", "add"), ("+", "green")),
    **dict.fromkeys(("absent", "remove"), ("-", "red")),
    **dict.fromkeys(("update", "resize", "update-in-place"), ("~", "yellow")),
    **dict.fromkeys(("unchanged", "keep"), (" ", None)),
    "replace": ("-/+", "red"),
    "may-replace": ("-/?", "red"),
}


def as_text(entries: Iterable[Entry], plan: Plan, errors: Sequence[InputError]) -> None:
    for entry in entries:
        if entry.is_quiet:
            continue
        sign, colour = _SIGNS.get(entry.action, ("!", "red"))
        place = f" ({entry.result.origin.file})" if entry.result else ""
        say(Styled(f"{sign} {entry.title}", colour, bold=True), f"{place}: {headline(entry)}")
        if entry.result:
            say_findings(entry.result)
        if entry.unjudged:
            say("  ", Styled("unjudged", "cyan"), f": {unjudged_text(entry, str)}")
        for pool in entry.touched_pools:
            sign, colour = _SIGNS[pool.action]
            say(Styled(f"  {sign:>3} pool {quote(pool.name)}: {pool.action}", colour))
            for line in (*reasons_of(pool), *(f"{name}: {value}" for name, value in figures_of(pool).items() if value)):
                say(f"        {line}")
        say()
    for remark in remarks_of(plan):
        say(Styled("note: ", "cyan"), remark)
    say_configuration()
    say(Styled(total_of(plan), bold=True))
