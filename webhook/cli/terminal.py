"""Text for people. Whatever it holds is printed as text, and colour goes only to a terminal."""

import logging
import os
import sys
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TextIO

import click

from webhook.model.errors import InputError
from webhook.model.text import printable

EXIT_DENIED, EXIT_BAD_INPUT, EXIT_INTERRUPTED = 1, 2, 130
ACTION_COLOURS = {"deny": "red", "warn": "yellow", "audit": "cyan"}


class Styled(NamedTuple):
    text: str
    colour: str | None = None
    bold: bool = False


def has_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def say(*parts: str | Styled, err: bool = False) -> None:
    stream = sys.stderr if err else sys.stdout
    styled = (part if isinstance(part, Styled) else Styled(part) for part in parts)
    line = "".join(
        click.style(printable(text), fg=colour, bold=bold) if colour or bold else printable(text)
        for text, colour, bold in styled
    )
    click.echo(line.rstrip(" "), stream, color=has_colour(stream))


def complain(error: InputError) -> None:
    say(Styled("error: ", "red", bold=True), error.located(), err=True)


def note(text: str) -> None:
    say(Styled("warning: ", "yellow"), text, err=True)


class Notes(logging.Handler):
    """Prints the warnings of a layer that knows no terminal."""

    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def money(cost: tuple[float, float]) -> str:
    return " to ".join(f"{each:,.2f}" for each in dict.fromkeys(cost))


def table(header: Sequence[str], rows: Iterable[Sequence[str]], indent: str = "") -> None:
    """Columns as kubectl prints them: never wrapped or cut, so that `grep` and `awk` work."""
    cells = [[printable(cell) for cell in row] for row in ([header] if header else []) + list(rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        line = "   ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        say(indent, Styled(line.rstrip(), bold=bool(header) and number == 0))


def finish(errors: Sequence[InputError], denied: bool) -> None:
    for error in errors:
        complain(error)
    click.get_current_context().exit(EXIT_BAD_INPUT if errors else EXIT_DENIED if denied else 0)


def span_text(span: tuple[float, float]) -> str:
    return " to ".join(f"{bound:.12g}" for bound in dict.fromkeys(span))
