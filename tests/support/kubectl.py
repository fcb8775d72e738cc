"""One Shoot in a real API server, with the interface of the simulated one."""

import json

from dev import gardenlet
from tests.support.gardener import clone
from tests.support.objects import RECORD, block, workers
from tests.support.twins import assign

VERBS = {"put": ["replace"], "apply": ["apply"], "server-side": ["apply", "--server-side", "--force-conflicts"]}


class NoWayBackError(Exception):
    """A real Shoot cannot forget an update."""


class RealShoot:
    def __init__(self, plane, client, name, labels=None):
        self.plane, self.client, self.name, self.labels = plane, client, name, labels or {}
        self.stored, self.warnings = None, []

    def offer(self, manifest):
        manifest = clone(manifest)
        manifest["metadata"] |= {"name": self.name} | ({"labels": self.labels} if self.labels else {})
        verb = ["create"] if self.client == "put" and not self.stored else VERBS[self.client]
        return self._store(*verb, "-f", "-", stdin=manifest)

    def annotate(self, key, value):
        return self._store("annotate", "--overwrite", "shoot", self.name, f"{key}={value}")

    def damage(self, record):
        self._past_the_mutator(
            {"op": "add", "path": f"/metadata/annotations/{RECORD.replace('/', '~1')}", "value": record}
        )

    def act(self):
        """An operation moves `generation`, as the one at the end of a maintenance does."""
        gardenlet.reconcile(self.plane, self.stored)
        generation, warnings = self.stored["metadata"]["generation"], self.warnings
        assert self.annotate("gardener.cloud/operation", "reconcile")
        self.warnings = warnings  # They stay those of the user's last request.
        assert self.stored["metadata"]["generation"] > generation

    def gain(self, name, leaves):
        index, own = list(workers(self.stored)).index(name), clone(block(self.stored, name))
        for path, value in leaves.items():
            assign(own, path, value)
        assert self.patch({"op": "add", "path": f"/spec/provider/workers/{index}/kubernetes/kubelet", "value": own})

    def bookmark(self):
        def go_back():
            raise NoWayBackError

        return go_back

    def _past_the_mutator(self, operation):
        """It is not called for a change of labels, nor for a Shoot without them."""
        assert self._label(None)
        assert self.patch(operation)
        assert self._label("true")

    def _label(self, value):
        patch = {"metadata": {"labels": {"mutate": value}}}
        return self._store("patch", "shoot", self.name, "--type=merge", "-p", json.dumps(patch))

    def patch(self, *operations):
        return self._store("patch", "shoot", self.name, "--type=json", "-p", json.dumps(operations))

    def _store(self, *args, stdin=None):
        done = self.plane.kubectl(*args, "-o", "json", "--show-managed-fields", stdin=stdin, check=False)
        self.warnings = done.stderr.splitlines()
        if done.returncode == 0:
            self.stored = json.loads(done.stdout)
        return done.returncode == 0
