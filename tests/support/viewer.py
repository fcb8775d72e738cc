"""A second API server as the inside of Shoots, and `viewerkubeconfig` for it."""

import http.client
import json
import ssl
import threading
from base64 import b64encode
from contextlib import closing, suppress
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID

from dev.control_plane import NAMESPACE, SHOOTS, ControlPlane
from dev.process import LOOPBACK, free_port
from dev.programs import CONTROL_PLANE
from webhook.pki.certificates import KeyPair, issue, new_authority

GARDENERS_VIEWERS = ("gardener.cloud:system:viewers", "gardener.cloud:project:viewers")


def encoded(data):
    return b64encode(data).decode()


def rsa_authority():
    """Gardener signs with no other kind."""
    key, like = rsa.generate_private_key(65537, 2048), new_authority(datetime.now(UTC)).certificate
    times = like.not_valid_before_utc, like.not_valid_after_utc
    builder = x509.CertificateBuilder(like.subject, like.subject, key.public_key(), 1, *times)
    return KeyPair(builder.add_extension(x509.BasicConstraints(True, None), True).sign(key, hashes.SHA256()), key)


class Inside(ControlPlane):
    def __init__(self, folder):
        self.clients = rsa_authority()
        (authority := folder / "clients.crt").write_bytes(self.clients.certificate_pem)
        super().__init__(folder, f"--client-ca-file={authority}")

    def let_viewers_in(self):
        self.kubectl("create", "clusterrole", "viewer", "--verb=list", "--resource=nodes,pods")
        subjects = [f"--group={each}" for each in GARDENERS_VIEWERS]
        self.kubectl("create", "clusterrolebinding", "v", "--clusterrole=viewer", "--user=shoot-admission", *subjects)

    def kubeconfig_at(self, port):
        """As Gardener makes it."""
        pair = issue(self.clients, [LOOPBACK], datetime.now(UTC), purpose=ExtendedKeyUsageOID.CLIENT_AUTH)
        user = {"client-certificate-data": encoded(pair.certificate_pem), "client-key-data": encoded(pair.key_pem)}
        ca = encoded(self.certificates.ca.read_bytes())
        return {
            "current-context": "s",
            "contexts": [{"name": "s", "context": {"cluster": "s", "user": "s"}}],
            "clusters": [
                {"name": "s", "cluster": {"server": f"https://{LOOPBACK}:{port}", "certificate-authority-data": ca}}
            ],
            "users": [{"name": "s", "user": user}],
        }

    def run(self, *objects):
        """These nodes and pods, and no others."""
        pods = f"/api/v1/namespaces/{NAMESPACE}/pods"
        self.request("DELETE", f"{pods}?gracePeriodSeconds=0")
        self.request("DELETE", "/api/v1/nodes")
        for each in objects:
            status, body = self.request("POST", pods if each["kind"] == "Pod" else "/api/v1/nodes", each)
            assert status == 201, body


@pytest.fixture(scope="module")
def inside(programs, tmp_path_factory):
    programs(*CONTROL_PLANE)
    with Inside(tmp_path_factory.mktemp("inside")) as started:
        started.let_viewers_in()
        yield started


class Front(ThreadingHTTPServer):
    """Before the garden's API server. A CRD cannot have `viewerkubeconfig`, so without Gardener this answers it."""

    daemon_threads = True

    def __init__(self, plane, inside):
        self.plane, self.inside, self.ports, self.port = plane, inside, {}, free_port()
        self.after = lambda method, path: True
        """Called once the API server has answered. Unless it returns true, the answer is lost."""
        super().__init__((LOOPBACK, self.port), _Request)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(plane.certificates.certificate, plane.certificates.key)
        self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.kubeconfig = self.kubeconfig_of("front", plane.authorization["Authorization"].split()[1])
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def kubeconfig_of(self, name, token):
        return self.plane.write_kubeconfig(name, {"token": token}, self.port)

    def advertise(self, name, port=None):
        """That Shoot's API server is at that port, or else the second one."""
        self.ports[name] = port = port or self.inside.port
        if self.plane.gardener:
            self._tell_gardener(name, port)

    def _tell_gardener(self, name, port):
        clients = {
            "ca.crt": encoded(self.inside.clients.certificate_pem),
            "ca.key": encoded(
                self.inside.clients.key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption())
            ),
        }
        cluster = {"ca.crt": self.inside.certificates.ca.read_text()}
        for version, kind, suffix, data in (
            ("core.gardener.cloud/v1beta1", "InternalSecret", "ca-client", clients),
            ("v1", "ConfigMap", "ca-cluster", cluster),
        ):
            document = {"apiVersion": version, "kind": kind, "metadata": {"name": f"{name}.{suffix}"}, "data": data}
            self.plane.kubectl("apply", "-f", "-", stdin=document)
        shoot = json.loads(self.plane.request("GET", f"{SHOOTS}/{name}")[1])
        addresses = {"external": free_port(), "internal": port}
        listed = [{"name": kind, "url": f"https://{LOOPBACK}:{each}"} for kind, each in addresses.items()]
        shoot["status"] = shoot.get("status", {}) | {"advertisedAddresses": listed}
        assert self.plane.request("PUT", f"{SHOOTS}/{name}/status", shoot)[0] == 200

    def handle_error(self, *_):
        """A client that is killed resets its connections."""

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Request(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1

    def handle(self):
        plane = self.server.plane
        with (
            closing(
                http.client.HTTPSConnection(LOOPBACK, plane.port, context=plane.certificates.client())
            ) as self.back,
            suppress(OSError, http.client.HTTPException),
        ):
            super().handle()

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.path.endswith("/viewerkubeconfig") and not self.server.plane.gardener:
            status, headers, body = self._viewer_kubeconfig(json.loads(body))
        else:
            status, headers, body = self._forward(self.command, self.path, body)
        if not self.server.after(self.command, self.path):
            raise ConnectionError
        self.send_response_only(status)
        for name, value in [*headers, ("Content-Length", len(body))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = answer  # noqa: N815

    def _forward(self, method, path, body):
        self.back.request(method, path, body, dict(self.headers) | {"Content-Length": str(len(body))})
        answer = self.back.getresponse()
        kept = [
            (name, value) for name, value in answer.getheaders() if name not in ("Content-Length", "Transfer-Encoding")
        ]
        return answer.status, kept, answer.read()

    def _viewer_kubeconfig(self, request):
        *_, namespace, _, name, subresource = self.path.split("/")
        asked = {"group": "core.gardener.cloud", "resource": "shoots", "subresource": subresource, "verb": "create"}
        review = json.dumps({"spec": {"resourceAttributes": asked | {"namespace": namespace}}}).encode()
        allowed = json.loads(self._forward("POST", "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews", review)[2])
        if not allowed["status"]["allowed"]:
            return 403, [], b'{"message": "cannot create resource shoots/viewerkubeconfig"}'
        if name not in self.server.ports or request["spec"]["expirationSeconds"] != 600:
            return 422, [], b'{"message": "no suitable advertised address"}'
        kubeconfig = json.dumps(self.server.inside.kubeconfig_at(self.server.ports[name])).encode()
        return 201, [], json.dumps(request | {"status": {"kubeconfig": encoded(kubeconfig)}}).encode()
