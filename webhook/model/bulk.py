"""JSON that is not decoded yet."""

import sys
from typing import TypeAlias

import msgspec

Json: TypeAlias = bytes | msgspec.Raw

MAX_DEPTH = 10_000
"""The API server's own limit."""
ABSENT = msgspec.Raw(b"null")


def allow_deep_nesting() -> None:
    """The decoders count levels against the interpreter's limit, even those that they skip."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), MAX_DEPTH + 500))
