"""Stored Shoots behind the webhook, with a stand-in for gardenlet."""

import json
from collections import Counter
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from click.testing import CliRunner

from dev import gardenlet
from dev.control_plane import GARDENER, SHOOTS
from dev.process import wait_for
from dev.webhook import Webhook
from tests.support.objects import OVERRIDES, RECORD, STATIC, real_shoot, reserved, shoot, workers
from webhook.cli.main import cli

CONFINED = {"confineSpecUpdateRollout": True}
LEASE = ("-n", "shoot-admission", "lease/shoot-admission-rollout")
_LEASE_PATH = "/apis/coordination.k8s.io/v1/namespaces/shoot-admission/leases/shoot-admission-rollout"
_PROBE = real_shoot(name="probe", metadata={"labels": {"seen": "true"}})


def older(name, *pools, **spec):
    return shoot(*pools, name=name, kubelet={"kubeReserved": STATIC}, **spec)


def window(hours_from_now):
    begin = datetime.now(UTC) + timedelta(hours=hours_from_now)
    return {"timeWindow": {"begin": f"{begin:%H%M%S}+0000", "end": f"{begin + timedelta(hours=2):%H%M%S}+0000"}}


@contextmanager
def serving(plane, config, *usual):
    """`usual` are flags for each `rollout`."""
    fleet = Fleet(plane, config, usual)
    plane.kubectl("create", "namespace", "shoot-admission")
    with Webhook(plane.folder, *fleet.flags, *plane.certificates.flags).ready() as webhook:
        plane.register(webhook.port, plane.certificates.ca, label="seen")
        wait_for(lambda: RECORD.encode() in fleet.probed(), "the webhook")
        yield fleet


class Fleet:
    def __init__(self, plane, config, usual):
        self.plane, self.config, self.usual, self.more = plane, plane.folder / "config.yaml", usual, usual
        self.config.write_text(config)
        self.flags = [f"--kubeconfig={plane.kubeconfig}", f"--config={self.config}"]
        self.replacements, self.applied = Counter(), {}

    def emptied(self):
        self.plane.request("DELETE", SHOOTS)
        self.plane.request("DELETE", _LEASE_PATH)
        self.applied, self.more = {}, self.usual
        return self

    def store(self, documents):
        """As they were before the webhook: it is registered only for Shoots with a label, which comes later."""
        for document in documents:
            path = f"{GARDENER}/namespaces/{document['metadata']['namespace']}/shoots"
            status, body = self.plane.request("POST", path, document)
            assert status == 201, body
            self._merge(f"{path}/{document['metadata']['name']}", {"metadata": {"labels": {"seen": "true"}}})
        self.reconcile()
        self.replacements.clear()

    def patch(self, name, patch):
        self._merge(f"{SHOOTS}/{name}", patch)

    def report(self, name, **status):
        self._merge(f"{SHOOTS}/{name}/status", {"status": status})

    def override(self, overrides):
        before = reserved(json.loads(self.probed()))
        self._merge(
            f"{GARDENER}/cloudprofiles/example", {"metadata": {"annotations": {OVERRIDES: json.dumps(overrides)}}}
        )
        wait_for(lambda: reserved(json.loads(self.probed())) != before, "the webhook to see that")

    def probed(self):
        return self.plane.request("POST", f"{SHOOTS}?dryRun=All", _PROBE)[1]

    def ledger(self):
        return (
            json.loads(self.plane.request("GET", _LEASE_PATH)[1])["metadata"]
            .get("annotations", {})
            .get("shoot-admission/ledger", "")
        )

    def idle_for(self, days, paused=timedelta()):
        """As if passes had run for that long, the last one `paused` ago."""
        ledger, now = json.loads(self.ledger()), datetime.now(UTC)
        ledger["idleSince"] = dict.fromkeys(ledger["idleSince"], (now - timedelta(days)).isoformat())
        ledger["lastPass"] = (now - paused).isoformat()
        self._merge(_LEASE_PATH, {"metadata": {"annotations": {"shoot-admission/ledger": json.dumps(ledger)}}})

    def free_the_lease(self):
        """In place of the 15 s for which a killed run keeps it."""
        self._merge(_LEASE_PATH, {"spec": {"holderIdentity": ""}})

    def _merge(self, path, patch):
        status, body = self.plane.request("PATCH", path, patch)
        assert status == 200, body

    def shoots(self):
        return {each["metadata"]["name"]: each for each in gardenlet.shoots(self.plane)}

    def changed_pools(self, document):
        was = self.applied.get(document["metadata"]["name"], document)
        return [name for name in workers(document) if reserved(document, name) != reserved(was, name)]

    def reconcile(self, skip=lambda name: False, **outcome):
        for name, each in self.shoots().items():
            if not gardenlet.is_reconciled(each) and not skip(name):
                self.replacements.update((name, changed) for changed in self.changed_pools(each))
                self.applied[name] = each
                gardenlet.reconcile(self.plane, each, **outcome)

    def run(self, command, *args, status=0):
        words = [command, *self.flags, *(self.more if command == "rollout" else ()), *map(str, args)]
        done = CliRunner().invoke(cli, words, catch_exceptions=False)
        assert done.exit_code == status, done.stderr + done.stdout[-2000:]
        return done

    def rollout(self, *args, status=0):
        done = self.run("rollout", "-o", "json", *args, status=status)
        found = json.loads(done.stdout)
        self.summary, self.warnings = found["summary"], done.stderr
        return {each["name"]: each for each in found["shoots"]}

    def states(self, *args):
        return {name: each["state"] for name, each in self.rollout(*args).items()}
