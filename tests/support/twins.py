"""The twin test: one random history, sent to a Shoot behind the mutator and to a twin that is not.

After each update the first is admitted if the twin is, its pools have every setting that the user gave the twin's,
and it replaces no pool that the twin keeps. Someone may ask for that, or the user may change a kubelet setting
that the pool uses: then a warning names the pool. Sending the same thing again changes nothing.
"""

import json
import random

from tests.support.gardener import STAMP, amount, clone, effective, managed_keys, replaced
from tests.support.objects import RECORD, REFRESH, ROLLOUT, block, pool, real_shoot, workers

TYPES = ["t3.nano", "t3.small", "m6i.large", "m6i.xlarge", "r6i.4xlarge"]
NANO = {"name": "t3.nano", "cpu": "2", "gpu": "0", "memory": "1280Mi"}
"""Room for the stamp, but not for the `eks` formula."""
FORMULAS = ["gardener", "gke", "gke-pods", "eks", "aks", "static"]
MODES = ["Initial", "Initial", "Auto", "Auto", "Recreate", "Off", "Withdraw"]
OVERRIDES = [
    {},
    {"*": {"memory": "1100Mi"}},
    {"m6i.*": {"cpu": "1", "ephemeralStorage": "60Gi"}},
    {"r6i.*": {"pid": "30k"}},
]
DAMAGED = ["{", '{"v":2,"pools":7}']
# The same values serve both levels, and some are the stamp's, a formula's or an override's.
SETTINGS = {
    ("kubeReserved", "cpu"): ["70m", "80m", "111m"],
    ("kubeReserved", "memory"): ["1Gi", "1100Mi", "1932735283", "500Mi"],
    ("kubeReserved", "pid"): ["20k", "40k"],
    ("kubeReserved", "ephemeralStorage"): ["1Gi", "2Gi"],
    ("evictionHard", "memoryAvailable"): ["1%", "2%"],
    ("evictionHard", "nodeFSAvailable"): ["5%"],
    ("maxPods",): [14, 30, 110],
    ("registryBurst",): [1, 2],
    ("maxParallelImagePulls",): [5],
    ("imageGCLowThresholdPercent",): [30, 60],
}


def assign(tree, path, value):
    """Set a leaf, or remove it together with the maps that this empties."""
    if len(path) > 1:
        value = assign(tree.get(path[0], {}), path[1:], value) or None
    if value is None:
        tree.pop(path[0], None)
    else:
        tree[path[0]] = value
    return tree


def leaves(tree, path=()):
    found = {}
    for key, value in (tree or {}).items():
        found |= leaves(value, (*path, key)) if isinstance(value, dict) else {(*path, key): value}
    return found


def level(document):
    return document["spec"]["kubernetes"].get("kubelet", {})


def random_settings(rng):
    return {
        "on": rng.random() < 0.8,
        "pods": rng.random() < 0.2,
        "maxPods": {"podsPerCore": 7},
        "reservation": {
            "mode": rng.choice(MODES),
            "formula": rng.choice(FORMULAS),
            "replaceGardenerDefault": rng.random() < 0.6,
        },
        "rules": {"reservation-low": rng.choice(["warn", "warn", "warn", "deny"])},
    }


class Twins:
    """`ours` and `twin` have `offer(manifest)`, `stored`, `warnings` and `client`. `landscape` is what they run in."""

    def __init__(self, seed, ours, twin, landscape, name="s"):
        self.rng, self.ours, self.twin, self.landscape = random.Random(seed), ours, twin, landscape
        kubernetes = {"version": "1.32.9", "kubeControllerManager": {"nodeCIDRMaskSize": 24}}
        self.manifest = real_shoot(self._new_pool("a"), self._new_pool("b"), name=name, kubernetes=kubernetes)
        self.export = None
        """If set, the user keeps an edited export in place of the manifest."""
        self.unseen = set()
        """Settings that the user gave with the value that was there already, through a client that does not show it."""
        self.requests, self.updates, self.log, self.over = set(), 0, [], False

    def run(self, steps):
        self.update(lambda _: None)
        actions = [name for name in dir(self) if name.startswith("do_")] + ["do_edit_pool", "do_edit_shoot_level"] * 2
        for _ in range(steps):
            if self.over or self.twin.stored is None:
                break
            self.log.append(action := self.rng.choice(actions))
            getattr(self, action)()
        return self.updates

    def update(self, edit, asks=(), uses=()):
        """`asks` and `uses` are the pools that fall under the two exceptions."""
        manifest, export = clone(self.manifest), clone(self.export)
        for document in filter(None, (manifest, export)):
            edit(document)
        before, twin_before = self.ours.stored, self.twin.stored
        if not self.twin.offer(manifest):
            return
        self.updates += 1
        self.log.append(json.dumps(export or manifest))
        if not self.ours.offer(export or manifest):
            excused = uses or self._holds_more_than_its_twin(manifest)
            assert excused, f"promise 3: {self.ours.warnings}"
            self.over = True
            return
        self.manifest, self.export, after, warnings = manifest, export, self.ours.stored, self.ours.warnings

        self._check_settings()
        self._check_new_pools(before)
        for name in replaced(before, after) - replaced(twin_before, self.twin.stored) if before else ():
            asked = name in asks or (self._recreates() and before["spec"] != after["spec"])
            assert asked or name in uses or self._was_refilled(before, name, asks), f"promise 2: {name}"
            warned = any(f'pool "{name}": its nodes will be' in each for each in warnings)
            assert warned or self._is_unseen(name), f"no warning: {name}"
        if not self.twin.offer(manifest):
            return  # Gardener can refuse what it has just taken, with or without us.
        admitted, again = self.ours.offer(export or manifest), self.ours.stored
        if self._may_differ():
            self.over = not admitted or again["spec"] != after["spec"]
            assert admitted or self.ours.client == "edit", f"denied the second time: {self.ours.warnings}"
            return
        assert admitted, f"denied the second time: {self.ours.warnings}"
        if self._note_released(before, after):
            assert not replaced(after, again) or self._recreates(), "replaced the second time"
        else:
            assert again["spec"] == after["spec"], "a second result"
            assert _record(again) == _record(after) or self.export, "a second record"

    def _may_differ(self):
        """Without a record nothing is remembered. And in an editor, typing a setting that has gone is a new edit."""
        if self.landscape.was_damaged:
            return not self._shows_its_manifest()
        return bool(self.unseen and (self.ours.client == "edit" or self.export))

    def _note_released(self, before, after):
        """A withdrawal leaves harmless copies in a block that has settings of the user's. They are then the user's."""
        released = {
            name for name in _created(before) - _created(after) if name in workers(after) and block(after, name)
        }
        self.unseen |= {(name, ()) for name in released}
        return released

    def _holds_more_than_its_twin(self, manifest):
        """Values of the user's: the Shoot's memory in a pool's own block, or those that U11 takes for the user's."""
        own_blocks = any(block(manifest, name) is not None for name in workers(manifest))
        return self.landscape.was_damaged or (own_blocks and "memory" in level(manifest).get("kubeReserved", {}))

    def _was_refilled(self, before, name, asks):
        """What U11 put back against the user's will goes again once there is a record."""
        leftover = (
            block(self.manifest, name) is None and name not in _created(before) and _record(before) not in DAMAGED
        )
        return self.landscape.was_damaged and (asks or leftover)

    def _recreates(self):
        return self.landscape.settings["reservation"]["mode"] == "Recreate"

    def _is_unseen(self, name):
        return any(each == name for each, _ in self.unseen)

    def _shows_its_manifest(self):
        return self.ours.client in ("apply", "server-side") and not self.export

    def _check_settings(self):
        stored = self.ours.stored
        assert leaves(level(self.manifest)).items() <= leaves(level(stored)).items()
        for name, worker in workers(stored).items():
            own = block(self.manifest, name)
            if self.landscape.was_damaged and (own is None or not self._shows_its_manifest()):
                continue  # U11 puts back what the user removed, and takes what looks like ours for ours.
            actual = leaves(effective(stored, worker))
            for path, value in leaves(level(self.manifest) if own is None else own).items():
                stamp = own is None and path[0] == "kubeReserved" and STAMP.get(path[1]) == value
                hidden = self._is_unseen(name) if own is None else (name, path) in self.unseen
                assert stamp or hidden or actual.get(path) == value, f"promise 1: {name} {path}"

    def _check_new_pools(self, before):
        settings, reserved = self.landscape.settings, level(self.ours.stored).get("kubeReserved", {})
        is_stamp = reserved.get("memory") == STAMP["memory"] and "memory" not in managed_keys(self.ours.stored)
        open_to_us = (
            not reserved or is_stamp or (settings["reservation"]["replaceGardenerDefault"] and reserved == STAMP)
        )
        if settings["on"] and settings["reservation"]["mode"] not in ("Off", "Withdraw") and open_to_us:
            for name, worker in workers(self.ours.stored).items():
                if (not before or name not in workers(before)) and "nothing computed" not in str(self.ours.warnings):
                    assert amount(worker["kubernetes"]["kubelet"]["kubeReserved"]["memory"]) > 0

    def _new_pool(self, name):
        machine = {"image": {"name": "gardenlinux", "version": "1877.2.0"}}
        volume = {"type": "gp3", "size": self.rng.choice(["50Gi", "200Gi"])}
        return pool(name, self.rng.choice(TYPES), machine=machine, volume=volume)

    def _some_pool(self):
        return self.rng.choice(list(workers(self.manifest)))

    def _change(self, path, value, **exceptions):
        name = self._some_pool()
        self.update(lambda document: assign(workers(document)[name], path, clone(value)), **exceptions)

    def _some_setting(self):
        path = self.rng.choice(list(SETTINGS))
        return path, self.rng.choice([*SETTINGS[path], None])

    def do_resize_and_reorder(self):
        self._change(("maximum",), self.rng.randint(3, 9))
        self.update(lambda document: document["spec"]["provider"]["workers"].reverse())

    def do_add_or_remove(self):
        name, worker = (name := self.rng.choice("abc")), self._new_pool(name)

        def edit(document):
            pools = document["spec"]["provider"]["workers"]
            others = [each for each in pools if each["name"] != name]
            pools[:] = others if others and others != pools else [*others, workers(document).get(name, clone(worker))]

        self.update(edit)

    def do_retype(self):
        self._change(("machine", "type"), self.rng.choice(TYPES))

    def do_update_image(self):
        self._change(("machine", "image", "version"), self.rng.choice(["1877.2.0", "1877.3.0"]))

    def do_resize_a_volume(self):
        size = self.rng.choice(["50Gi", "100Gi", "200Gi"])
        name = self._some_pool()
        data = {"dataVolumes": [{"name": "data", "type": "gp3", "size": size}], "kubeletDataVolumeName": "data"}
        change = data if self.rng.random() < 0.3 else {"volume": {"type": "gp3", "size": size}}
        self.update(lambda document: workers(document)[name].update(clone(change)))

    def do_pin(self):
        version = self.manifest["spec"]["kubernetes"]["version"]
        self._change(("kubernetes", "version"), self.rng.choice([version, version, None]))

    def do_upgrade_or_toggle_dns(self):
        later = {"1.32.9": "1.33.5", "1.33.5": "1.34.3"}.get(self.manifest["spec"]["kubernetes"]["version"])
        path, value = ("systemComponents", "nodeLocalDNS", "enabled"), self.rng.random() < 0.5
        if later and self.rng.random() < 0.6:
            path, value = ("kubernetes", "version"), later
        self.update(lambda document: assign(document["spec"], path, value))

    def do_edit_pool(self):
        name, (path, value) = self._some_pool(), self._some_setting()
        if leaves(block(self.manifest, name)).get(path) == value:
            return
        there = (leaves(block(each, name)).get(path) for each in self._what_we_wrote() if name in workers(each))
        if (
            value is not None
            and not self._shows_its_manifest()
            and value in (*there, leaves(level(self.ours.stored)).get(path))
        ):
            self.unseen.add((name, path))
        if value is None and self.export:
            self.unseen.add((name, ()))  # An export keeps the block, where a manifest would lose it.
        self.update(lambda each: assign(workers(each)[name], ("kubernetes", "kubelet", *path), value), uses=[name])

    def _what_we_wrote(self):
        return [self.ours.stored, *([self.exported] if self.export else [])]

    def do_edit_shoot_level(self):
        path, value = self._some_setting()
        if leaves(level(self.manifest)).get(path) != value:
            uses = list(workers(self.manifest))
            self.update(lambda document: assign(document["spec"], ("kubernetes", "kubelet", *path), value), uses=uses)

    def do_ask(self):
        pools = self.rng.choice([*workers(self.manifest), "all"])
        key, verb = self.rng.choice([(REFRESH, ""), (REFRESH, ""), (ROLLOUT, "refresh="), (ROLLOUT, "withdraw=")])
        value = f"{verb}{pools}@{self.rng.randint(1, 2)}"
        new = (key, value) not in self.requests or self.landscape.was_damaged
        asks = (list(workers(self.manifest)) if pools == "all" else [pools]) if new else []
        updates = self.updates
        self.update(lambda document: assign(document["metadata"], ("annotations", key), value), asks=asks)
        if self.updates > updates:
            self.requests.add((key, value))

    def do_export(self):
        """From now on the user edits what `kubectl get` printed."""
        if self.rng.random() < 0.4 and self.ours.client != "edit" and not self.landscape.was_damaged:
            stored = self.ours.stored
            self.exported, self.export = stored, clone({key: stored[key] for key in ("apiVersion", "kind", "spec")})
            annotations = stored["metadata"].get("annotations", {})
            ours = {key: value for key, value in annotations.items() if key.startswith("shoot-admission/")}
            self.export["metadata"] = {**self.manifest["metadata"], "annotations": ours}
            for key in level(self.export).keys() - level(self.manifest).keys():
                del level(self.export)[key]
            if "kubeReserved" in level(self.manifest):
                level(self.export)["kubeReserved"] = clone(level(self.manifest)["kubeReserved"])
            self.update(lambda _: None)

    def do_damage_the_record(self):
        if self.rng.random() < 0.2 and not self.export:
            self.landscape.damage(self.rng.choice(DAMAGED))

    def do_edit_overrides(self):
        self.landscape.set_overrides(self.rng.choice(OVERRIDES))

    def do_reconfigure(self):
        self.landscape.reconfigure(random_settings(self.rng))
        self.update(lambda _: None)


def _record(document):
    return document["metadata"].get("annotations", {}).get(RECORD)


def _created(document):
    record = _record(document) if document else None
    pools = json.loads(record).get("pools", {}) if record and record not in DAMAGED else {}
    return {name for name, entry in pools.items() if entry.get("created")}
