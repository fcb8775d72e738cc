"""Many `fnmatch` globs at once, in one pass over a name.

`fnmatch` compiles a regular expression for each glob and tries them in turn, which a tenant can make take seconds.
Here each position in each glob is one bit of a number, and a character of the name moves all of them on together.
"""

import re
from collections.abc import Iterator, Sequence

_TOKEN = re.compile(r"\[!?+\]?+[^\]]*\]|.", re.DOTALL)
_MEMBER = re.compile(r"(.)(?:-(.))?", re.DOTALL)


class Globs:
    def __init__(self, patterns: Sequence[str]) -> None:
        self._start = self._loops = self._any = 0
        self._literals: dict[str, int] = {}
        self._classes: list[tuple[int, bool, list[tuple[str, str]]]] = []
        self._accepting: dict[str, int] = {}
        self.ends: list[int] = []
        """The bit that is set in `matching` for each glob. Earlier globs have lower bits."""
        bit = 1
        for pattern in patterns:
            self._start |= bit
            for token in _TOKEN.findall(pattern):
                if token == "*":
                    self._loops |= bit
                else:
                    self._expect(token, bit)
                    bit <<= 1
            self.ends.append(bit)
            bit <<= 1

    def _expect(self, token: str, bit: int) -> None:
        if token == "?":
            self._any |= bit
        elif len(token) == 1:
            self._literals[token] = self._literals.get(token, 0) | bit
        else:
            negated = token[1] == "!"
            members = _MEMBER.findall(token[1 + negated : -1])
            self._classes.append((bit, negated, [(first, last or first) for first, last in members]))

    def matching(self, name: str) -> int:
        state, accepting, loops = self._start, self._accepting, self._loops
        for char in name:
            state = (state & (accepting.get(char) or self._accepts(char))) << 1 | state & loops
            if not state:
                break
        return state

    def _accepts(self, char: str) -> int:
        """Globs are ASCII, so all other characters are alike."""
        char = char if char.isascii() else "\x80"
        if char not in self._accepting:
            self._accepting[char] = sum(self._in_classes(char), self._any | self._literals.get(char, 0))
        return self._accepting[char]

    def _in_classes(self, char: str) -> Iterator[int]:
        for bit, negated, members in self._classes:
            if any(first <= char <= last for first, last in members) != negated:
                yield bit
