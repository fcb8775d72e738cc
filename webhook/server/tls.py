"""The serving certificate, which can change while the socket stays open."""

import asyncio
import ssl
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import NoReturn

import structlog
from cryptography import x509

from webhook.model.errors import InputError
from webhook.pki.fitness import fault_of, share_a_host
from webhook.pki.trust import trust_as_go_does

RELOAD_SECONDS = 2.0

log = structlog.get_logger()


class Identity:
    def __init__(self, client_ca_file: Path | None = None) -> None:
        self._client_ca_file = client_ca_file
        self._loaded: tuple[bytes, bytes, bytes | None] | None = None
        self._chain: list[x509.Certificate] = []
        self._current = self.listening_context = _context(self._client_ca())
        self.listening_context.sni_callback = self._choose
        self.installed = asyncio.Event()

    def install(self, certificate: bytes, key: bytes, now: datetime) -> None:
        """Serve new connections with this pair. If it is unusable, raise `InputError` and keep the old one."""
        material = (certificate, key, self._client_ca())
        if material == self._loaded:
            return
        try:
            chain = x509.load_pem_x509_certificates(certificate)
            fault = fault_of(chain, now)
        except (ValueError, x509.DuplicateExtension, x509.InvalidVersion, x509.UnsupportedGeneralNameType):
            raise InputError("the certificate is not in PEM format, or is incomplete") from None
        if fault:
            raise InputError(fault)
        if self._chain and not fault_of(self._chain, now) and not share_a_host(self._chain[0], chain[0]):
            raise InputError("the certificate has none of the names of the one in use; restart to change them all")
        context = _context(material[2])
        _load_pair(context, certificate, key)
        self._current, self._loaded, self._chain = context, material, chain
        self.installed.set()

    @property
    def expires_at(self) -> float:
        return self._chain[0].not_valid_after_utc.timestamp() if self._chain else float("nan")

    def _choose(self, connection: ssl.SSLObject | ssl.SSLSocket, _name: str | None, _context: object) -> None:
        connection.context = self._current

    def _client_ca(self) -> bytes | None:
        return _read(self._client_ca_file) if self._client_ca_file else None


class CertificateFiles:
    """Compares contents, not inodes or times, so it does not matter how the files are swapped."""

    def __init__(self, identity: Identity, certificate: Path, key: Path) -> None:
        self._identity, self._certificate, self._key = identity, certificate, key
        self._load()

    async def run(self) -> NoReturn:
        reported = ""
        while True:
            await asyncio.sleep(RELOAD_SECONDS)
            try:
                self._load()
                reported = ""
            except Exception as error:  # Whatever a renewal meets, the pair that we have keeps serving.
                if str(error) != reported:
                    log.warning("keeping the old certificate", error=(reported := str(error)))

    def _load(self) -> None:
        pair = _read(self._certificate), _read(self._key)
        try:
            self._identity.install(*pair, datetime.now(UTC))
        except InputError as error:
            raise InputError(f"{self._certificate} and {self._key}: {error}") from None


def _context(client_ca: bytes | None) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    if client_ca is not None:
        context.verify_mode = ssl.CERT_REQUIRED
        trust_as_go_does(context)
        try:
            context.load_verify_locations(cadata=client_ca.decode("ascii", errors="ignore"))
        except (ssl.SSLError, ValueError):
            raise InputError("--client-ca-file holds no PEM certificate") from None
    return context


def _load_pair(context: ssl.SSLContext, certificate: bytes, key: bytes) -> None:
    try:
        with tempfile.NamedTemporaryFile() as file:  # The ssl module reads keys from files only.
            file.write(certificate + b"\n" + key)
            file.flush()
            context.load_cert_chain(file.name, password="")
    except ssl.SSLError as error:
        if error.reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED"):
            raise InputError("the key does not belong to the certificate") from None
        raise InputError("the key or the chain is not in PEM format, is incomplete, or is encrypted") from None
    except OSError as error:
        raise InputError(f"cannot pass the key through a temporary file: {error.strerror}") from None


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
