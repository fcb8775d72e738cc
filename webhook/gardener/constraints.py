"""Version ranges, as Masterminds/semver reads a `kubeletVersionConstraint`."""

import operator
import re
from collections.abc import Callable

from webhook.model.offer import SemVer

_Numbers = tuple[int, ...]
_RANGE = re.compile(r"(\S+)\s+-\s+(\S+)")
_TERM = re.compile(r"([<>=!~^]*)\s*v?(\d{1,18}(?:\.\d{1,18}){0,2})[^\s,]*", re.ASCII)
_COMPARISONS: dict[str, Callable[[_Numbers, _Numbers], bool]] = {
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    **dict.fromkeys((">=", "=>"), operator.ge),
    **dict.fromkeys(("<=", "=<"), operator.le),
    **dict.fromkeys(("~", "~>"), lambda version, bound: version >= bound and version[:2] == bound[:2]),
    "^": lambda version, bound: version >= bound and version[0] == bound[0],
}


def satisfies(version: str, constraint: str) -> bool:
    alternatives = _RANGE.sub(r">=\1, <=\2", constraint).split("||")
    return any(all(_holds(SemVer.of(version), *term) for term in _TERM.findall(each)) for each in alternatives)


def _holds(version: SemVer, comparison: str, text: str) -> bool:
    """A partial bound stands for all its continuations, so `<= 1.33` takes 1.33.5."""
    bound = tuple(map(int, text.split(".")))
    numbers = (version.major, version.minor, version.patch)[: len(bound)]
    return _COMPARISONS.get(comparison, operator.eq)(numbers, bound)
