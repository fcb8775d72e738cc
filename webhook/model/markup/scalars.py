"""Unquoted YAML scalars as kubectl reads them: YAML 1.1 with Go's rules, on its way to JSON."""

import math
import re

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF"), False),
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
}
_NUMBER = re.compile(
    r"""[-+]?(?:
        (?P<octal>   0[0-7]+ )
      | (?P<integer> 0 | [1-9][0-9]* | 0[xX][0-9a-fA-F]+ | 0[oO][0-7]+ | 0[bB][01]+ )
      | (?P<float>   (?: \.[0-9]+ | [0-9]+(?:\.[0-9]*)? ) (?: [eE][-+]?[0-9]+ )? )
    )""",
    re.VERBOSE,
)
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
_MAX_NUMBER_LENGTH = 64
_UNIT_ENDINGS = "imk%"
"""No number ends in these, and most quantities do."""

Scalar = str | int | float | bool | None


def resolve(text: str) -> Scalar:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] in "0123456789+-." and text[-1] not in _UNIT_ENDINGS and len(text) <= _MAX_NUMBER_LENGTH:
        return _number(text)
    return text


def json_number(text: str) -> int | float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError("a number is out of range")
    return _as_go_writes(number)


def _as_go_writes(number: float) -> int | float:
    """Without the fraction if it is whole, so `3.0` reaches the API server as 3."""
    return int(number) if abs(number) < 1e21 and number.is_integer() else number


def _number(text: str) -> Scalar:
    digits = text.replace("_", "")
    match (number := _NUMBER.fullmatch(digits)) and number.lastgroup:
        case "octal":
            return int(digits, 8)
        case "integer":
            return int(digits, 0)
        case "float" if math.isfinite(value := float(digits)):
            return _as_go_writes(value)
    if _NOT_FINITE.fullmatch(text):
        raise ValueError(f"{text} has no JSON form; put it in quotes")
    return text
