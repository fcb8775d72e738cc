"""What a pool's pods lose, for people."""

from collections.abc import Iterator

from webhook.cli.terminal import money, span_text
from webhook.fleet.impact.loss import Impact


def impact_lines(impact: Impact) -> Iterator[str]:
    if impact.memory_lost_percent > 0:
        share = f"{'about ' if impact.is_estimate else ''}{impact.memory_lost_percent:g}%"
        cost = f", for {money(impact.extra_monthly_cost)} a month" if impact.extra_monthly_cost else ""
        extra = (
            f"; extra nodes to make up for it: {span_text(impact.extra_nodes)}{cost}" if any(impact.extra_nodes) else ""
        )
        yield f"pods lose {share} of a node's memory{extra}"
    yield from map(impact.describe, impact.risks)
