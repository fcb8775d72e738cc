"""One Shoot, for a terminal."""

from collections.abc import Iterator

from webhook.cli.impact import impact_lines
from webhook.cli.terminal import ACTION_COLOURS, Styled, span_text
from webhook.features.audit.shoot import ShootAudit
from webhook.fleet.capacity import Span
from webhook.model.quantity import approximate
from webhook.model.text import quote


def title_of(each: ShootAudit) -> list[Styled]:
    return [Styled(each.title, bold=True), Styled(f" ({each.purpose}{', hibernated' if each.hibernated else ''})")]


def lines_of(each: ShootAudit) -> Iterator[list[Styled]]:
    for ruling in each.rulings:
        exception = f" (exception for {ruling.exemption})" if ruling.exemption else ""
        yield [
            Styled(f"  {ruling.action}", ACTION_COLOURS[ruling.action]),
            Styled(f": {ruling.field}: {ruling.text}{exception}"),
        ]
    yield from ([Styled(f"  {text}")] for text in _about_its_pools(each))


def _about_its_pools(each: ShootAudit) -> Iterator[str]:
    if each.static_pools:
        yield f"on Gardener's static default: {', '.join(each.static_pools)}"
    if each.needs_option:
        yield "needs replaceGardenerDefault: a client has sent Gardener's static 1Gi"
    yield from each.skipped_overrides
    yield from each.notes
    for pool in each.pools:
        if pool.hold:
            yield f"pool {quote(pool.name)} is {pool.hold}"
        if pool.change:
            yield f"{pool.adoption.replace('-', ' ')}: {pool.name}: {pool.change}"
        if pool.name in each.impacts:
            yield from (f"  {line}" for line in impact_lines(each.impacts[pool.name]))
    if each.refreshes:
        verb, sizes = memory_moved(each.memory_reserved)
        yield f"a refresh replaces {span_text(each.nodes_replaced)} nodes and {verb} {sizes} of memory:"
        yield f"  {each.command or '(the gate, the selector or the mode rules it out)'}"


def memory_moved(memory: Span) -> tuple[str, str]:
    verb, sign = ("frees", -1) if max(memory) <= 0 and min(memory) < 0 else ("newly reserves", 1)
    return verb, " to ".join(approximate(int(sign * bound)) for bound in dict.fromkeys(memory))
