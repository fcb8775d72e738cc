"""Gardener's own programs beside the local control plane, where these variables name them."""

import os
from typing import Any

from dev.process import LOOPBACK
from dev.webhook import Certificates

TRIED_WITH = "v1.149.3"
API_SERVER = os.environ.get("GARDENER_APISERVER")
CONTROLLER_MANAGER = os.environ.get("GARDENER_CONTROLLER_MANAGER")

_NEED_MORE_OF_A_LANDSCAPE = ("ExtensionValidator", "ShootDNS", "DeletionConfirmation")
_APIS = (
    *(("core", "v1beta1"), ("core", "v1")),
    *(("security", "v1alpha1"), ("seedmanagement", "v1alpha1"), ("operations", "v1alpha1")),
)


def aggregation_flags(certificates: Certificates) -> dict[str, Any]:
    """For kube-apiserver, which passes the user on under a client certificate of its own."""
    ca, certificate, key = certificates.front_proxy()
    return {
        "requestheader-client-ca-file": ca,
        "requestheader-username-headers": "X-Remote-User",
        "requestheader-group-headers": "X-Remote-Group",
        "requestheader-extra-headers-prefix": "X-Remote-Extra-",
        "proxy-client-cert-file": certificate,
        "proxy-client-key-file": key,
    }


def server_flags(port: int, etcd: str, kubeconfig: object, certificates: Certificates) -> dict[str, Any]:
    return {
        "bind-address": LOOPBACK,
        "secure-port": port,
        "etcd-servers": etcd,
        "tls-cert-file": certificates.certificate,
        "tls-private-key-file": certificates.key,
        "cluster-identity": "local",
        **dict.fromkeys(("kubeconfig", "authentication-kubeconfig", "authorization-kubeconfig"), kubeconfig),
        "enable-priority-and-fairness": "false",
        "disable-admission-plugins": ",".join(_NEED_MORE_OF_A_LANDSCAPE),
    }


def registration(port: int) -> dict[str, Any]:
    service = {"name": "gardener-apiserver", "namespace": "default"}
    api_services = (
        _object(
            "apiregistration.k8s.io/v1",
            "APIService",
            {"name": f"{version}.{group}.gardener.cloud"},
            spec={
                "group": f"{group}.gardener.cloud",
                "version": version,
                "service": {**service, "port": port},
                "insecureSkipTLSVerify": True,  # Its certificate is for loopback, not for the Service's name.
                "groupPriorityMinimum": 10000,
                "versionPriority": 10 if version == "v1" else 20,
            },
        )
        for group, version in _APIS
    )
    to_loopback = _object("v1", "Service", service, spec={"type": "ExternalName", "externalName": "localhost"})
    return _list(_object("v1", "Namespace", {"name": "garden"}), to_loopback, *api_services)


def controller_manager_config(kubeconfig: object, health_port: int, metrics_port: int) -> dict[str, Any]:
    """Without `bindAddress`, it would listen on every address."""
    return {
        "apiVersion": "controllermanager.config.gardener.cloud/v1alpha1",
        "kind": "ControllerManagerConfiguration",
        "gardenClientConnection": {"kubeconfig": str(kubeconfig)},
        "leaderElection": {"leaderElect": False},
        "server": {
            "healthProbes": {"bindAddress": LOOPBACK, "port": health_port},
            "metrics": {"bindAddress": LOOPBACK, "port": metrics_port},
        },
    }


def project(namespace: str) -> dict[str, Any]:
    """What a Shoot needs around it. Its own name and the project's may have 21 characters together."""
    name, account = namespace.removeprefix("garden-"), {"name": "account", "namespace": namespace}
    labels = {"gardener.cloud/role": "project", "project.gardener.cloud/name": name}
    secret, provider = _object("v1", "Secret", account), {"type": "aws"}
    return _list(
        _object("v1", "Namespace", {"name": namespace, "labels": labels}),
        _object("core.gardener.cloud/v1beta1", "Project", {"name": name}, spec={"namespace": namespace}),
        secret,
        _object("core.gardener.cloud/v1beta1", "SecretBinding", account, secretRef=account, provider=provider),
        _object(
            "security.gardener.cloud/v1alpha1",
            "CredentialsBinding",
            account,
            credentialsRef={"apiVersion": "v1", "kind": "Secret", **account},
            provider=provider,
        ),
    )


def _object(api_version: str, kind: str, metadata: dict[str, Any], **fields: Any) -> dict[str, Any]:
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def _list(*items: dict[str, Any]) -> dict[str, Any]:
    return {"apiVersion": "v1", "kind": "List", "items": list(items)}
