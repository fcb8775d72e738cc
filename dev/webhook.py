"""`shoot-admission serve` as a process."""

import json
import ssl
import sys
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from prometheus_client.parser import text_string_to_metric_families

from dev.process import LOOPBACK, Process, fetch, free_port
from webhook.pki.certificates import issue, new_authority

COMMAND = (sys.executable, "-m", "webhook")


class Certificates:
    """A CA and a certificate for loopback, as files."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        now = datetime.now(UTC)
        self.authority = new_authority(now)
        serving = issue(self.authority, [LOOPBACK, "localhost"], now)
        self.ca, self.certificate, self.key = (folder / name for name in ("ca.crt", "tls.crt", "tls.key"))
        self.ca.write_bytes(self.authority.certificate_pem)
        self.certificate.write_bytes(serving.certificate_pem)
        self.key.write_bytes(serving.key_pem)
        self.flags = [f"--tls-cert-file={self.certificate}", f"--tls-key-file={self.key}"]

    def front_proxy(self) -> tuple[Path, Path, Path]:
        """A CA of its own, which is its own client certificate, and its key."""
        proxy = new_authority(datetime.now(UTC))
        certificate, key = self.ca.with_name("proxy.crt"), self.ca.with_name("proxy.key")
        certificate.write_bytes(proxy.certificate_pem)
        key.write_bytes(proxy.key_pem)
        return certificate, certificate, key

    def client(self) -> ssl.SSLContext:
        return ssl.create_default_context(cafile=self.ca)


class Webhook(Process):
    def __init__(self, folder: Path, *flags: str, command: Sequence[str | Path] = COMMAND) -> None:
        self.port, self.metrics_port = free_port(), free_port()
        listening = [f"--host={LOOPBACK}", f"--port={self.port}", f"--metrics-port={self.metrics_port}"]
        super().__init__([*command, "serve", *flags, *listening], folder / f"webhook-{self.port}.log")

    def ready(self, seconds: float = 60) -> Self:
        self.wait_until(lambda: self.status("/readyz") == 200, "the webhook to be ready", seconds)
        return self

    def status(self, path: str) -> int:
        return fetch(self.metrics_port, "GET", path)[0]

    def post(self, route: str, body: dict[str, Any], tls: ssl.SSLContext) -> Any:
        return json.loads(fetch(self.port, "POST", route, json.dumps(body).encode(), tls=tls)[1])["response"]

    def metric(self, name: str, **labels: str) -> float:
        families = text_string_to_metric_families(fetch(self.metrics_port, "GET", "/metrics")[1].decode())
        samples = (sample for family in families for sample in family.samples if sample.name == name)
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())

    def events(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.log.read_text().splitlines()]


def review(new: dict[str, Any], old: dict[str, Any] | None = None, **request: Any) -> dict[str, Any]:
    """What the API server sends for a CREATE of `new`, or for an UPDATE from `old`."""
    kind = {"group": "core.gardener.cloud", "version": "v1beta1", "kind": new["kind"]}
    return {
        "apiVersion": "admission.k8s.io/v1",
        "kind": "AdmissionReview",
        "request": {
            "uid": str(uuid4()),
            "kind": kind,
            "name": new["metadata"].get("name"),
            "namespace": new["metadata"].get("namespace"),
            "operation": "UPDATE" if old else "CREATE",
            "userInfo": {"username": "admin", "groups": ["system:authenticated"]},
            "object": new,
            "oldObject": old,
            "dryRun": False,
            **request,
        },
    }
