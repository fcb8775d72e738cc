"""Whether a large Shoot can be read at a bounded cost. Only what the decisions read counts."""

from typing import Any, Literal

import msgspec
from msgspec import Raw

from webhook.model.bulk import ABSENT, Json, weigh
from webhook.model.errors import Problem
from webhook.model.kubelet import Wire

WORKERS_PATH = "spec.provider.workers"
MAX_POOLS = 1000
MAX_VALUES = 60_000
SMALL_BYTES = 128 * 1024
"""Whatever is no longer than this can be decoded unseen."""


class _Pool(Wire, frozen=True):
    zones: Raw = ABSENT
    annotations: Raw = ABSENT
    data_volumes: Raw = ABSENT
    kubernetes: Raw = ABSENT


_FirstPools = msgspec.defstruct(
    "_FirstPools", [(f"pool{index}", _Pool | None, None) for index in range(MAX_POOLS + 1)], array_like=True
)
"""A list's first items as fields: the decoder skips the others without building them."""


class _Provider(Wire, frozen=True):
    workers: _FirstPools | None = None  # type: ignore[valid-type]


class _Kubernetes(Wire, frozen=True):
    kubelet: Raw = ABSENT


class _Spec(Wire, frozen=True):
    provider: _Provider | None = None
    kubernetes: _Kubernetes | None = None
    networking: Raw = ABSENT


class _Metadata(Wire, frozen=True):
    labels: Raw = ABSENT


class _Status(Wire, frozen=True):
    in_place_updates: Raw = ABSENT
    credentials: Raw = ABSENT


class _Outline(Wire, frozen=True):
    metadata: _Metadata | None = None
    spec: _Spec | None = None
    status: _Status | None = None


class _Kind(Wire, frozen=True):
    kind: Literal["Shoot"]


class _Request(Wire, frozen=True):
    kind: _Kind
    object: _Outline | None = None
    old_object: _Outline | None = None


class _Review(Wire, frozen=True):
    request: _Request


_decode = msgspec.json.Decoder(_Outline).decode
_decode_review = msgspec.json.Decoder(_Review).decode


def too_many_pools() -> Problem:
    return Problem(WORKERS_PATH, f"there are more than {MAX_POOLS} worker pools; split the Shoot")


def too_large_to_repair() -> Problem:
    return Problem("spec", f"a field has the wrong type, among more than {MAX_VALUES} values; make the Shoot smaller")


def can_be_decoded(review: bytes) -> bool:
    """Whether an AdmissionReview is sure to hold no oversize Shoot."""
    if len(review) <= SMALL_BYTES:
        return True
    try:
        request = _decode_review(review).request
    except (msgspec.DecodeError, UnicodeDecodeError):
        return False
    return not any(_exceeded(each) for each in (request.object, request.old_object) if each)


def oversize(text: Json) -> Problem | None:
    try:
        return _exceeded(_decode(text))
    except msgspec.ValidationError:
        return too_large_to_repair() if weigh(text) > MAX_VALUES else None


def _exceeded(outline: _Outline) -> Problem | None:
    spec, status = outline.spec or _Spec(), outline.status or _Status()
    first: Any = spec.provider.workers if spec.provider else None
    pools = msgspec.structs.astuple(first or _FirstPools())
    if pools[-1] is not None:
        return too_many_pools()
    parts = {
        WORKERS_PATH: weigh(b"".join(part for pool in pools if pool for part in msgspec.structs.astuple(pool))),
        "spec.kubernetes.kubelet": weigh((spec.kubernetes or _Kubernetes()).kubelet),
        "spec.networking": weigh(spec.networking),
        "metadata.labels": weigh((outline.metadata or _Metadata()).labels),
        "status": weigh(status.in_place_updates) + weigh(status.credentials),
    }
    if sum(parts.values()) > MAX_VALUES:
        message = f"the Shoot has more than {MAX_VALUES} zones, labels, volumes and kubelet settings; remove some"
        return Problem(max(parts, key=parts.__getitem__), message)
    return None
