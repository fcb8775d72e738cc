"""Raw requests to the API server.

The client's generated models are bypassed: they know nothing of Gardener, and we parse at our own edge.
"""

import asyncio
import re
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, NamedTuple, Self

import aiohttp
import msgspec

from webhook.cluster.access import Access
from webhook.cluster.clock import SharedClock
from webhook.cluster.connection import sign_in, sign_in_again
from webhook.cluster.kubeconfig import read_context
from webhook.model.errors import InputError
from webhook.model.text import shorten

JSON_PATCH, MERGE_PATCH = "application/json-patch+json", "application/merge-patch+json"
_APPLY = "application/apply-patch+yaml"
FIELD_MANAGER = "shoot-admission"
TIMEOUT = aiohttp.ClientTimeout(connect=3, sock_read=10)
_DRY_RUN_TIMEOUT = aiohttp.ClientTimeout(connect=3, sock_read=40)
"""Longer than a webhook may take, so that the API server gets to say which one did not answer."""
_RETRIES, _MAX_PAUSE_SECONDS = 10, 10


class ApiError(Exception):
    """The API server refused a request, or could not be reached (`status` 0)."""

    def __init__(self, status: int, message: str, body: bytes = b"") -> None:
        super().__init__(message)
        self.status, self.body = status, body

    @property
    def is_unauthorized(self) -> bool:
        """Gardener's plugins refuse with 403 too."""
        return self.status == 403 and bool(re.search(rb"cannot \w+ resource", self.body))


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
    def __init__(self, access: Access) -> None:
        self._access, self._context = access, read_context(access)
        self.namespace = self._context.namespace
        self.clock = SharedClock()

    async def __aenter__(self) -> Self:
        self._client = await sign_in(self._context)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._client.close()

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
            response = await self._patiently(partial(self._send, method, path, query, body, patch))
            self.clock.set(response.headers.get("Date"))
            async with response:
                if response.status >= 300:
                    raise ApiError(
                        response.status, f"{method} {path}: {await _reason(response)}", await response.read()
                    )
                yield response
        except (aiohttp.ClientError, OSError, ValueError) as error:
            cause = re.sub(r"(?<=://).*@", "", str(error) or type(error).__name__)  # Without a proxy's password.
            server = self._context.cluster.server
            raise ApiError(0, f"cannot reach the API server at {server}: {shorten(cause, 200)}") from None

    async def _patiently(self, send: Callable[[], Awaitable[aiohttp.ClientResponse]]) -> aiohttp.ClientResponse:
        """Credentials expire, and a busy API server says when to come back."""
        response = await send()
        if response.status == 401:
            response.release()
            await self._sign_in_again()
            response = await send()
        for _ in range(_RETRIES):
            if response.status != 429:
                break
            response.release()
            pause = response.headers.get("Retry-After", "")
            await asyncio.sleep(min(int(pause) if pause.isdecimal() else 1, _MAX_PAUSE_SECONDS))
            response = await send()
        return response

    async def _send(
        self, method: str, path: str, query: Mapping[str, Any], body: Any, patch: str
    ) -> aiohttp.ClientResponse:
        headers = {"Accept": "application/json", "Content-Type": "application/json"}
        if method == "PATCH":
            headers["Content-Type"] = patch
        request = await self._client.param_serialize(
            method, path, None, list(query.items()), headers, body, auth_settings=["BearerToken"]
        )
        timeout = _DRY_RUN_TIMEOUT if "dryRun" in query else TIMEOUT
        response: aiohttp.ClientResponse = (await self._client.call_api(*request, _request_timeout=timeout)).response
        return response

    async def _sign_in_again(self) -> None:
        """It stays the same cluster, whatever the files say by now."""
        try:
            context = read_context(self._access._replace(context=self._context.name or None))
            if context.cluster.server != self._context.cluster.server:
                raise InputError("the kubeconfig names another server now")
            await sign_in_again(self._client, context)
        except InputError as error:
            raise ApiError(401, f"the credentials were refused, and cannot be read again: {error}") from None


async def _reason(response: aiohttp.ClientResponse) -> str:
    try:
        message = msgspec.json.decode(await response.read())["message"]
    except (msgspec.DecodeError, KeyError, TypeError):
        message = response.reason
    return f"{response.status} {shorten(str(message), 300)}"
