"""A real etcd and kube-apiserver, with stand-in CRDs for Gardener's kinds or with gardener-apiserver."""

import json
import secrets
import subprocess
from base64 import b64encode
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Self

import urllib3
import yaml
from cryptography.hazmat.primitives import serialization

from dev import ROOT, gardener
from dev.process import LOOPBACK, Process, fetch, free_port, wait_for
from dev.programs import CONTROL_PLANE, require
from dev.webhook import Certificates

GARDENER = "/apis/core.gardener.cloud/v1beta1"
NAMESPACE = "garden-demo"
SHOOTS = f"{GARDENER}/namespaces/{NAMESPACE}/shoots"


class ControlPlane(ExitStack):
    def __init__(
        self, folder: Path, *flags: str, with_gardener: bool = False, gardener_flags: Sequence[str] = ()
    ) -> None:
        """`with_gardener` takes effect where `GARDENER_APISERVER` is set."""
        super().__init__()
        self._gardener_flags = gardener_flags
        self.gardener = gardener.API_SERVER if with_gardener else None
        self._programs, self._flags, self._token = require(*CONTROL_PLANE), flags, secrets.token_hex()
        self._etcd = f"http://{LOOPBACK}:{free_port()}"
        self.folder, self.port = folder, free_port()
        self.certificates = Certificates(folder / "certificates")
        self.tls = self.certificates.client()
        self._connections = self.enter_context(
            urllib3.HTTPSConnectionPool(LOOPBACK, self.port, timeout=60, maxsize=8, retries=False, ssl_context=self.tls)
        )
        self.kubeconfig = self.write_kubeconfig("admin", {"token": self._token})

    def __enter__(self) -> Self:
        try:
            self._start_etcd()
            self.start_api_server()
            if self.gardener:
                self._start_gardener(self.gardener)
            else:
                self.kubectl("apply", "-f", ROOT / "manifests" / "crds")
                for plural in ("shoots", "cloudprofiles", "namespacedcloudprofiles", "seeds"):
                    self._wait_for(f"{GARDENER}/{plural}")
            self.add_project(NAMESPACE)
        except BaseException:
            self.close()
            raise
        return self

    def start_api_server(self) -> None:
        (tokens := self.folder / "tokens.csv").write_text(f"{self._token},admin,admin,system:masters\n")
        (signing_key := self.folder / "service-accounts.key").write_bytes(
            self.certificates.authority.key.private_bytes(
                serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
            )
        )
        flags = {
            "etcd-servers": self._etcd,
            "bind-address": LOOPBACK,
            "advertise-address": LOOPBACK,
            "secure-port": self.port,
            "endpoint-reconciler-type": "none",
            "tls-cert-file": self.certificates.certificate,
            "tls-private-key-file": self.certificates.key,
            "token-auth-file": tokens,
            "authorization-mode": "RBAC",
            "service-account-key-file": signing_key,
            "service-account-signing-key-file": signing_key,
            "service-account-issuer": "shoot-admission",
            "service-cluster-ip-range": "10.0.0.0/24",
            "disable-admission-plugins": "ServiceAccount",
        }
        flags |= gardener.aggregation_flags(self.certificates) if self.gardener else {}
        self.api_server = self._start("kube-apiserver", flags, *self._flags)
        self._wait_for("/readyz")

    def add_project(self, namespace: str) -> None:
        if self.gardener:
            self.kubectl("create", "-f", "-", stdin=gardener.project(namespace))
        else:
            self.kubectl("create", "namespace", namespace)

    def start_controllers(self, program: str) -> None:
        """gardener-controller-manager: maintenance, hibernation schedules and NamespacedCloudProfiles."""
        port, self._programs["gardener-controller-manager"] = free_port(), program
        (config := self.folder / "controller-manager.json").write_text(
            json.dumps(gardener.controller_manager_config(self.kubeconfig, port, free_port()))
        )
        manager = self._start("gardener-controller-manager", {"config": config})
        manager.wait_until(lambda: fetch(port, "GET", "/readyz")[0] == 200, "gardener-controller-manager")

    def write_kubeconfig(self, name: str, user: dict[str, str], port: int | None = None) -> Path:
        cluster = {
            "server": f"https://{LOOPBACK}:{port or self.port}",
            "certificate-authority": str(self.certificates.ca),
        }
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": name,
            "clusters": [{"name": name, "cluster": cluster}],
            "users": [{"name": name, "user": user}],
            "contexts": [{"name": name, "context": {"cluster": name, "user": name, "namespace": NAMESPACE}}],
        }
        (path := self.folder / f"{name}.kubeconfig").write_text(yaml.safe_dump(config))
        return path

    def kubectl(self, *args: str | Path, stdin: Any = None, check: bool = True) -> subprocess.CompletedProcess[str]:
        """`stdin` is text, or an object to send as JSON."""
        command = [self.kubectl_path, f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.folder / 'cache'}", *args]
        text = stdin if isinstance(stdin, str) else json.dumps(stdin)
        done = subprocess.run(command, input=text, capture_output=True, text=True)
        if check and done.returncode:
            raise RuntimeError(f"kubectl {' '.join(map(str, args))}: {done.stderr}")
        return done

    @property
    def kubectl_path(self) -> str:
        return self._programs["kubectl"]

    @property
    def authorization(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._token}"}

    def request(self, method: str, path: str, body: Any = None) -> tuple[int, bytes]:
        """A `PATCH` is a merge patch."""
        payload = None if body is None else json.dumps(body).encode()
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        answer = self._connections.urlopen(method, path, payload, self.authorization | {"Content-Type": kind})
        return answer.status, answer.data

    def register(self, port: int, ca: Path, label: str | None = None, mutating_label: str | None = None) -> None:
        """Apply the shipped webhook configurations, pointed at loopback; for objects with `label`, if one is given."""
        self.kubectl("apply", "-f", ROOT / "manifests" / "policy.yaml")
        for configuration in yaml.safe_load_all((ROOT / "manifests" / "webhooks.yaml").read_text()):
            configuration["metadata"]["name"] = label or configuration["metadata"]["name"]
            for hook in configuration["webhooks"]:
                url = f"https://{LOOPBACK}:{port}{hook['clientConfig']['service']['path']}"
                hook["clientConfig"] = {"url": url, "caBundle": b64encode(ca.read_bytes()).decode()}
                selected = (configuration["kind"].startswith("Mutating") and mutating_label) or label
                hook["objectSelector"] = {"matchLabels": {selected: "true"} if selected else {}}
            self.kubectl("apply", "-f", "-", stdin=configuration)

    def deploy(self, config: str) -> Path:
        """Put a configuration where the shipped manifests have it, and into a file for the webhook."""
        config_map = yaml.safe_load((ROOT / "manifests" / "config.yaml").read_text()) | {
            "data": {"config.yaml": config}
        }
        self.kubectl("apply", "-f", ROOT / "manifests" / "namespace.yaml", "-f", "-", stdin=config_map)
        (file := self.folder / "deployed.yaml").write_text(config)
        return file

    def wait_for_webhooks(self) -> None:
        probe = yaml.safe_load((ROOT / "examples/denied/ha-minimum.yaml").read_text())
        wait_for(lambda: b"admission webhook" in self.request("POST", f"{SHOOTS}?dryRun=All", probe)[1], "the webhooks")

    def _start_gardener(self, program: str) -> None:
        port, self._programs["gardener-apiserver"] = free_port(), program
        flags = gardener.server_flags(port, self._etcd, self.kubeconfig, self.certificates)
        audit = (flag for flag in self._flags if flag.startswith("--audit-"))
        server = self._start("gardener-apiserver", flags, *audit, *self._gardener_flags)
        self.kubectl("apply", "-f", "-", stdin=gardener.registration(port))
        server.wait_until(lambda: self.request("GET", f"{GARDENER}/shoots")[0] == 200, "gardener-apiserver")
        for kind in ("shoot", "credentialsbinding"):
            server.wait_until(partial(self._explains, kind), "its schema")

    def _explains(self, kind: str) -> bool:
        return self.kubectl("explain", kind, check=False).returncode == 0

    def _start_etcd(self) -> None:
        peer = f"http://{LOOPBACK}:{free_port()}"
        flags = {
            "data-dir": self.folder / "etcd",
            "listen-client-urls": self._etcd,
            "advertise-client-urls": self._etcd,
            "listen-peer-urls": peer,
            "initial-advertise-peer-urls": peer,
            "initial-cluster": f"default={peer}",
        }
        self._start("etcd", flags, "--unsafe-no-fsync")

    def _start(self, name: str, flags: dict[str, Any], *more: str) -> Process:
        command = [self._programs[name], *(f"--{flag}={value}" for flag, value in flags.items()), *more]
        return self.enter_context(Process(command, self.folder / f"{name}.log"))

    def _wait_for(self, path: str) -> None:
        self.api_server.wait_until(lambda: self.request("GET", path)[0] == 200, path)
