"""Suggestions for misspelt names, at a cost that does not grow with the number of names."""

from bisect import bisect_left
from collections.abc import Iterable
from difflib import SequenceMatcher, get_close_matches
from itertools import chain

from webhook.model.text import MAX_ECHO, quote

_NEIGHBOURS = 10


class Names:
    """A typo leaves the start or the end of a name intact, so only its neighbours in those orders compete."""

    def __init__(self, names: Iterable[str]) -> None:
        self._by_folded = {name.casefold(): name for name in names if len(name) <= MAX_ECHO}
        self._forwards = sorted(self._by_folded)
        self._backwards = sorted(name[::-1] for name in self._by_folded)

    def closest(self, name: str, cutoff: float = 0.7) -> str | None:
        folded = name[:MAX_ECHO].casefold()
        candidates = chain(
            _around(self._forwards, folded),
            (other[::-1] for other in _around(self._backwards, folded[::-1])),
        )
        matches = get_close_matches(folded, set(candidates), n=1, cutoff=cutoff)
        return self._by_folded[matches[0]] if matches else None


def did_you_mean(name: str, names: Iterable[str]) -> str:
    """A clause to append to a message, or nothing."""
    closest = Names(names).closest(name)
    return f"; did you mean {quote(closest)}?" if closest else ""


def letters_apart(one: str, other: str) -> int:
    blocks = SequenceMatcher(a=one.casefold(), b=other.casefold()).get_matching_blocks()
    return max(len(one), len(other)) - sum(block.size for block in blocks)


def _around(ordered: list[str], name: str) -> list[str]:
    position = bisect_left(ordered, name)
    return ordered[max(0, position - _NEIGHBOURS) : position + _NEIGHBOURS]
