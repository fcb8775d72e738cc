"""Keep the certificate Secret, the webhook configurations' `caBundle` and this replica's certificate in step.

Every replica runs this loop, and there is no leader: each write carries the resource version that it is based
on, and a replica that loses a conflict reads the winner's result in its next round. All times are the API
server's, so that a replica with a wrong clock cannot cut an overlap or a lifetime short for the others.
"""

import asyncio
from base64 import b64decode, b64encode
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, NoReturn

import msgspec
import structlog

from webhook.cluster.api import Api, ApiError
from webhook.model.errors import InputError
from webhook.pki.rotation import Goal, Step, next_step, take
from webhook.pki.state import BUNDLE, CERTIFICATE, KEY, State, is_newer_format, read_state

ROTATE_ANNOTATION = "shoot-admission/rotate-ca"
INTERVAL_SECONDS = 2.0
_LARGE_SKEW = timedelta(minutes=1)
_CONFIGURATIONS = (
    "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations",
    "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations",
)

log = structlog.get_logger()


class CertificateKeeper:
    def __init__(
        self,
        api: Api,
        secret: tuple[str, str],
        webhook_config: str,
        hosts: Sequence[str],
        overlap: timedelta,
        install: Callable[[bytes, bytes, datetime], None],
    ) -> None:
        self._api, self._install = api, install
        self._secret, self._name = f"/api/v1/namespaces/{secret[0]}/secrets/{secret[1]}", secret[1]
        self._configurations = [f"{path}/{webhook_config}" for path in _CONFIGURATIONS]
        self._goal = Goal(hosts, overlap)
        self._state: State | None = None
        self._missing: list[str] = []
        self._reported_skew = timedelta()
        self.bundle = b""
        """The CAs that the certificate in use was published under."""

    async def run(self) -> NoReturn:
        while True:
            again = False
            try:
                again = await self._reconcile()
            except (ApiError, InputError, msgspec.DecodeError) as error:
                again = isinstance(error, ApiError) and error.status == 409
                if not again:
                    log.warning("certificates not reconciled", error=str(error))
            except Exception:  # Whatever the Secret holds, the certificate that we have keeps serving.
                log.exception("certificates not reconciled")
            await asyncio.sleep(0.25 if again else INTERVAL_SECONDS)

    async def _reconcile(self) -> bool:
        """One round. True if it wrote something, and so should be followed by another soon."""
        # Reading the configurations first makes sure that we never publish a bundle older than theirs.
        configurations = {path: found for path in self._configurations if (found := await self._read(path))}
        self._note_missing([path for path in self._configurations if path not in configurations])
        secret = await self._read(self._secret) or await self._create_empty()
        self._note_skew()
        data = {key: b64decode(value or "") for key, value in (secret.get("data") or {}).items()}
        request = secret.get("metadata", {}).get("annotations", {}).get(ROTATE_ANNOTATION, "")
        goal, now = replace(self._goal, request=request), self._api.clock.now()

        state = read_state(data)
        step = None if is_newer_format(data) else next_step(state, goal, now)
        if step is Step.CREATE and self._state and self._state.authority.is_valid(now):
            # Callers still trust the CA that we remember. Rotating away from it fails no request.
            state, step = self._state, Step.TRUST_BOTH
        elif step not in (Step.CREATE, Step.RENEW):
            # A certificate is served, and a rotation moves on, only once its bundle is published.
            if any([await self._publish(path, each, data[BUNDLE]) for path, each in configurations.items()]):
                return True
            self._install(data[CERTIFICATE], data[KEY], now)
            self._state, self.bundle = state, data[BUNDLE]
        if step is None:
            return False
        await self._write(secret, take(step, state, goal, now))
        log.info("certificates advanced", step=step)
        return True

    async def _read(self, path: str) -> dict[str, Any]:
        return msgspec.json.decode(await self._api.find(path) or b"{}", type=dict[str, Any])

    async def _write(self, secret: dict[str, Any], state: State) -> None:
        data = {key: b64encode(value).decode() for key, value in state.to_data().items()}
        await self._api.call("PUT", self._secret, {**secret, "data": data})

    async def _create_empty(self) -> dict[str, Any]:
        """An apply has no version to conflict with. Without data, it cannot overwrite another replica's."""
        metadata = {"name": self._name, "labels": {"app.kubernetes.io/name": "shoot-admission"}}
        created = await self._api.create(self._secret, {"apiVersion": "v1", "kind": "Secret", "metadata": metadata})
        return msgspec.json.decode(created, type=dict[str, Any])

    async def _publish(self, path: str, configuration: dict[str, Any], bundle: bytes) -> bool:
        wanted = b64encode(bundle).decode()
        operations = [
            {"op": "add", "path": f"/webhooks/{index}/clientConfig/caBundle", "value": wanted}
            for index, webhook in enumerate(configuration.get("webhooks") or ())
            if webhook["clientConfig"].get("caBundle") != wanted
        ]
        if operations:
            version = configuration["metadata"]["resourceVersion"]
            unchanged = {"op": "replace", "path": "/metadata/resourceVersion", "value": version}
            await self._api.call("PATCH", path, [unchanged, *operations])
            log.info("caBundle published", configuration=path)
        return bool(operations)

    def _note_missing(self, missing: list[str]) -> None:
        if missing and missing != self._missing:
            log.warning("webhook configurations not found", configurations=missing)
        self._missing = missing

    def _note_skew(self) -> None:
        skew = self._api.clock.skew()
        if abs(skew - self._reported_skew) > _LARGE_SKEW:
            log.warning("this clock differs from the API server's", secondsAhead=round(skew.total_seconds()))
            self._reported_skew = skew
