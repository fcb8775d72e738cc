"""The content of the certificate Secret, format 1."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from cryptography import x509

from webhook.pki.certificates import KeyPair, pem

FORMAT = 1
BUNDLE, CERTIFICATE, KEY = "ca.crt", "tls.crt", "tls.key"
"""Every format keeps these three, so that an older release can serve from a newer one's Secret."""


@dataclass(frozen=True, slots=True)
class State:
    authority: KeyPair
    serving: KeyPair
    since: datetime
    """When the CA rotation last moved on."""
    upcoming: KeyPair | None = None
    """Trusted already, but not signing yet."""
    retired: x509.Certificate | None = None
    """No longer signing, but still trusted."""
    request: str = ""
    """The last request for a rotation that was acted on."""

    @property
    def bundle(self) -> bytes:
        trusted = (self.authority.certificate, self.upcoming and self.upcoming.certificate, self.retired)
        return b"".join(pem(certificate) for certificate in trusted if certificate)

    def to_data(self) -> dict[str, bytes]:
        data = {
            "format": b"%d" % FORMAT,
            BUNDLE: self.bundle,
            CERTIFICATE: self.serving.certificate_pem,
            KEY: self.serving.key_pem,
            "signer.crt": self.authority.certificate_pem,
            "signer.key": self.authority.key_pem,
            "since": self.since.isoformat().encode(),
            "request": self.request.encode(),
        }
        if self.upcoming:
            data |= {"upcoming.crt": self.upcoming.certificate_pem, "upcoming.key": self.upcoming.key_pem}
        if self.retired:
            data["retired.crt"] = pem(self.retired)
        return {key: value for key, value in data.items() if value}


def read_state(data: Mapping[str, bytes]) -> State | None:
    """None if the Secret is empty or damaged."""
    try:
        state = State(
            authority=KeyPair.from_pem(data["signer.crt"], data["signer.key"]),
            serving=KeyPair.from_pem(data[CERTIFICATE], data[KEY]),
            since=datetime.fromisoformat(data["since"].decode()).astimezone(UTC),
            upcoming=KeyPair.from_pem(data["upcoming.crt"], data["upcoming.key"]) if "upcoming.crt" in data else None,
            retired=x509.load_pem_x509_certificate(data["retired.crt"]) if "retired.crt" in data else None,
            request=data.get("request", b"").decode(),
        )
        intact = int(data["format"]) == FORMAT and data[BUNDLE] == state.bundle
    except (KeyError, ValueError, OverflowError):
        return None
    return state if intact and state.serving.is_issued_by(state.authority) else None


def is_newer_format(data: Mapping[str, bytes]) -> bool:
    version = data.get("format", b"")[:9]
    return version.isdigit() and int(version) > FORMAT and all(data.get(key) for key in (BUNDLE, CERTIFICATE, KEY))
