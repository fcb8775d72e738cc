"""One Shoot in a real API server, with the interface of the simulated one."""

import json

from tests.support.gardener import clone

VERBS = {"put": ["replace"], "apply": ["apply"], "server-side": ["apply", "--server-side", "--force-conflicts"]}


class RealShoot:
    def __init__(self, plane, client, name, labels=None):
        self.plane, self.client, self.name, self.labels = plane, client, name, labels or {}
        self.stored, self.warnings = None, []

    def offer(self, manifest):
        manifest = clone(manifest)
        manifest["metadata"] |= {"name": self.name} | ({"labels": self.labels} if self.labels else {})
        verb = ["create"] if self.client == "put" and not self.stored else VERBS[self.client]
        return self._store(*verb, "-f", "-", stdin=manifest)

    def patch(self, *operations):
        return self._store("patch", "shoot", self.name, "--type=json", "-p", json.dumps(operations))

    def _store(self, *args, stdin=None):
        done = self.plane.kubectl(*args, "-o", "json", "--show-managed-fields", stdin=stdin, check=False)
        self.warnings = done.stderr.splitlines()
        if done.returncode == 0:
            self.stored = json.loads(done.stdout)
        return done.returncode == 0
