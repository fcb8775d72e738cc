"""Whatever a renewal brings or meets, the pair that works serves on."""

import resource
import shutil
import socket
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest
from cryptography import x509
from cryptography.x509.oid import ExtendedKeyUsageOID

from dev.process import LOOPBACK, wait_for
from dev.webhook import COMMAND, Certificates, Webhook
from tests.server.test_process import PROFILES, accepts
from tests.support.pki import FOR_LOOPBACK, bare, intermediate
from webhook.model.errors import InputError
from webhook.server.tls import Identity


def named(*hosts):
    return x509.SubjectAlternativeName(map(x509.DNSName, hosts))


@pytest.mark.parametrize(
    ("extensions", "days", "issuers_days", "says"),
    [
        ([named("a.example")], (1, 2), (-1, 3), "the certificate is not valid before"),
        ([named("a.example")], (-2, -1), (-3, 1), "the certificate expired"),
        ([named("a.example")], (-1, 1), (1, 2), "issuer is not valid before"),
        ([], (-1, 1), (-1, 1), "no subject alternative name"),
        ([named("a.other")], (-1, 1), (-1, 1), "none of the names"),
        ([named("a.example"), x509.ExtendedKeyUsage([ExtendedKeyUsageOID.CLIENT_AUTH])], (-1, 1), (-1, 1), "usage"),
        ([named("*.example")], (-1, 2), (-1, 1), None),
        ([named("A.example", "b.other")], (-1, 2), (-1, 1), None),
    ],
)
def test_only_a_pair_that_callers_can_accept_is_taken(extensions, days, issuers_days, says):
    def install(pair):
        identity.install(pair.certificate_pem + issuer.certificate_pem, pair.key_pem, datetime.now(UTC))

    identity, issuer = Identity(), intermediate()
    install(first := bare("first", issuer, named("a.example"), days=(-1, 5)))
    issuer = intermediate(days=issuers_days)
    renewed = bare("renewed", issuer, *extensions, days=days)
    with pytest.raises(InputError, match=says) if says else ExitStack():
        install(renewed)
    assert identity.expires_at == (first if says else renewed).expires.timestamp()


@pytest.mark.parametrize("lack", ["descriptors", "temporary folder"])
def test_a_renewal_that_lacks_something_is_tried_again(tmp_path, lack):
    first, second = Certificates(tmp_path / "first"), Certificates(tmp_path / "second")
    old_client, temporary = first.client(), tmp_path / "temporary"
    temporary.mkdir()
    with Webhook(tmp_path, PROFILES, *first.flags, command=["env", f"TMPDIR={temporary}", *COMMAND]).ready() as webhook:
        limits = resource.prlimit(webhook.popen.pid, resource.RLIMIT_NOFILE)
        if lack == "descriptors":
            resource.prlimit(webhook.popen.pid, resource.RLIMIT_NOFILE, (3, limits[1]))
        else:
            temporary.rmdir()
        shutil.copytree(tmp_path / "second", tmp_path / "first", dirs_exist_ok=True)
        webhook.wait_until(lambda: "keeping the old certificate" in webhook.log.read_text(), "the log line")
        assert lack == "descriptors" or accepts(webhook, old_client)
        resource.prlimit(webhook.popen.pid, resource.RLIMIT_NOFILE, limits)
        temporary.mkdir(exist_ok=True)
        wait_for(lambda: accepts(webhook, second.client()), "the new certificate")


def test_idle_connections_beyond_the_usual_soft_limit(tmp_path):
    certificates, command = Certificates(tmp_path), ["sh", "-c", 'ulimit -Sn 64; exec "$@"', "serve", *COMMAND]
    with Webhook(tmp_path, PROFILES, *certificates.flags, command=command).ready() as webhook, ExitStack() as idle:
        for _ in range(100):
            idle.enter_context(socket.create_connection((LOOPBACK, webhook.port)))
        assert (accepts(webhook, certificates.client()), webhook.status("/healthz")) == (True, 200)


def test_an_intermediate_client_ca_is_an_anchor(tmp_path):
    certificates, issuer = Certificates(tmp_path), intermediate()
    (ca := tmp_path / "callers.crt").write_bytes(issuer.certificate_pem)
    caller = bare("api", issuer, FOR_LOOPBACK)
    (pair := tmp_path / "caller.pem").write_bytes(caller.certificate_pem + caller.key_pem)
    (tls := certificates.client()).load_cert_chain(pair)
    with Webhook(tmp_path, PROFILES, f"--client-ca-file={ca}", *certificates.flags).ready() as webhook:
        assert (accepts(webhook, tls), accepts(webhook, certificates.client())) == (True, False)
