import json

import pytest

from dev.control_plane import ControlPlane
from dev.programs import CONTROL_PLANE
from tests.support.objects import profile

AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "Metadata", "resources": [{"group": "core.gardener.cloud"}]}],
}


@pytest.fixture(scope="module")
def plane(programs, tmp_path_factory):
    programs(*CONTROL_PLANE)
    folder = tmp_path_factory.mktemp("plane")
    (folder / "audit.json").write_text(json.dumps(AUDIT_POLICY))
    with ControlPlane(
        folder, f"--audit-policy-file={folder / 'audit.json'}", f"--audit-log-path={folder / 'audit.log'}"
    ) as started:
        started.kubectl("apply", "-f", "-", stdin=profile())
        yield started
