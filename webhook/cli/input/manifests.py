"""The Shoots and profiles in files."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import msgspec

from webhook.cli.input.files import MAX_BYTES, display_name, expand, read_text, reading
from webhook.model.errors import InputError
from webhook.model.markup.documents import TEMPLATE_ADVICE, Document, read_documents
from webhook.model.profile import Profile
from webhook.model.profile_reader import read_profile
from webhook.model.schema import strings
from webhook.model.shoot import CLOUD_PROFILE, NAMESPACED_CLOUD_PROFILE, SHOOT, Shoot, ShootWire
from webhook.model.text import quote

_KINDS = {kind.lower(): kind for kind in (SHOOT, CLOUD_PROFILE, NAMESPACED_CLOUD_PROFILE)}
_PLACEHOLDER = re.compile(r"\{\{|\$[{(]|^\$\w+$")


@dataclass(frozen=True, slots=True)
class Origin:
    file: str
    document: Document


@dataclass(slots=True)
class Manifests:
    """A file that cannot be read ends up in `errors`, and does not hide the others."""

    shoots: list[tuple[Shoot, Origin]] = field(default_factory=list)
    profiles: list[tuple[Profile, Origin]] = field(default_factory=list)
    errors: list[InputError] = field(default_factory=list)

    def without_errors(self) -> "Manifests":
        if self.errors:
            raise self.errors[0]
        return self


def read_manifests(paths: Iterable[str], limit: int = MAX_BYTES, *, keep_lines: bool = True) -> Manifests:
    """Without `keep_lines`, a Shoot is held as its JSON alone, in a tenth of the memory."""
    manifests = Manifests()
    for name in expand(paths):
        try:
            with reading(name):
                for document in read_documents(read_text(name, limit)):
                    for kind, each in _objects(document):
                        _add(manifests, kind, Origin(display_name(name), each), keep_lines)
        except InputError as error:
            manifests.errors.append(error)
        except RecursionError:
            manifests.errors.append(InputError("it is nested too deeply", file=display_name(name)))
    return manifests


def _objects(document: Document, implied: str = "") -> Iterator[tuple[str, Document]]:
    """Our kinds of object, out of any lists. The items of a typed list may have no kind of their own."""
    for each in document.items():
        if not isinstance(each.value, dict):
            continue
        kind, api_version = each.value.get("kind") or implied, each.value.get("apiVersion")
        if not isinstance(kind, str):
            continue
        if kind.endswith("List") and isinstance(each.value.get("items"), list):
            yield from _objects(each.child("items"), kind.removesuffix("List"))
        elif "gardener" in str(api_version or "gardener") and (
            kind.strip().lower() in _KINDS or (api_version and not kind)
        ):
            yield kind, each


def _add(manifests: Manifests, kind: str, origin: Origin, keep_lines: bool) -> None:
    document = origin.document
    try:
        if kind == SHOOT:
            shoot = _read_shoot(document)
            manifests.shoots.append((shoot, origin if keep_lines else Origin(origin.file, Document(None, lambda _: 1))))
        elif kind in _KINDS.values():
            manifests.profiles.append((read_profile({**document.value, "kind": kind}), origin))
        elif kind:
            raise InputError(f"{quote(kind)} is no kind; write {_KINDS[kind.strip().lower()]}", field="kind")
        else:
            raise InputError("is required", field="kind")
    except InputError as error:
        located = document.locate(error)
        located.file = origin.file
        manifests.errors.append(located)


def _read_shoot(document: Document) -> Shoot:
    try:
        raw = msgspec.json.encode(document.value)
    except UnicodeError:
        raise InputError("a string holds half of a surrogate pair") from None
    if b"{{" in raw or b"$" in raw:
        for path, text in strings(document.value, ShootWire):
            if _PLACEHOLDER.search(text):
                raise InputError(f"{quote(text)}: {TEMPLATE_ADVICE}", field=path)
    return Shoot.parse(raw)
