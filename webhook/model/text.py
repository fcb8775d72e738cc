"""Other people's text in our messages."""

from collections.abc import Sequence

MAX_ECHO = 64


def printable(text: str) -> str:
    """Spell out control characters, so that the text cannot steer a terminal or break a header."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def shorten(text: str, limit: int = MAX_ECHO) -> str:
    if len(text) <= limit and text.isprintable():
        return text
    text = printable(text[: limit + 1])
    return text if len(text) <= limit else text[: limit - 3] + "..."


def quote(text: str) -> str:
    return f'"{shorten(text)}"'


def listing(names: Sequence[str], limit: int = 6) -> str:
    shown = ", ".join(map(shorten, names[:limit]))
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit} more"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def describe(value: object) -> str:
    """Name a JSON value as someone who wrote it in YAML would."""
    match value:
        case None:
            return "null"
        case bool():
            return f"the boolean {str(value).lower()}"
        case int() | float():
            return f"the number {shorten(str(value))}"
        case str():
            return f"the string {quote(value)}"
        case list():
            return "a list"
        case _:
            return "a map"
