"""Certificates as other tools make them: no key identifiers, no key usage, and with an intermediate CA."""

from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec

from dev.process import LOOPBACK
from webhook.pki.certificates import KeyPair

FOR_LOOPBACK = x509.SubjectAlternativeName([x509.IPAddress(ip_address(LOOPBACK))])
CA = x509.BasicConstraints(ca=True, path_length=None)


def bare(name, issuer, *extensions, days=(-1, 1)):
    key, subject = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(f"CN={name}")
    times = (datetime.now(UTC) + timedelta(days=each) for each in days)
    signer = issuer.certificate.subject if issuer else subject
    builder = x509.CertificateBuilder(signer, subject, key.public_key(), x509.random_serial_number(), *times)
    for extension in extensions:
        builder = builder.add_extension(extension, critical=False)
    return KeyPair(builder.sign(issuer.key if issuer else key, hashes.SHA256()), key)


def intermediate(**validity):
    return bare("intermediate", bare("root", None, CA), CA, **validity)
