"""A CA, and the certificates that it issues."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from webhook.model.errors import InputError
from webhook.model.text import quote

CA_LIFETIME = timedelta(days=3 * 365)
SERVING_LIFETIME = timedelta(days=90)
_CLOCK_SKEW = timedelta(hours=1)


@dataclass(frozen=True, slots=True)
class KeyPair:
    certificate: x509.Certificate
    key: ec.EllipticCurvePrivateKey

    @classmethod
    def from_pem(cls, certificate: bytes, key: bytes) -> "KeyPair":
        """Raises `ValueError` unless the two belong together."""
        parsed = x509.load_pem_x509_certificate(certificate)
        try:
            private = serialization.load_pem_private_key(key, password=None)
        except (TypeError, UnsupportedAlgorithm) as error:
            raise ValueError(str(error)) from None
        if not isinstance(private, ec.EllipticCurvePrivateKey) or private.public_key() != parsed.public_key():
            raise ValueError("the key does not belong to the certificate")
        return cls(parsed, private)

    @property
    def certificate_pem(self) -> bytes:
        return pem(self.certificate)

    @property
    def key_pem(self) -> bytes:
        encoding, layout = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
        return self.key.private_bytes(encoding, layout, serialization.NoEncryption())

    @property
    def expires(self) -> datetime:
        return self.certificate.not_valid_after_utc

    @property
    def hosts(self) -> list[str]:
        return hosts_of(self.certificate)

    def is_valid(self, now: datetime) -> bool:
        return self.certificate.not_valid_before_utc <= now < self.expires

    def is_due(self, now: datetime) -> bool:
        """In the last third of its life."""
        return now >= self.expires - (self.expires - self.certificate.not_valid_before_utc) / 3

    def is_issued_by(self, authority: "KeyPair") -> bool:
        try:
            self.certificate.verify_directly_issued_by(authority.certificate)
        except (ValueError, TypeError, InvalidSignature):
            return False
        return True


def pem(certificate: x509.Certificate) -> bytes:
    return certificate.public_bytes(serialization.Encoding.PEM)


def hosts_of(certificate: x509.Certificate) -> list[str]:
    extensions = (each.value for each in certificate.extensions)
    return [str(name.value) for each in extensions if isinstance(each, x509.SubjectAlternativeName) for name in each]


def normal_host(host: str) -> str:
    """A host as a certificate spells it."""
    return str(_general_name(host).value)


def new_authority(now: datetime, lifetime: timedelta = CA_LIFETIME) -> KeyPair:
    key = ec.generate_private_key(ec.SECP256R1())
    # Two CAs are trusted side by side during a rotation, and verifiers tell them apart by name.
    name = _name(f"shoot-admission CA {x509.random_serial_number() % 16**8:08x}")
    builder = (
        _builder(name, name, key, now, lifetime)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(_key_usage(signs_certificates=True), critical=True)
    )
    return KeyPair(builder.sign(key, hashes.SHA256()), key)


def issue(
    authority: KeyPair,
    hosts: Iterable[str],
    now: datetime,
    lifetime: timedelta = SERVING_LIFETIME,
    purpose: x509.ObjectIdentifier = ExtendedKeyUsageOID.SERVER_AUTH,
) -> KeyPair:
    key = ec.generate_private_key(ec.SECP256R1())
    signer = x509.AuthorityKeyIdentifier.from_issuer_public_key(authority.key.public_key())
    builder = (
        _builder(_name("shoot-admission"), authority.certificate.subject, key, now, lifetime)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(_key_usage(signs_certificates=False), critical=True)
        .add_extension(x509.ExtendedKeyUsage([purpose]), critical=False)
        .add_extension(x509.SubjectAlternativeName(dict.fromkeys(map(_general_name, hosts))), critical=False)
        .add_extension(signer, critical=False)
    )
    return KeyPair(builder.sign(authority.key, hashes.SHA256()), key)


def _builder(
    subject: x509.Name, issuer: x509.Name, key: ec.EllipticCurvePrivateKey, now: datetime, lifetime: timedelta
) -> x509.CertificateBuilder:
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(issuer)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - _CLOCK_SKEW)
        .not_valid_after(now + lifetime)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    )


def _key_usage(*, signs_certificates: bool) -> x509.KeyUsage:
    return x509.KeyUsage(
        digital_signature=True,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        key_cert_sign=signs_certificates,
        crl_sign=signs_certificates,
        encipher_only=False,
        decipher_only=False,
    )


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ip_address(host))
    except ValueError:
        labels = host.removeprefix("*.").split(".")
        if not all(label.isascii() and label.replace("-", "").isalnum() for label in labels):
            raise InputError(f"--tls-san {quote(host)} is no host name or IP address; give no scheme or port") from None
        return x509.DNSName(host.lower())
