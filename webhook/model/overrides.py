"""The reservations that a profile sets for its machine types."""

import fnmatch
import re
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from webhook.model.errors import InputError, Problem
from webhook.model.keys import MEMORY, RESERVED_KEYS, Values
from webhook.model.markup.documents import read_documents
from webhook.model.quantity import Quantity, has_lost_its_unit
from webhook.model.spelling import did_you_mean
from webhook.model.text import describe, quote

OVERRIDE_ANNOTATION = "shoot-admission/kube-reserved"
MAX_NAMES, MAX_GLOBS = 4096, 256
MAX_PATTERN_LENGTH = 128
_MAX_SUGGESTIONS = 10
ANNOTATION_PATH = f"metadata.annotations[{OVERRIDE_ANNOTATION}]"
_WILDCARD = re.compile(r"[*?\[]")

_Matcher: TypeAlias = Callable[[str], object]
Entry: TypeAlias = tuple[str, str, Any]
"""A field path, a pattern, and what should be a `kubeReserved`."""


class Override(NamedTuple):
    pattern: str
    values: Values
    field: str


class Overrides:
    """The overrides of one profile. Entries that cannot be read are left out, and listed in `problems`."""

    def __init__(self, annotation: str | None = None, fields: Iterable[Entry] = ()) -> None:
        self.problems: list[Problem] = []
        self.identities: list[str] = []
        """For each problem, what tells it from others across an update."""
        self._skipped: set[str] = set()
        self._skipped_globs: set[str] = set()
        self.annotated = list(self._read(self._entries(annotation)))
        self.fields = {override.pattern: override for override in self._read(fields)}
        self._exact = {override.pattern: override for override in self.annotated}
        globs = (override for override in self.annotated if _WILDCARD.search(override.pattern))
        self._globs = sorted(globs, key=lambda override: (-len(override.pattern), override.pattern))

    @classmethod
    def unknown(cls) -> "Overrides":
        overrides = cls()
        overrides._skip(ANNOTATION_PATH, "the profile cannot be read", "unknown")
        return overrides

    def __iter__(self) -> Iterator[Override]:
        return iter((*self.fields.values(), *self.annotated))

    def without_fields(self) -> "Overrides":
        """As on an API server that has no `machineTypes[].kubeReserved`."""
        overrides = copy(self)
        overrides.fields = {}
        return overrides

    def winners(self, machine_type: str) -> dict[str, Override]:
        """For each key the strongest: the field, the exact name, then globs from the longest down."""
        winners: dict[str, Override] = {}
        for matches, glob in self._matchers:
            if matches(machine_type):
                winners |= dict.fromkeys(glob.values, glob)
        for table in (self._exact, self.fields):
            if override := table.get(machine_type):
                winners |= dict.fromkeys(override.values, override)
        return winners

    def skips(self, machine_type: str) -> bool:
        """Whether an entry that cannot be read may have been meant for that type."""
        return machine_type in self._skipped or any(matches(machine_type) for matches in self._skipped_matchers)

    @cached_property
    def _matchers(self) -> list[tuple[_Matcher, Override]]:
        """The weakest first."""
        return [(_matcher(each.pattern), each) for each in reversed(self._globs)]

    @cached_property
    def _skipped_matchers(self) -> list[_Matcher]:
        return list(map(_matcher, self._skipped_globs))

    def _entries(self, annotation: str | None) -> list[Entry]:
        entries: list[Entry] = []
        try:
            for document in read_documents(annotation) if annotation else ():
                if not isinstance(document.value, dict):
                    raise InputError(f"got {describe(document.value)}")
                entries += ((ANNOTATION_PATH, pattern, raw) for pattern, raw in document.value.items())
        except InputError as error:
            example = '{"m6i.2xlarge": {"memory": "4Gi"}}'
            self._skip(ANNOTATION_PATH, f"{error}; write a map such as {example}", str(error))
            return []
        if limit := _exceeded([pattern for _, pattern, _ in entries]):
            self._skip(ANNOTATION_PATH, f"it has more than {limit}; remove some", limit)
            return []
        return entries

    def _read(self, entries: Iterable[Entry]) -> Iterator[Override]:
        for field, pattern, raw in entries:
            is_pattern = len(pattern) <= MAX_PATTERN_LENGTH and pattern.isascii()
            try:
                if not is_pattern:
                    raise ValueError(f"a pattern has at most {MAX_PATTERN_LENGTH} characters, all ASCII")
                yield Override(pattern, _values(raw, suggest=len(self.problems) < _MAX_SUGGESTIONS), field)
            except ValueError as error:
                message = f"override for {quote(pattern)}: {error}"
                self._skip(field, message, message.partition(";")[0], pattern if is_pattern else "*")

    def _skip(self, field: str, message: str, identity: str, pattern: str = "*") -> None:
        self.problems.append(Problem(field, message))
        self.identities.append(identity)
        is_glob = pattern == "*" or (field == ANNOTATION_PATH and _WILDCARD.search(pattern))
        (self._skipped_globs if is_glob else self._skipped).add(pattern)


def _matcher(glob: str) -> _Matcher:
    """`fnmatchcase` would keep tenants' patterns in a cache of over 100 MB."""
    return re.compile(fnmatch.translate(glob)).match


def _exceeded(patterns: list[str]) -> str | None:
    globs = sum(bool(_WILDCARD.search(each)) for each in patterns)
    if globs > MAX_GLOBS:
        return f"{MAX_GLOBS} globs"
    return f"{MAX_NAMES} machine types" if len(patterns) - globs > MAX_NAMES else None


def _values(raw: Any, suggest: bool) -> Values:
    if raw is None:
        return {}
    if not isinstance(raw, dict):
        raise ValueError(f"expected a map such as {{memory: 3Gi}}, got {describe(raw)}")
    values = {}
    for key, spelt in raw.items():
        if key not in RESERVED_KEYS:
            advice = (suggest and did_you_mean(key, RESERVED_KEYS)) or f"; use {', '.join(RESERVED_KEYS)}"
            raise ValueError(f"unknown key {quote(key)}{advice}")
        if spelt is not None:
            values[key] = value = Quantity.parse(spelt)
            if value.nanos < 0:
                raise ValueError(f"{key} is negative ({value}); use 0 or more")
            if key == MEMORY and has_lost_its_unit(value.value):
                raise ValueError(f"memory {value} is less than 1Mi; give it a unit, as in 4Gi")
    return values
