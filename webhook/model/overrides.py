"""The reservations that a profile sets for its machine types."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from webhook.model.errors import InputError, Problem
from webhook.model.keys import RESERVED_KEYS, Values
from webhook.model.markup.documents import read_documents
from webhook.model.quantity import Quantity
from webhook.model.spelling import did_you_mean
from webhook.model.text import describe, quote

OVERRIDE_ANNOTATION = "shoot-admission/kube-reserved"
_ANNOTATION_PATH = f"metadata.annotations[{OVERRIDE_ANNOTATION}]"
_WILDCARD = re.compile(r"[*?\[]")


@dataclass(frozen=True, slots=True)
class Override:
    pattern: str
    values: Values
    field: str


class Overrides:
    """The overrides of one profile. Entries that cannot be read are left out, and listed in `problems`."""

    def __init__(self, annotation: str | None, fields: Iterable[tuple[str, str, Any]]) -> None:
        """`fields` has the path, machine type and content of each `machineTypes[].kubeReserved`."""
        self.problems: list[Problem] = []
        self.annotated = list(self._read(self._entries(annotation)))
        self._fields = {override.pattern: override for override in self._read(fields)}
        self._exact = {override.pattern: override for override in self.annotated}
        # By literal prefix, so that a look-up does not try every glob.
        self._globs: dict[str, list[Override]] = defaultdict(list)
        for override in self.annotated:
            if wildcard := _WILDCARD.search(override.pattern):
                self._globs[override.pattern[: wildcard.start()]].append(override)

    def matching(self, machine_type: str) -> list[Override]:
        """Strongest first: the field, the exact name, then globs from the longest down."""
        named = [table[machine_type] for table in (self._fields, self._exact) if machine_type in table]
        if not self._globs:
            return named
        globs = [
            override
            for length in range(len(machine_type) + 1)
            for override in self._globs.get(machine_type[:length], ())
            if fnmatchcase(machine_type, override.pattern)
        ]
        return named + sorted(globs, key=lambda override: (-len(override.pattern), override.pattern))

    def _entries(self, annotation: str | None) -> Iterator[tuple[str, str, Any]]:
        try:
            for document in list(read_documents(annotation or "")):
                if not isinstance(document.value, dict):
                    raise InputError(f"got {describe(document.value)}")
                yield from ((_ANNOTATION_PATH, pattern, raw) for pattern, raw in document.value.items())
        except InputError as error:
            example = '{"m6i.*": {"memory": "3Gi"}}'
            self.problems.append(Problem(_ANNOTATION_PATH, f"{error}; write a map such as {example}"))

    def _read(self, entries: Iterable[tuple[str, str, Any]]) -> Iterator[Override]:
        for field, pattern, raw in entries:
            try:
                yield Override(pattern, _values(raw), field)
            except ValueError as error:
                self.problems.append(Problem(field, f"override for {quote(pattern)}: {error}"))


def _values(raw: Any) -> Values:
    if raw is None:
        return {}
    if not isinstance(raw, dict):
        raise ValueError(f"expected a map such as {{memory: 3Gi}}, got {describe(raw)}")
    for key in raw:
        if key not in RESERVED_KEYS:
            advice = did_you_mean(key, RESERVED_KEYS) or f"; use {', '.join(RESERVED_KEYS)}"
            raise ValueError(f"unknown key {quote(key)}{advice}")
    values = {key: Quantity.parse(value) for key, value in raw.items() if value is not None}
    for key, value in values.items():
        if value.nanos < 0:
            raise ValueError(f"{key} is negative ({value}); use 0 or more")
    return values
