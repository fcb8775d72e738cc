"""For JUnit and SARIF."""

from collections.abc import Iterable, Iterator

from webhook.cli.terminal import note
from webhook.features.plan.entries import Entry
from webhook.features.plan.output.wording import headline, unjudged_text
from webhook.fleet.result import Result
from webhook.model.text import quote


def results_of(entries: Iterable[Entry]) -> Iterator[Result]:
    """For a report by file and line, which has no place for the rest. That goes to standard error."""
    for entry in entries:
        if entry.unjudged:
            note(f"{entry.title}: {unjudged_text(entry, str)}")
        for pool in entry.pools:
            for risk in map(pool.impact.describe, pool.impact.risks) if pool.impact else ():
                note(f"{entry.title}: pool {quote(pool.name)}: {risk}")
        if entry.result:
            yield entry.result
        else:
            note(f"{entry.title}: {headline(entry)}")
