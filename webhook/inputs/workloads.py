"""Workloads, nodes and volumes from files."""

from collections.abc import Sequence

from webhook.fleet.pods.workloads import Workloads
from webhook.inputs.files import MAX_FLEET_BYTES, reading
from webhook.inputs.manifests import Manifests
from webhook.model.errors import InputError


def load_workloads(paths: Sequence[str]) -> Workloads:
    workloads = Workloads()
    with Manifests(paths, MAX_FLEET_BYTES) as manifests:
        for kind, origin in manifests.objects():
            with reading(origin.file):
                workloads.read(kind, origin.document)
        manifests.raise_errors()
    if not workloads:
        others = (
            f"; the pods of {workloads.left_out.suspects[0]} cannot be counted" if workloads.left_out.suspects else ""
        )
        raise InputError(f"no Deployment, StatefulSet, Job, CronJob, DaemonSet or Pod in {', '.join(paths)}{others}")
    return workloads
