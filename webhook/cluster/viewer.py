"""A Shoot's own API server, read with a kubeconfig that exists only in memory.

The Kubernetes client writes keys to files, and so is not used here.
"""

import os
import ssl
import urllib.request
from base64 import b64decode
from collections.abc import Iterator
from contextlib import ExitStack
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.parse import urlencode

import msgspec

from webhook.cluster.kubeconfig import Cluster, User
from webhook.model.errors import InputError
from webhook.model.text import shorten
from webhook.pki.trust import trust_as_go_does

_PAGE_SIZE, _SECONDS = 250, 10


class _ListMetadata(msgspec.Struct):
    token: str = msgspec.field(default="", name="continue")


class _Page(msgspec.Struct):
    metadata: _ListMetadata
    items: list[msgspec.Raw]


class Viewer(NamedTuple):
    cluster: Cluster
    user: User
    proxy: str

    def items(self, plural: str) -> Iterator[Any]:
        """Of all namespaces. No redirect is followed."""
        try:
            opener, token = urllib.request.OpenerDirector(), ""
            opener.add_handler(urllib.request.ProxyHandler({"https": self.proxy} if self.proxy else {}))
            opener.add_handler(urllib.request.HTTPSHandler(context=self._tls()))
            opener.add_handler(urllib.request.UnknownHandler())
            while True:
                page = self._page(opener, f"/api/v1/{plural}?{urlencode({'limit': _PAGE_SIZE, 'continue': token})}")
                yield from map(msgspec.json.decode, page.items)
                if not (token := page.metadata.token):
                    return
        except (OSError, HTTPException, ValueError) as error:
            cause = shorten(str(getattr(error, "reason", None) or error), 200)
            raise InputError(f"cannot list the {plural} at {shorten(self.cluster.server, 200)}: {cause}") from None

    def _page(self, opener: urllib.request.OpenerDirector, path: str) -> _Page:
        headers = {"Authorization": f"Bearer {self.user.token}"} if self.user.token else {}
        with opener.open(urllib.request.Request(self.cluster.server + path, None, headers), None, _SECONDS) as answer:
            if answer.status != 200:
                raise ValueError(f"{answer.status} {answer.reason}")
            return msgspec.json.decode(answer.read(), type=_Page)

    def _tls(self) -> ssl.SSLContext:
        cluster, user = self.cluster, self.user
        authority = b64decode(cluster.certificate_authority_data).decode()
        context = ssl.create_default_context(cafile=cluster.certificate_authority or None, cadata=authority or None)
        trust_as_go_does(context)
        if user.client_certificate_data:
            with ExitStack() as stack:
                context.load_cert_chain(
                    _piped(user.client_certificate_data, stack), _piped(user.client_key_data, stack)
                )
        return context


def _piped(data: str, stack: ExitStack) -> str:
    """OpenSSL wants a path. That of a pipe leaves nothing behind."""
    reading, writing = os.pipe()
    stack.callback(os.close, reading)
    with os.fdopen(writing, "wb") as pipe:
        pipe.write(b64decode(data))
    return f"/dev/fd/{reading}"
