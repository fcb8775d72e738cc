"""Every history over a small world, breadth first, with equal states merged."""

from collections import deque

import msgspec

from tests.support.garden import Garden
from tests.support.landscape import Landscape
from tests.support.objects import LARGE, RECORD, REFRESH, ROLLOUT, pool, shoot
from tests.support.twins import Twins, assign, record

SMALL, BIG = "m6i.large", "r6i.4xlarge"
OURS = LARGE["memory"]
KEY, LEAF = ("kubeReserved", "memory"), ("evictionHard", "memoryAvailable")
_encode = msgspec.json.Encoder(order="deterministic").encode


def _pool(document):
    return document["spec"]["provider"]["workers"][0]


def _edits(label, where, path, values):
    def edit(value):
        return lambda twins: twins.update(lambda document: assign(where(document), path, value))

    return {f"{label} = {value}": edit(value) for value in values}


def in_pool(path, *values):
    return _edits(f"the pool's {path[-1]}", _pool, ("kubernetes", "kubelet", *path), [*values, None])


def at_shoot_level(path, *values):
    return _edits(
        f"the Shoot's {path[-1]}", lambda each: each["spec"], ("kubernetes", "kubelet", *path), [*values, None]
    )


def modes(*names):
    def switch(mode):
        return lambda twins: twins.landscape.reconfigure(settings(mode))

    return {f"mode {each}": switch(each) for each in names}


def clients(*names):
    def switch(client):
        def step(twins):
            twins.ours.client = twins.twin.client = client

        return step

    return {f"go on with {each}": switch(each) for each in names}


def request(value, in_manifest=False):
    """Once in a history: a second token would only lead to the same states, with a longer record."""
    key, label = ROLLOUT if "=" in value else REFRESH, f"{value}{' in the manifest' * in_manifest}"
    return {label: lambda twins: (key, value) in twins.requests or twins.ask(key, value, in_manifest=in_manifest)}


TYPES = _edits("type", _pool, ("machine", "type"), [SMALL, BIG])
IMAGES = _edits("image", _pool, ("machine", "image", "version"), ["1.0.0", "2.0.0"])
NAMES = _edits("name", _pool, ("name",), "ab")
OVERRIDE = {"an override comes": lambda twins: twins.landscape.set_overrides({"*": {"memory": "1100Mi"}})}
ACT, DAMAGE = {"Gardener acts": Twins.act}, {"the record is damaged": lambda twins: twins.damage("{")}
EXPORT = {
    "export": lambda twins: twins.exports or twins.put_an_export_aside(),
    "apply that export": lambda twins: twins.exports and twins.go_on_from_the_export(),
}


def settings(mode):
    reservation = {"mode": mode, "replaceGardenerDefault": False}
    return {"on": True, "pods": False, "reservation": reservation}


class _RememberingGarden(Garden):
    """Most requests come up in many states."""

    def offer(self, manifest):
        key = _encode([self.client, self.stored, self.manifest, manifest]), id(self.config), self.profile, self.mutate
        if key not in self.answers:
            self.answers[key] = super().offer(manifest), self.stored, self.manifest, self.warnings
        admitted, self.stored, self.manifest, self.warnings = self.answers[key]
        return admitted

    def act(self):
        """The record gets older in place of `generation` getting higher, so that states can be equal."""
        if text := record(self.stored):
            older = text.replace('"generation":1', '"generation":-1')
            self.stored = self._annotated(RECORD, older)

    def _incoming(self, manifest):
        incoming = super()._incoming(manifest)
        incoming["metadata"]["generation"] = 1
        return incoming


def _state(twins):
    landscape = twins.landscape
    gardens = [(each.client, each.stored, each.manifest) for each in (twins.ours, twins.twin)]
    running = [each["spec"] for each in twins.running]
    remembered = [sorted(each, key=str) for each in (twins.caused, twins.warned, twins.requests, twins.unseen)]
    user = twins.documents, twins.exported, twins.exports, twins.outdated, twins.was_damaged, twins.is_misnamed
    return _encode([gardens, running, remembered, user, landscape.settings, landscape.overrides])


def explore(steps, client, *, confined=False, mode="Initial", prepare=lambda _: None):
    """From a Shoot that is older than the gate, and from one that is not. Returns the number of states."""
    machine = {"image": {"name": "linux", "version": "1.0.0"}}
    manifest = shoot(pool(machine=machine), maintenance={"confineSpecUpdateRollout": confined})
    waiting, seen, answers = deque(), set(), {}
    for first in ("Off", "Initial"):
        twins = Twins(Landscape(client, settings(first), garden=_RememberingGarden), manifest)
        twins.ours.answers = twins.twin.answers = answers
        prepare(twins.ours)
        assert twins.update()
        twins.landscape.reconfigure(settings(mode))
        waiting.append((twins, (f"created in mode {first}, with {client}",)))
    while waiting:
        twins, history = waiting.popleft()
        for label, step in steps.items():
            try:
                step(following := twins.fork())
            except AssertionError as error:
                raise AssertionError("\n  ".join((f"{error}, after:", *history, label))) from error
            if (state := _state(following)) not in seen:
                seen.add(state)
                waiting.append((following, (*history, label)))
    return len(seen)
