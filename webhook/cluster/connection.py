"""The Kubernetes client, set up for one context. It brings TLS and the OIDC auth-provider."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

from kubernetes.aio import client, config

from webhook.cluster.credentials import credentials
from webhook.cluster.kubeconfig import Cluster, Context
from webhook.model.errors import InputError
from webhook.model.text import shorten
from webhook.pki.trust import trust_as_go_does


async def sign_in(context: Context) -> client.ApiClient:
    logging.getLogger("kubernetes").setLevel(logging.ERROR)
    # Left to itself, aiohttp would also take a password from ~/.netrc.
    settings = client.Configuration(client_session_kwargs={"trust_env": False, "headers": context.impersonation()})
    with _as_input_errors():
        await _load(context, settings)
        signed_in = client.ApiClient(settings)
    if settings.cert_file:  # A connection keeps the certificate that it was opened with, also once that has expired.
        signed_in.default_headers["Connection"] = "close"
    trust_as_go_does(signed_in.rest_client.ssl_context)
    return signed_in


async def sign_in_again(signed_in: client.ApiClient, context: Context) -> None:
    """Requests that are under way go on."""
    settings = signed_in.configuration
    with _as_input_errors():
        await _load(context, settings)
        if settings.cert_file:
            signed_in.rest_client.ssl_context.load_cert_chain(settings.cert_file, settings.key_file)


async def _load(context: Context, settings: client.Configuration) -> None:
    cluster = context.cluster.model_dump(by_alias=True, exclude={"extensions"}) | {
        "proxy-url": proxy_for(context.cluster)
    }
    single = {
        "contexts": [{"name": "only", "context": {"cluster": "only", "user": "only"}}],
        "clusters": [{"name": "only", "cluster": {key: value for key, value in cluster.items() if value}}],
        "users": [{"name": "only", "user": await asyncio.to_thread(credentials, context)}],
    }
    await config.load_kube_config_from_dict(single, "only", settings)


@contextmanager
def _as_input_errors() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # The loader raises whatever a malformed value leads it into.
        raise InputError(f"cannot use the kubeconfig: {shorten(' '.join(str(error).split()), 200)}") from None


def proxy_for(cluster: Cluster) -> str:
    server, of_environment = urlsplit(cluster.server), getproxies_environment()
    proxy = cluster.proxy_url
    if not proxy and not _is_direct(server.hostname or "", server.netloc, of_environment):
        proxy = of_environment.get(server.scheme, "")
    scheme, separator, _ = proxy.partition("://")
    if separator and scheme not in ("http", "https"):
        raise InputError(
            f"a {shorten(scheme)} proxy is not supported; use an HTTP proxy, or a tunnel and tls-server-name"
        )
    return proxy if separator or not proxy else f"http://{proxy}"


def _is_direct(host: str, address: str, proxies: dict[str, str]) -> bool:
    """Go takes no proxy from the environment for loopback, and reads ranges in NO_PROXY."""
    for each in ("127.0.0.0/8", "::1", *proxies.get("no", "").split(",")):
        with suppress(ValueError):
            if ip_address(host) in ip_network(each.strip(), strict=False):
                return True
    return host == "localhost" or bool(proxy_bypass_environment(address, proxies))
