"""A Lease that keeps a second run out, and remembers the Shoots in trouble, where no project member can write."""

import asyncio
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any
from uuid import uuid4

import msgspec

from webhook.cluster.api import Api, ApiError
from webhook.model.errors import InputError
from webhook.model.text import quote

NAME = "shoot-admission-rollout"
DURATION_SECONDS, RENEW_SECONDS = 15, 2
_TROUBLE = "shoot-admission/trouble"
_MAX_REMEMBERED = 1000
"""They must fit into an annotation."""
_CONFIGURATIONS = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"
_NAMESPACE_LABEL = "shoot-admission/namespace"


async def deployed_namespaces(api: Api) -> set[str]:
    """Where the chart has put its configuration. Tenants can make ConfigMaps, but no webhook configurations."""
    listed = msgspec.json.decode(await api.call("GET", _CONFIGURATIONS, query={"labelSelector": _NAMESPACE_LABEL}))
    named = {each["metadata"]["labels"][_NAMESPACE_LABEL] for each in listed["items"]}
    return {each for each in named if await api.find(f"/api/v1/namespaces/{each}")}


class Lease:
    def __init__(self, api: Api, namespace: str) -> None:
        self._api, self._path = api, f"/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases/{NAME}"
        self._identity, self._name = f"{socket.gethostname()}_{uuid4().hex[:8]}", f"{namespace}/{NAME}"
        self._held: dict[str, Any] | None = None
        self._renewed_at = 0.0

    async def acquire(self, meanwhile: Callable[[], None]) -> None:
        """A run that was killed stops renewing, so we wait for its time to run out. One that renews keeps us out."""
        first = found = await self._read()
        deadline = time.monotonic() + DURATION_SECONDS + 1
        while self._is_anothers(found):
            if found != first or time.monotonic() > deadline:
                raise self._held_by(found["spec"]["holderIdentity"])
            await asyncio.sleep(0.5)
            meanwhile()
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

    async def trouble(self) -> dict[str, str]:
        """For each Shoot, the state in which a pass has last seen it."""
        annotations = (self._held or await self._read()).get("metadata", {}).get("annotations", {})
        return dict(each.partition("=")[::2] for each in annotations.get(_TROUBLE, "").split())

    async def remember(self, trouble: dict[str, str]) -> None:
        if self._held and trouble != await self.trouble():
            lines = sorted(f"{shoot}={state}" for shoot, state in trouble.items())[:_MAX_REMEMBERED]
            self._held["metadata"].setdefault("annotations", {})[_TROUBLE] = "\n".join(lines)
            await self.renew()

    async def release(self) -> None:
        with suppress(ApiError, InputError):
            if self._held:
                await self._write(self._held, "")
        self._held = None

    def _is_anothers(self, lease: dict[str, Any]) -> bool:
        spec = lease.get("spec") or {}
        if spec.get("holderIdentity") in (None, "", self._identity) or not spec.get("renewTime"):
            return False
        age = self._api.clock.now() - datetime.fromisoformat(spec["renewTime"])
        return age < timedelta(seconds=spec.get("leaseDurationSeconds", 0))

    async def _read(self) -> dict[str, Any]:
        return msgspec.json.decode(await self._api.find(self._path) or b"{}", type=dict[str, Any])

    async def _write(self, lease: dict[str, Any], holder: str) -> None:
        renewed = f"{self._api.clock.now():%Y-%m-%dT%H:%M:%S.%fZ}"
        spec = {"holderIdentity": holder, "leaseDurationSeconds": DURATION_SECONDS, "renewTime": renewed}
        body = {
            "apiVersion": "coordination.k8s.io/v1",
            "kind": "Lease",
            "metadata": {"name": NAME},
            **lease,
            "spec": spec,
        }
        try:
            # A PUT creates a Lease too, and RBAC can limit that to its name.
            self._held = msgspec.json.decode(await self._api.call("PUT", self._path, body))
            self._renewed_at = time.monotonic()
        except ApiError as error:
            # Without a resource version, it is invalid if another run has created the Lease meanwhile.
            if error.status not in ((409,) if lease else (409, 422)):
                raise
            self._held = None
            raise self._held_by("another run") from None

    def _held_by(self, holder: str) -> InputError:
        return InputError(f"another rollout is running: the Lease {self._name} is held by {quote(holder)}")
