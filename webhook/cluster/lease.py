"""A Lease that keeps a second run out."""

import asyncio
import socket
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import uuid4

import msgspec

from webhook.cluster.api import Api, ApiError
from webhook.model.errors import InputError
from webhook.model.text import quote

NAME = "shoot-admission-rollout"
DURATION_SECONDS, RENEW_SECONDS = 15, 2


class Lease:
    def __init__(self, api: Api, namespace: str) -> None:
        self._api, self._leases = api, f"/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases"
        self._identity, self._name = f"{socket.gethostname()}_{uuid4().hex[:8]}", f"{namespace}/{NAME}"
        self._held: dict[str, Any] | None = None
        self._renewed_at = 0.0

    async def acquire(self) -> None:
        """A run that was killed stops renewing, so we wait for its time to run out. One that renews keeps us out."""
        first = found = await self._read()
        deadline = time.monotonic() + DURATION_SECONDS + 1
        while self._is_anothers(found):
            if found != first or time.monotonic() > deadline:
                raise self._held_by(found["spec"]["holderIdentity"])
            await asyncio.sleep(0.5)
            found = await self._read()
        await self._write(found, self._identity)

    @property
    def is_due(self) -> bool:
        return time.monotonic() - self._renewed_at >= RENEW_SECONDS

    async def renew(self) -> None:
        """Raises if it has been lost."""
        if self._held is None:
            raise self._held_by("another run")
        await self._write(self._held, self._identity)

    async def release(self) -> None:
        with suppress(ApiError, InputError):
            if self._held:
                await self._write(self._held, "")
        self._held = None

    def _is_anothers(self, lease: dict[str, Any]) -> bool:
        spec = lease.get("spec") or {}
        if spec.get("holderIdentity") in (None, "", self._identity) or not spec.get("renewTime"):
            return False
        age = datetime.now(UTC) - datetime.fromisoformat(spec["renewTime"])
        return age < timedelta(seconds=spec.get("leaseDurationSeconds", 0))

    async def _read(self) -> dict[str, Any]:
        return msgspec.json.decode(await self._api.find(f"{self._leases}/{NAME}") or b"{}", type=dict[str, Any])

    async def _write(self, lease: dict[str, Any], holder: str) -> None:
        renewed = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
        spec = {"holderIdentity": holder, "leaseDurationSeconds": DURATION_SECONDS, "renewTime": renewed}
        body = {
            "apiVersion": "coordination.k8s.io/v1",
            "kind": "Lease",
            "metadata": {"name": NAME},
            **lease,
            "spec": spec,
        }
        method, path = ("PUT", f"{self._leases}/{NAME}") if lease else ("POST", self._leases)
        try:
            self._held, self._renewed_at = (
                msgspec.json.decode(await self._api.call(method, path, body)),
                time.monotonic(),
            )
        except ApiError as error:
            if error.status != 409:
                raise
            self._held = None
            raise self._held_by("another run") from None

    def _held_by(self, holder: str) -> InputError:
        return InputError(f"another rollout is running: the Lease {self._name} is held by {quote(holder)}")
