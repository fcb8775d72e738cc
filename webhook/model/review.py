"""The AdmissionReview that the API server sends."""

from contextlib import suppress
from typing import Generic, TypeVar

import msgspec
from msgspec import Raw

from webhook.model.errors import InputError
from webhook.model.kubelet import Wire, parse_custom
from webhook.model.outline import can_be_decoded
from webhook.model.shoot import GROUP, Shoot, ShootWire
from webhook.model.text import shorten

API_VERSION = "admission.k8s.io/v1"
_Request = TypeVar("_Request")


class Kind(Wire, frozen=True):
    group: str = ""
    kind: str = ""


class UserInfo(Wire, frozen=True):
    username: str = ""


class Request(Wire, frozen=True):
    uid: str
    operation: str
    kind: Kind
    sub_resource: str | None = None
    name: str | None = None
    namespace: str | None = None
    dry_run: bool | None = None
    user_info: UserInfo = UserInfo()


class _WithShoots(Request, frozen=True):
    object: ShootWire | None = None
    old_object: ShootWire | None = None


class _WithAnything(Request, frozen=True):
    object: Raw = Raw(b"null")
    old_object: Raw = Raw(b"null")


class _Envelope(Wire, Generic[_Request], frozen=True):
    api_version: str
    kind: str
    request: _Request


_with_shoots = msgspec.json.Decoder(_Envelope[_WithShoots], dec_hook=parse_custom).decode
_with_anything = msgspec.json.Decoder(_Envelope[_WithAnything]).decode


class Review:
    """Nearly every review holds well-formed Shoots, which are decoded with it. Any other object is left for later."""

    __slots__ = ("_body", "_raw", "_wires", "request", "written_kind")

    def __init__(self, body: bytes) -> None:
        self._body = body
        self._raw: _Envelope[_WithAnything] | None = None
        self._wires: tuple[ShootWire | None, ShootWire | None] = None, None
        envelope: _Envelope[_WithShoots] | _Envelope[_WithAnything] | None = None
        if can_be_decoded(body):
            with suppress(msgspec.DecodeError, UnicodeDecodeError):
                envelope = _with_shoots(body)
                self._wires = envelope.request.object, envelope.request.old_object
        envelope = envelope or self._undecoded()
        request = envelope.request
        if envelope.api_version != API_VERSION or envelope.kind != "AdmissionReview" or not request.uid:
            raise InputError(f"the body is no AdmissionReview of {API_VERSION} with a request.uid")
        self.request: Request = request
        writes = request.operation in ("CREATE", "UPDATE") and not request.sub_resource
        self.written_kind = request.kind.kind if writes and request.kind.group == GROUP else None
        """The Gardener kind that the request creates or updates."""

    def shoots(self) -> tuple[Shoot, Shoot | None]:
        shoot = Shoot(self.object, self.request.namespace or "", self._wires[0])
        if self.request.operation == "UPDATE":
            return shoot, Shoot(self.old_object, shoot.namespace, self._wires[1])
        return shoot, None

    def object(self) -> Raw:
        return self._required("object", self._undecoded().request.object)

    def old_object(self) -> Raw:
        return self._required("oldObject", self._undecoded().request.old_object)

    def _undecoded(self) -> _Envelope[_WithAnything]:
        try:
            self._raw = self._raw or _with_anything(self._body)
            return self._raw
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise InputError(f"the body is no AdmissionReview: {shorten(str(error), 200)}") from None

    def _required(self, name: str, raw: Raw) -> Raw:
        if memoryview(raw)[0] != ord("{"):
            raise InputError(f"request.{name} must be an object on {self.request.operation}")
        return raw
