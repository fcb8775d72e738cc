"""Texts too large to hold. The items of a list come one by one, as if each were a document."""

import json
from collections.abc import Iterator
from itertools import chain
from typing import Any

from webhook.model.errors import InputError
from webhook.model.markup.documents import JSON_DECODER, NOT_BLANK, Document, json_lines, read_yaml

_LOOKAHEAD, _MAX_VALUE = 2**20, 2**25


def stream_documents(chunks: Iterator[str]) -> Iterator[Document]:
    first = next(chunks, "")
    chunks = chain([first], chunks)
    documents = _Json(chunks).documents() if first.lstrip().startswith(("{", "[")) else read_yaml(_Reader(chunks))
    return (each for each in documents if each.value is not None)


class _Reader:
    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks = chunks

    def read(self, _: int) -> str:
        return next(self._chunks, "")


class _Json:
    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks, self._text, self._at, self._line = chunks, "", 0, 1

    def documents(self) -> Iterator[Document]:
        while first := self._peek():
            if first == "[":
                yield from self._items()
            elif whole := self._value(grow=first != "{"):
                yield whole
            else:
                yield from self._members()

    def _members(self) -> Iterator[Document]:
        """Of an object that did not end within the lookahead."""
        rest: dict[str, Any] = {}
        line = self._line
        for _ in self._separated("{", "}"):
            key = self._required().value
            self._expect(":")
            if key == "items" and self._peek() == "[":
                yield from self._items()
            else:
                rest[str(key)] = self._required().value
        yield Document(rest, lambda _: line)

    def _items(self) -> Iterator[Document]:
        return (self._required() for _ in self._separated("[", "]"))

    def _separated(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        more = self._peek() != closing
        while more:
            yield None
            if more := self._peek() == ",":
                self._expect(",")
        self._expect(closing)

    def _required(self) -> Document:
        value = self._value(grow=True)
        assert value
        return value

    def _value(self, grow: bool) -> Document | None:
        self._peek()
        while True:
            try:
                value, end = JSON_DECODER.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                if not grow:
                    return None
                if len(self._text) > _MAX_VALUE or not self._fill(2 * len(self._text)):
                    line = self._line + self._text.count("\n", self._at, error.pos)
                    raise InputError(f"invalid JSON: {error.msg}", line=line) from None
            except ValueError as error:
                raise InputError(f"invalid JSON: {error}", line=self._line) from None
            else:
                document = Document(value, json_lines(self._text[self._at : end], self._line))
                self._advance(end)
                return document

    def _expect(self, char: str) -> None:
        if self._peek() != char:
            raise InputError(f"invalid JSON: expected {char}", line=self._line)
        self._advance(self._at + 1)

    def _peek(self) -> str:
        while True:
            self._fill(_LOOKAHEAD)
            found = NOT_BLANK.search(self._text, self._at)
            self._advance(found.start() if found else len(self._text))
            if found or not self._fill(1):
                return found[0] if found else ""

    def _advance(self, to: int) -> None:
        self._line += self._text.count("\n", self._at, to)
        self._at = to

    def _fill(self, size: int) -> bool:
        """Whether it read more."""
        grown = False
        while len(self._text) - self._at < size and (chunk := next(self._chunks, "")):
            self._text, self._at, grown = self._text[self._at :] + chunk, 0, True
        return grown
