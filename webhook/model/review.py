"""The AdmissionReview that the API server sends."""

import msgspec

from webhook.model.errors import InputError
from webhook.model.kubelet import Wire
from webhook.model.text import shorten

API_VERSION = "admission.k8s.io/v1"
_NULL = msgspec.Raw(b"null")


class Kind(Wire, frozen=True):
    group: str = ""
    kind: str = ""


class UserInfo(Wire, frozen=True):
    username: str = ""


class Request(Wire, frozen=True):
    """The objects stay undecoded until their kind is known."""

    uid: str
    operation: str
    kind: Kind
    sub_resource: str | None = None
    name: str | None = None
    namespace: str | None = None
    dry_run: bool | None = None
    user_info: UserInfo = UserInfo()
    object: msgspec.Raw = _NULL
    old_object: msgspec.Raw = _NULL

    @property
    def writes_object(self) -> bool:
        return self.operation in ("CREATE", "UPDATE") and not self.sub_resource


class _Review(Wire, frozen=True):
    api_version: str
    kind: str
    request: Request


_decode = msgspec.json.Decoder(_Review).decode


def read_request(body: bytes) -> Request:
    try:
        review = _decode(body)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"the body is no AdmissionReview: {shorten(str(error), 200)}") from None
    request = review.request
    if (review.api_version, review.kind) != (API_VERSION, "AdmissionReview") or not request.uid:
        raise InputError(f"the body is no AdmissionReview of {API_VERSION} with a request.uid")
    if request.writes_object:
        if not _is_object(request.object):
            raise InputError(f"request.object must be an object on {request.operation}")
        if request.operation == "UPDATE" and not _is_object(request.old_object):
            raise InputError("request.oldObject must be an object on UPDATE")
    return request


def _is_object(raw: msgspec.Raw) -> bool:
    return memoryview(raw)[0] == ord("{")
