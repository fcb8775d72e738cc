"""The cluster and the user that a kubeconfig means to kubectl (`clientcmd`).

The Kubernetes client merges files in another order and knows no impersonation. So it gets one finished context.
"""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote as escape

from pydantic import ConfigDict, Field, StrictBool

from webhook.cluster.access import Access, NoKubeconfigError
from webhook.model.base import Model
from webhook.model.errors import InputError
from webhook.model.markup.documents import read_documents
from webhook.model.text import quote, shorten

_DEFAULT = "~/.kube/config"


class _Kebab(Model):
    model_config = ConfigDict(alias_generator=lambda name: name.replace("_", "-"))


class _Named(Model):
    name: str = ""
    value: str = ""
    extension: Any = None


class Cluster(_Kebab):
    server: str = ""
    certificate_authority: str = ""
    certificate_authority_data: str = ""
    insecure_skip_tls_verify: StrictBool = False
    tls_server_name: str = ""
    proxy_url: str = ""
    extensions: tuple[_Named, ...] = ()


class Plugin(Model):
    api_version: str = ""
    command: str = ""
    args: tuple[str, ...] = ()
    env: tuple[_Named, ...] = ()
    install_hint: str = ""
    provide_cluster_info: StrictBool = False
    interactive_mode: str = ""


class User(_Kebab):
    token: str = ""
    token_file: str = Field(default="", alias="tokenFile")
    username: str = ""
    password: str = ""
    client_certificate: str = ""
    client_certificate_data: str = ""
    client_key: str = ""
    client_key_data: str = ""
    auth_provider: dict[str, Any] | None = None
    exec: Plugin | None = None
    as_user: str = Field(default="", alias="as")
    as_uid: str = ""
    as_groups: tuple[str, ...] = ()
    as_user_extra: dict[str, tuple[str, ...]] = Field(default_factory=dict)


class _Context(Model):
    cluster: str = ""
    user: str = ""
    namespace: str = ""


class _Entry(Model):
    name: str = ""
    cluster: Cluster = Cluster()
    user: User = User()
    context: _Context = _Context()


class _File(_Kebab):
    current_context: str = ""
    clusters: tuple[_Entry, ...] = ()
    users: tuple[_Entry, ...] = ()
    contexts: tuple[_Entry, ...] = ()


class Context(NamedTuple):
    """With absolute paths."""

    name: str
    """Empty for a pod's own account."""
    cluster: Cluster
    user: User
    namespace: str

    def impersonation(self) -> list[tuple[str, str]]:
        user = self.user
        extra = (
            (f"Extra-{escape(key, safe='')}", each) for key, values in user.as_user_extra.items() for each in values
        )
        pairs = [("User", user.as_user), ("Uid", user.as_uid), *(("Group", each) for each in user.as_groups), *extra]
        return [(f"Impersonate-{name}", value) for name, value in pairs if value]


def read_context(access: Access) -> Context:
    """Of several files, the first that has a name or a current context wins. Without any, it is the pod's."""
    given = _paths(access)
    files = [(path, _read(path)) for path in given if path.exists()]
    if files:
        context = _chosen(files, access.context)
    elif "KUBERNETES_SERVICE_HOST" in os.environ and not (access.kubeconfig or access.context):
        context = _of_the_pod()
    else:
        raise NoKubeconfigError(
            f"no cluster to read from: there is no kubeconfig at {shorten(os.pathsep.join(map(str, given)), 200)}"
        )
    flags = {"as_user": access.as_user, "as_groups": access.as_groups}
    context = context._replace(user=context.user.model_copy(update={key: each for key, each in flags.items() if each}))
    if objections := [*_against_cluster(context.cluster), *_against_user(context.user)]:
        raise InputError(f"cannot use the context {quote(context.name)}: {objections[0]}")
    return context


def _paths(access: Access) -> list[Path]:
    """gardener-operator names a pod's kubeconfig in the second variable. To kubectl, a `~` in one is just a name."""
    listed = os.environ.get("KUBECONFIG") or os.environ.get("GARDEN_KUBECONFIG")
    if listed and not access.kubeconfig:
        return [Path(name) for name in listed.split(os.pathsep) if name]
    return [Path(access.kubeconfig or _DEFAULT).expanduser()]


def context_in(text: str, liked: str) -> Context:
    """Of a kubeconfig that is in no file: the context whose name ends so, else the current one."""
    file = _parse(text)
    name = next((each.name for each in file.contexts if each.name.endswith(liked)), None)
    return _chosen([(Path(), file)], name)


def _read(path: Path) -> _File:
    try:
        return _parse(path.read_text("utf-8-sig"), str(path))
    except (OSError, UnicodeError) as error:
        raise InputError(getattr(error, "strerror", "it is not UTF-8"), file=str(path)) from None


def _parse(text: str, file: str = "") -> _File:
    try:
        document = next(read_documents(text), None)
        return _File.read_at(document) if document else _File()
    except InputError as error:
        # The value may be a credential.
        raise InputError(error.message.partition(", got ")[0], field=error.field, file=file, line=error.line) from None


def _chosen(files: Sequence[tuple[Path, _File]], name: str | None) -> Context:
    def find(kind: str, name: str) -> tuple[Path, _Entry]:
        for path, file in files:
            found = [each for each in getattr(file, f"{kind}s") if each.name == name]
            if len(found) > 1:
                raise InputError(f"it has the {kind} {quote(name)} twice", file=str(path))
            if found:
                return path.absolute().parent, found[0]
        raise InputError(f"the kubeconfig has no {kind} {quote(name)}")

    if not (name := name or next((file.current_context for _, file in files if file.current_context), "")):
        raise InputError("the kubeconfig has no current context; name one with --context")
    context = find("context", name)[1].context
    folder, entry = find("cluster", context.cluster)
    cluster = entry.cluster.model_copy(update=_absolute(folder, entry.cluster, "certificate_authority"))
    folder, entry = find("user", context.user) if context.user else (folder, _Entry())
    paths: dict[str, Any] = _absolute(folder, entry.user, "token_file", "client_certificate", "client_key")
    if (plugin := entry.user.exec) and os.sep in plugin.command:
        paths["exec"] = plugin.model_copy(update=_absolute(folder, plugin, "command"))
    return Context(name, cluster, entry.user.model_copy(update=paths), context.namespace or "default")


def _absolute(folder: Path, model: Model, *fields: str) -> dict[str, str]:
    return {name: str(folder / getattr(model, name)) for name in fields if getattr(model, name)}


def _of_the_pod() -> Context:
    account, host = Path("/var/run/secrets/kubernetes.io/serviceaccount"), os.environ["KUBERNETES_SERVICE_HOST"]
    server = f"https://{f'[{host}]' if ':' in host else host}:{os.environ.get('KUBERNETES_SERVICE_PORT', '443')}"
    if not (account / "token").exists():
        raise NoKubeconfigError("no cluster to read from: there is no kubeconfig, and the pod has no service account")
    cluster = Cluster.read({"server": server, "certificate-authority": str(account / "ca.crt")})
    user = User.read({"tokenFile": str(account / "token")})
    return Context("", cluster, user, (account / "namespace").read_text().strip())


def _against_cluster(cluster: Cluster) -> Iterator[str]:
    """What kubectl refuses too, and what it can do and we cannot."""
    if not cluster.server.startswith(("https://", "http://")):
        yield "its server must start with https:// or http://"
    if "@" in cluster.server:
        yield "its server has a user name in it; give that to the kubeconfig's user"
    if cluster.insecure_skip_tls_verify and (cluster.certificate_authority or cluster.certificate_authority_data):
        yield "it has a certificate authority beside insecure-skip-tls-verify"
    yield from _given_twice(cluster, "certificate_authority")


def _against_user(user: User) -> Iterator[str]:
    yield from _given_twice(user, "client_certificate", "client_key")
    if (user.token or user.token_file) and (user.username or user.password):
        yield "its user has both a token and a password"
    if user.exec and not (user.exec.api_version and user.exec.command):
        yield "its exec plugin needs an apiVersion and a command"
    if user.auth_provider and user.auth_provider.get("name") != "oidc":
        yield "of the auth-providers, only oidc is left in Kubernetes; use an exec plugin"
    if (user.as_uid or user.as_groups or user.as_user_extra) and not user.as_user:
        yield "it impersonates groups, a uid or extras, but no user"


def _given_twice(owner: Model, *names: str) -> Iterator[str]:
    for name in names:
        if getattr(owner, name) and getattr(owner, f"{name}_data"):
            yield f"it has {name.replace('_', '-')} both as a file and as data"
