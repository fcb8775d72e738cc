"""Measure JSON before it is decoded. Three megabytes of `[],` would become a million lists."""

import sys
from typing import TypeAlias

import msgspec

Json: TypeAlias = bytes | msgspec.Raw

MAX_DEPTH = 10_000
"""The API server's own limit."""
ABSENT = msgspec.Raw(b"null")


def weigh(text: Json) -> int:
    """About how many values it holds: its commas and opening brackets, those in strings too."""
    return len(text) - len(bytes(text).translate(None, b",[{"))


def allow_deep_nesting() -> None:
    """The decoders count levels against the interpreter's limit, even those that they skip."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), MAX_DEPTH + 500))
