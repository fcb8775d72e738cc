"""Raw requests through the Kubernetes client, which brings kubeconfigs, credential plugins and TLS.

Its generated models are bypassed: they know nothing of Gardener, and we parse at our own edge.
"""

import logging
import os
import re
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self

import aiohttp
import msgspec
from kubernetes.aio import client, config

from webhook.cluster.clock import SharedClock
from webhook.model.errors import InputError
from webhook.model.text import shorten
from webhook.pki.trust import trust_as_go_does

JSON_PATCH, MERGE_PATCH = "application/json-patch+json", "application/merge-patch+json"
_APPLY = "application/apply-patch+yaml"
FIELD_MANAGER = "shoot-admission"
TIMEOUT = aiohttp.ClientTimeout(connect=3, sock_read=10)


class ApiError(Exception):
    """The API server refused a request, or could not be reached (`status` 0)."""

    def __init__(self, status: int, message: str, body: bytes = b"") -> None:
        super().__init__(message)
        self.status, self.body = status, body


class Reply(NamedTuple):
    body: bytes
    warnings: list[str]


class _ListMetadata(msgspec.Struct, rename="camel"):
    resource_version: str = ""
    token: str = msgspec.field(default="", name="continue")
    remaining_item_count: int = 0


class Page(msgspec.Struct):
    metadata: _ListMetadata
    items: list[msgspec.Raw] | None = None


class Api:
    def __init__(self, kubeconfig: str | None = None, context: str | None = None) -> None:
        given = kubeconfig or os.environ.get("GARDEN_KUBECONFIG") or os.environ.get("KUBECONFIG")
        self._in_cluster = not given and not context and "KUBERNETES_SERVICE_HOST" in os.environ
        self._paths, self._context = given or "~/.kube/config", context
        self._configuration = client.Configuration()
        self.clock = SharedClock()

    async def __aenter__(self) -> Self:
        try:
            await self._load_credentials()
            self._client = client.ApiClient(self._configuration)
            trust_as_go_does(self._client.rest_client.ssl_context)
        except InputError:
            raise
        except Exception as error:  # The loader raises whatever a malformed file leads it into.
            raise InputError(f"cannot use the kubeconfig: {shorten(' '.join(str(error).split()), 200)}") from None
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.close()

    @property
    def namespace(self) -> str:
        """The kubeconfig context's, or the pod's."""
        if self._in_cluster:
            return Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace").read_text().strip()
        contexts, current = config.list_kube_config_contexts(self._paths)
        chosen = next((each for each in contexts if each["name"] == self._context), current)
        return str(chosen["context"].get("namespace") or "default")

    async def call(self, method: str, path: str, body: Any = None, query: Mapping[str, Any] | None = None) -> bytes:
        return (await self.exchange(method, path, body, query)).body

    async def exchange(
        self, method: str, path: str, body: Any = None, query: Mapping[str, Any] | None = None, patch: str = JSON_PATCH
    ) -> Reply:
        async with self._open(method, path, query or {}, body, patch) as response:
            headers = response.headers.getall("Warning", [])
            return Reply(
                await response.read(), [re.sub(r"\\(.)", r"\1", each.partition('"')[2][:-1]) for each in headers]
            )

    async def create(self, path: str, body: Any) -> bytes:
        """At the object's own path, by a server-side apply: RBAC can limit only such a create to a name."""
        return (await self.exchange("PATCH", path, body, {"fieldManager": FIELD_MANAGER}, _APPLY)).body

    async def find(self, path: str) -> bytes | None:
        try:
            return await self.call("GET", path)
        except ApiError as error:
            if error.status == 404:
                return None
            raise

    async def pages(self, path: str, size: int, selector: str = "") -> AsyncIterator[Page]:
        token = ""
        while True:
            body = await self.call("GET", path, query={"limit": size, "continue": token, "labelSelector": selector})
            try:
                page = msgspec.json.decode(body, type=Page)
            except msgspec.DecodeError as error:
                raise ApiError(0, f"GET {path}: the answer is no list: {error}") from None
            yield page
            if not (token := page.metadata.token):
                return

    async def lines(self, path: str, query: Mapping[str, Any]) -> AsyncGenerator[bytes, None]:
        """A watch's events. One can be longer than aiohttp lets a line be."""
        async with self._open("GET", path, query, None) as response:
            pending: list[bytes] = []
            async for chunk in response.content.iter_any():
                *ends, rest = chunk.split(b"\n")
                for end in ends:
                    yield b"".join([*pending, end])
                    pending.clear()
                pending.append(rest)

    @asynccontextmanager
    async def _open(
        self, method: str, path: str, query: Mapping[str, Any], body: Any, patch: str = JSON_PATCH
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        try:
            response = await self._send(method, path, query, body, patch)
            if response.status == 401:  # The token has been rotated, and the client reads a token file only once.
                response.release()
                await self._reload_credentials()
                response = await self._send(method, path, query, body, patch)
            self.clock.set(response.headers.get("Date"))
            async with response:
                if response.status >= 300:
                    raise ApiError(
                        response.status, f"{method} {path}: {await _reason(response)}", await response.read()
                    )
                yield response
        except (aiohttp.ClientError, OSError) as error:
            cause = shorten(str(error) or type(error).__name__, 200)
            message = f"cannot reach the API server at {self._configuration.host}: {cause}"
            raise ApiError(0, re.sub(r"(?<=://)\S*@", "", message)) from None  # Without a URL's password.

    async def _send(
        self, method: str, path: str, query: Mapping[str, Any], body: Any, patch: str
    ) -> aiohttp.ClientResponse:
        headers = {"Accept": "application/json", "Content-Type": "application/json"}
        if method == "PATCH":
            headers["Content-Type"] = patch
        request = await self._client.param_serialize(
            method, path, None, list(query.items()), headers, body, auth_settings=["BearerToken"]
        )
        request[2].update({key: value.strip() for key, value in request[2].items()})  # Token files end in newlines.
        response: aiohttp.ClientResponse = (await self._client.call_api(*request, _request_timeout=TIMEOUT)).response
        return response

    async def _load_credentials(self) -> None:
        logging.getLogger("kubernetes").setLevel(logging.ERROR)
        if self._in_cluster:
            config.load_incluster_config(self._configuration)
            return
        paths = self._paths
        if not any(path and Path(path).expanduser().is_file() for path in paths.split(os.pathsep)):
            raise InputError(f"no cluster to read from: there is no kubeconfig at {shorten(paths, 200)}")
        await config.load_kube_config(paths, self._context, self._configuration, persist_config=False)

    async def _reload_credentials(self) -> None:
        try:
            await self._load_credentials()
            if certificate := self._configuration.cert_file:
                self._client.rest_client.ssl_context.load_cert_chain(certificate, self._configuration.key_file)
        except Exception as error:
            raise ApiError(401, f"the credentials were refused, and cannot be read again: {error}") from None


async def _reason(response: aiohttp.ClientResponse) -> str:
    try:
        message = msgspec.json.decode(await response.read())["message"]
    except (msgspec.DecodeError, KeyError, TypeError):
        message = response.reason
    return f"{response.status} {shorten(str(message), 300)}"
