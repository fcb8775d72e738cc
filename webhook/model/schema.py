"""Compare a document with the fields that we read, to say exactly what is wrong with it.

The decoder stops at the first surprise. This slower walk runs only then, and in `check`.
A server leaves it to its worker.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from webhook.model.bulk import Json
from webhook.model.errors import InputError, Problem
from webhook.model.kubelet import parse_custom
from webhook.model.spelling import Names, letters_apart
from webhook.model.text import MAX_ECHO, describe, quote, shorten

_T = TypeVar("_T")
_EXPECTED: dict[type, tuple[type, str]] = {
    inspect.StructType: (dict, "a map"),
    inspect.DictType: (dict, "a map"),
    inspect.ListType: (list, "a list"),
    inspect.VarTupleType: (list, "a list"),
    inspect.StrType: (str, "a string"),
    inspect.IntType: (int, "a whole number"),
    inspect.BoolType: (bool, "true or false"),
}


def salvage(document: Any, wire: Any, path: str = "") -> list[Problem]:
    """Remove from the document its nulls, which Go reads as absent, and the fields that cannot be read."""
    problems: list[Problem] = []

    def keep(value: Any, schema: inspect.Type, path: str) -> bool:
        if complaint := _complaint(value, schema):
            problems.append(Problem(path, complaint))
            return False
        if type(value) is dict or type(value) is list:
            for key, child, child_path in list(_children(value, schema, path)):
                if isinstance(value, list):
                    if not keep(value[key], child, child_path):
                        # A placeholder keeps the indices of the items after it.
                        value[key] = _EXPECTED[type(child)][0]()
                elif value[key] is None or not keep(value[key], child, child_path):
                    del value[key]
        return True

    keep(document, _schema(wire), path)
    return problems


def read_strictly(text: Json, wire: type[_T], path: str) -> _T:
    """Raises `InputError` for the first field that cannot be read."""
    try:
        with suppress(msgspec.ValidationError):
            return msgspec.json.decode(text, type=wire, dec_hook=parse_custom)
        document = msgspec.json.decode(text)
        if problems := salvage(document, wire, path):
            raise InputError(problems[0].message, field=problems[0].field)
        return msgspec.json.decode(msgspec.json.encode(document), type=wire, dec_hook=parse_custom)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        message, _, where = str(error).partition(" - at `$")
        field = f"{path}{where.removesuffix('`')}"
        if missing := re.fullmatch("Object missing required field `(.*)`", message):
            message, field = "is required", f"{field}.{missing[1]}"
        raise InputError(shorten(message, 200), field=shorten(field.removeprefix("."), 200)) from None


def near_misses(document: dict[str, Any], wire: type) -> Iterator[Problem]:
    """Unknown fields that look like a slip for one that we read."""
    for path, value, schema in _walk(document, _schema(wire), ""):
        if isinstance(schema, inspect.StructType) and isinstance(value, dict):
            known = tuple(field.encode_name for field in schema.fields)
            for key in value:
                if key not in known and (meant := meant_field(key, known)):
                    yield Problem(_join(path, key), f"unknown field; did you mean {quote(meant)}?")


def meant_field(key: str, known: tuple[str, ...]) -> str | None:
    """The known field that it is within two letters of."""
    return _meant(key[:MAX_ECHO], known)


@lru_cache(maxsize=1024)
def _meant(key: str, known: tuple[str, ...]) -> str | None:
    """Each Shoot has much the same fields that we do not read."""
    meant = Names(known).closest(key, cutoff=0.75)
    return meant if meant and letters_apart(key, meant) <= 2 else None


def strings(document: dict[str, Any], wire: type) -> Iterator[tuple[str, str]]:
    """The path and text of each string that stands where we read a field."""
    return ((path, value) for path, value, _ in _walk(document, _schema(wire), "") if isinstance(value, str))


def _walk(value: Any, schema: inspect.Type, path: str) -> Iterator[tuple[str, Any, inspect.Type]]:
    yield path, value, schema
    if not isinstance(schema, inspect.DictType):
        for key, child, child_path in _children(value, schema, path):
            yield from _walk(value[key], child, child_path)


def _children(value: Any, schema: inspect.Type, path: str) -> Iterator[tuple[Any, inspect.Type, str]]:
    match schema, value:
        case inspect.StructType(fields=fields), dict():
            for field in fields:
                if field.encode_name in value:
                    yield field.encode_name, _unwrap(field.type), _join(path, field.encode_name)
        case inspect.DictType(value_type=child), dict():
            yield from ((key, child, f"{path}[{shorten(key)}]") for key in value)
        case inspect.CollectionType(item_type=child), list():
            yield from ((index, child, f"{path}[{index}]") for index in range(len(value)))


def _complaint(value: Any, schema: inspect.Type) -> str | None:
    if isinstance(schema, inspect.CustomType):
        try:
            schema.cls.parse(value)  # type: ignore[attr-defined]
        except ValueError as error:
            return str(error)
        return None
    if isinstance(schema, inspect.UnionType):  # Kubernetes' IntOrString.
        return None if isinstance(value, str) else _complaint(value, schema.types[0])
    if type(schema) not in _EXPECTED:
        return None
    kind, name = _EXPECTED[type(schema)]
    if type(value) is not kind:
        fix = ""
        if kind is str and isinstance(value, int | float):
            fix = "; put it in quotes"
        elif kind in (int, bool) and isinstance(value, str):
            fix = "; write it without quotes"
        return f"expected {name}, got {describe(value)}{fix}"
    if isinstance(schema, inspect.IntType) and schema.lt and value not in range(-schema.lt, schema.lt):
        return f"{describe(value)} is out of range; keep it below {schema.lt}"
    return None


def _unwrap(schema: inspect.Type) -> inspect.Type:
    if isinstance(schema, inspect.UnionType) and len(schema.types) == 2:  # Optional.
        schema = schema.types[0]
    if isinstance(schema, inspect.CustomType) and hasattr(schema.cls, "schema"):
        return _schema(schema.cls.schema)
    return schema


@cache
def _schema(wire: Any) -> inspect.Type:
    return inspect.type_info(wire)


def _join(path: str, key: str) -> str:
    return f"{path}.{shorten(key)}" if path else shorten(key)
