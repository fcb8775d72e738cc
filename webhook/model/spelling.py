"""Suggestions for misspelt names. `difflib` would take milliseconds for each pair of names that a tenant chose."""

from collections.abc import Iterable

from rapidfuzz import process
from rapidfuzz.distance import Indel, LCSseq

from webhook.model.text import MAX_ECHO, quote


class Names:
    def __init__(self, names: Iterable[str]) -> None:
        self._by_folded = {name.casefold(): name for name in names if len(name) <= MAX_ECHO}
        self._folded = sorted(self._by_folded, reverse=True)

    def closest(self, name: str, cutoff: float = 0.7) -> str | None:
        """The one that shares most letters with it, in their order. Of equally close ones, the last by alphabet."""
        match = process.extractOne(name[:MAX_ECHO].casefold(), self._folded, scorer=Indel.normalized_similarity)
        return self._by_folded[match[0]] if match and match[1] >= cutoff else None


def did_you_mean(name: str, names: Iterable[str]) -> str:
    """A clause to append to a message, or nothing."""
    closest = Names(names).closest(name)
    return f"; did you mean {quote(closest)}?" if closest else ""


def letters_apart(one: str, other: str) -> int:
    return LCSseq.distance(one.casefold(), other.casefold())
