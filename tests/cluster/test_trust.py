"""The commands trust the clusters that kubectl trusts."""

import subprocess

from dev.webhook import COMMAND
from tests.support.pki import FOR_LOOPBACK, bare, intermediate


def test_an_intermediate_ca_without_key_identifiers(plane):
    def kubectl_and_we_work():
        ours = subprocess.run([*COMMAND, "audit", f"--kubeconfig={plane.kubeconfig}"], capture_output=True)
        return plane.kubectl("get", "shoots", check=False).returncode == 0, ours.returncode == 0

    files, issuer = plane.certificates, intermediate()
    serving = bare("api", issuer, FOR_LOOPBACK)
    files.key.write_bytes(serving.key_pem)
    files.certificate.write_bytes(serving.certificate_pem)
    files.ca.write_bytes(issuer.certificate_pem)
    plane.api_server.wait_until(
        lambda: plane.kubectl("version", check=False).returncode == 0, "its new certificate", 90
    )
    assert kubectl_and_we_work() == (True, True)
    files.ca.write_bytes(intermediate().certificate_pem)
    assert kubectl_and_we_work() == (False, False)
