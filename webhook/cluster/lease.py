"""A Lease that keeps a second run out, and whose annotations are a place where no project member can write."""

import asyncio
import socket
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any
from uuid import uuid4

import msgspec

from webhook.cluster.api import Api, ApiError
from webhook.model.errors import InputError
from webhook.model.text import quote

NAME = "shoot-admission-rollout"
DURATION_SECONDS, RENEW_SECONDS = 15, 2
_ATTEMPTS = 5


class MayNotWriteError(InputError):
    pass


class _ConflictError(Exception):
    pass


class Lease:
    def __init__(self, api: Api, namespace: str) -> None:
        self._api, self._path = api, f"/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases/{NAME}"
        self._identity, self._name = f"{socket.gethostname()}_{uuid4().hex[:8]}", f"{namespace}/{NAME}"
        self._held: dict[str, Any] | None = None
        self._renewed_at = 0.0

    async def acquire(self, meanwhile: Callable[[], None]) -> None:
        """A run that renews it keeps us out. One that was killed does not, which we must see by our own clock."""
        first = await self._read(to_write=True)
        found, deadline = first, time.monotonic() + DURATION_SECONDS
        while holder := self._other_holder(found):
            if found["spec"] != first.get("spec"):
                raise self._held_by(holder)
            if time.monotonic() >= deadline:
                break
            await asyncio.sleep(0.5)
            meanwhile()
            found = await self._read()
        self._held = found
        await self.renew()

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._renewed_at >= RENEW_SECONDS

    async def renew(self, annotations: Mapping[str, str | None] | None = None) -> None:
        """None removes an annotation. Raises if the Lease has been lost: someone may only have left word meanwhile."""
        for _ in range(_ATTEMPTS):
            if (held := self._held) is None:
                break
            try:
                self._held = await self._write(held, self._spec(self._identity), annotations or {})
            except _ConflictError:
                found = await self._read()
                is_still_ours = found.get("spec") == held.get("spec") or _holder(found) == self._identity
                self._held = found if is_still_ours else None
            else:
                self._renewed_at = time.monotonic()
                return
        self._held = None
        raise self._held_by("another run")

    async def annotations(self) -> dict[str, str]:
        return dict((self._held or await self._read()).get("metadata", {}).get("annotations", {}))

    async def leave_word(self, annotation: str, value: str) -> None:
        """Whoever holds it."""
        for _ in range(_ATTEMPTS):
            found = await self._read(to_write=True)
            with suppress(_ConflictError):
                await self._write(found, found.get("spec", {}), {annotation: value})
                return
        raise InputError(f"the Lease {self._name} keeps changing; try again")

    async def release(self) -> None:
        with suppress(ApiError, InputError, _ConflictError):
            if self._held and _holder(found := await self._read()) == self._identity:
                await self._write(found, self._spec(""), {})
        self._held = None

    def _other_holder(self, lease: dict[str, Any]) -> str:
        return "" if _holder(lease) == self._identity else _holder(lease)

    def _spec(self, holder: str) -> dict[str, Any]:
        renewed = f"{self._api.clock.now():%Y-%m-%dT%H:%M:%S.%fZ}"
        return {"holderIdentity": holder, "leaseDurationSeconds": DURATION_SECONDS, "renewTime": renewed}

    async def _read(self, *, to_write: bool = False) -> dict[str, Any]:
        try:
            return msgspec.json.decode(await self._api.find(self._path) or b"{}", type=dict[str, Any])
        except ApiError as error:
            raise MayNotWriteError(str(error)) if to_write and error.is_unauthorized else error from None

    async def _write(self, lease: dict[str, Any], spec: Any, changes: Mapping[str, str | None]) -> dict[str, Any]:
        metadata = lease.get("metadata", {"name": NAME})
        annotations = {
            key: value for key, value in {**metadata.get("annotations", {}), **changes}.items() if value is not None
        }
        body = {
            "apiVersion": "coordination.k8s.io/v1",
            "kind": "Lease",
            "metadata": metadata | {"annotations": annotations},
            "spec": spec,
        }
        try:
            # A PUT creates a Lease too, and RBAC can limit that to its name.
            return msgspec.json.decode(await self._api.call("PUT", self._path, body), type=dict[str, Any])
        except ApiError as error:
            # Without a resource version, it is invalid if another run has created the Lease meanwhile.
            if error.status in ((409,) if lease else (409, 422)):
                raise _ConflictError from None
            raise MayNotWriteError(str(error)) if error.is_unauthorized else error from None

    def _held_by(self, holder: str) -> InputError:
        return InputError(f"another rollout is running: the Lease {self._name} is held by {quote(holder)}")


def _holder(lease: dict[str, Any]) -> str:
    return str((lease.get("spec") or {}).get("holderIdentity") or "")
