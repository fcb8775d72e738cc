"""A real gardener-apiserver as an aggregated server, where `GARDENER_APISERVER` names that program."""

import copy
import os
from base64 import b64encode
from typing import Any

from dev.process import LOOPBACK
from dev.webhook import Certificates

TRIED_WITH = "v1.84"
UNKNOWN_RULES = ("nodes-limit",)
"""Its profiles have no `limits`."""
_NEED_MORE_OF_A_LANDSCAPE = (
    *("ResourceReferenceManager", "ExtensionValidator", "ShootQuotaValidator"),
    *("ShootDNS", "DeletionConfirmation", "ShootManagedSeed"),
)
_MAX_NAME = 20
"""With the project's name, which has one letter here, a Shoot's may have 21."""


def program() -> str | None:
    return os.environ.get("GARDENER_APISERVER") or None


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
    items = [
        {
            "apiVersion": "v1",
            "kind": "Service",
            "metadata": service,
            "spec": {"type": "ExternalName", "externalName": "localhost"},
        },
        {
            "apiVersion": "apiregistration.k8s.io/v1",
            "kind": "APIService",
            "metadata": {"name": "v1beta1.core.gardener.cloud"},
            "spec": {
                "group": "core.gardener.cloud",
                "version": "v1beta1",
                "service": {**service, "port": port},
                "insecureSkipTLSVerify": True,  # Its certificate is for loopback, not for the Service's name.
                "groupPriorityMinimum": 10000,
                "versionPriority": 20,
            },
        },
    ]
    return {"apiVersion": "v1", "kind": "List", "items": items}


def project(namespace: str, letter: str) -> dict[str, Any]:
    """What a Shoot needs around it."""
    gardener, here = {"apiVersion": "core.gardener.cloud/v1beta1"}, {"name": "account", "namespace": namespace}
    items = [
        {**gardener, "kind": "Project", "metadata": {"name": letter}, "spec": {"namespace": namespace}},
        {"apiVersion": "v1", "kind": "Secret", "metadata": here, "data": {"key": b64encode(b"none").decode()}},
        {**gardener, "kind": "SecretBinding", "metadata": here, "secretRef": here, "provider": {"type": "aws"}},
    ]
    return {"apiVersion": "v1", "kind": "List", "items": items}


def adapted(document: Any) -> Any:
    """With what that server requires of every Shoot, and without the fields that it is too old to know."""
    if not isinstance(document, dict) or "spec" not in document:
        return document
    document = copy.deepcopy(document)
    spec, metadata = document["spec"], document.get("metadata", {})
    if document.get("kind") == "CloudProfile":
        spec.pop("limits", None)
        for version in (each for image in spec["machineImages"] for each in image["versions"] if "cri" in each):
            version["cri"].append({"name": "docker"})
    elif document.get("kind") == "Shoot":
        metadata["name"] = metadata["name"][:_MAX_NAME].rstrip("-")
        if reference := spec.pop("cloudProfile", None):
            spec["cloudProfileName"] = reference["name"]
        spec.setdefault("secretBindingName", "account")
        spec.setdefault("kubernetes", {}).setdefault("version", "1.34.3")
        spec.setdefault("networking", {}).setdefault("type", "calico")
        # Gardener would draw a new one at random for each PUT.
        spec.setdefault("maintenance", {}).setdefault("timeWindow", {"begin": "220000+0000", "end": "230000+0000"})
    return document
