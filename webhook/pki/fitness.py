"""Whether callers can accept a serving certificate."""

from collections.abc import Sequence
from datetime import datetime

from cryptography import x509
from cryptography.x509.oid import ExtendedKeyUsageOID

from webhook.pki.certificates import hosts_of

_FOR_SERVERS = {ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.ANY_EXTENDED_KEY_USAGE}


def fault_of(chain: Sequence[x509.Certificate], now: datetime) -> str | None:
    """What makes every caller refuse it, whichever CAs they trust."""
    leaf = chain[0]
    if fault := _outside_its_time(leaf, now):
        return f"the certificate {fault}"
    issuers = [_outside_its_time(each, now) for each in chain[1:] if each.subject == leaf.issuer]
    if issuers and all(issuers):
        return f"the certificate's issuer {issuers[0]}"
    if not hosts_of(leaf):
        return "the certificate has no subject alternative name"
    usages = [each.value for each in leaf.extensions if isinstance(each.value, x509.ExtendedKeyUsage)]
    if usages and _FOR_SERVERS.isdisjoint(usages[0]):
        return "the certificate's extended key usage does not allow a server"
    return None


def share_a_host(one: x509.Certificate, other: x509.Certificate) -> bool:
    ones, others = ({host.lower() for host in hosts_of(each)} for each in (one, other))
    return bool(_with_wildcards(ones) & others or ones & _with_wildcards(others))


def _with_wildcards(hosts: set[str]) -> set[str]:
    return hosts | {f"*.{host.partition('.')[2]}" for host in hosts}


def _outside_its_time(certificate: x509.Certificate, now: datetime) -> str | None:
    if now < certificate.not_valid_before_utc:
        return f"is not valid before {certificate.not_valid_before_utc:%Y-%m-%d %H:%M:%S} UTC"
    if now > certificate.not_valid_after_utc:
        return f"expired on {certificate.not_valid_after_utc:%Y-%m-%d}"
    return None
