"""Random histories for the twin test, over a wider world than the search can finish."""

import json
import random

from tests.support.gardener import clone
from tests.support.objects import REFRESH, ROLLOUT, pool, real_shoot, workers
from tests.support.twins import DAMAGED, Twins, assign

TYPES = ["t3.nano", "t3.small", "m6i.large", "m6i.xlarge", "r6i.4xlarge"]
FORMULAS = ["gardener", "gke", "gke-pods", "eks", "aks", "static"]
MODES = ["Initial", "Initial", "Auto", "Auto", "Recreate", "Off", "Withdraw"]
OVERRIDES = [
    {},
    {"*": {"memory": "1100Mi"}},
    {"m6i.*": {"cpu": "1", "ephemeralStorage": "60Gi"}},
    {"r6i.*": {"pid": "30k"}},
]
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


def random_settings(rng):
    return {
        "on": rng.random() < 0.8,
        "pods": rng.random() < 0.2,
        "maxPods": {"podsPerCore": 7},
        "reservation": {
            "mode": rng.choice(MODES),
            "formula": rng.choice(FORMULAS),
            "replaceGardenerDefault": rng.random() < 0.5,
        },
        "rules": {"reservation-low": rng.choice(["warn", "warn", "warn", "deny"])},
    }


class History:
    def __init__(self, seed, landscape, may_confine=True):
        self.seed, self.rng, self.landscape, self.log = seed, random.Random(seed), landscape, []
        manifest = real_shoot(
            *map(self._new_pool, "ab"),
            kubernetes={"version": "1.32.9", "kubeControllerManager": {"nodeCIDRMaskSize": 24}},
            maintenance={"confineSpecUpdateRollout": may_confine and self.rng.random() < 0.4},
        )
        self.twins, self.earlier, self.manifests = Twins(landscape, manifest), manifest, []

    def run(self, steps, without=()):
        """Each step has a seed of its own, so a failing history can be tried `without` some."""
        self._update()
        actions = [name for name in dir(self) if name.startswith("do_")] + ["do_edit_pool", "do_edit_shoot_level"] * 2
        for step in (each for each in range(steps) if each not in without and self.twins.ours.stored):
            self.rng = random.Random(f"{self.seed}/{step}")
            self.log.append(action := self.rng.choice(actions))
            getattr(self, action)()
        return self.twins.updates

    def _update(self, edit=lambda _: None):
        def logged(document):
            edit(document)
            self.log.append(json.dumps(document))

        before = self.twins.documents
        if self.twins.update(logged):
            self.earlier = before
            self.manifests.append(self.twins.documents[0])

    def _new_pool(self, name):
        machine = {"image": {"name": "gardenlinux", "version": "1877.2.0"}}
        volume = {"type": "gp3", "size": self.rng.choice(["50Gi", "200Gi"])}
        return pool(name, self.rng.choice(TYPES), machine=machine, volume=volume)

    def _some_pool(self):
        return self.rng.choice(list(workers(self.twins.manifest)))

    def _change(self, path, value):
        name = self._some_pool()
        self._update(lambda document: assign(workers(document)[name], path, clone(value)))

    def _some_setting(self):
        path = self.rng.choice(list(SETTINGS))
        return ("kubernetes", "kubelet", *path), self.rng.choice([*SETTINGS[path], None])

    def do_resize_and_reorder(self):
        self._change(("maximum",), self.rng.randint(3, 9))
        self._update(lambda document: document["spec"]["provider"]["workers"].reverse())

    def do_add_or_remove(self):
        name, worker = (name := self.rng.choice("abc")), self._new_pool(name)

        def edit(document):
            pools = document["spec"]["provider"]["workers"]
            others = [each for each in pools if each["name"] != name]
            pools[:] = others if others and others != pools else [*others, workers(document).get(name, clone(worker))]

        self._update(edit)

    def do_rename(self):
        if free := sorted(set("abc") - workers(self.twins.manifest).keys()):
            self._change(("name",), self.rng.choice(free))

    def do_retype(self):
        self._change(("machine", "type"), self.rng.choice(TYPES))

    def do_update_image(self):
        self._change(("machine", "image", "version"), self.rng.choice(["1877.2.0", "1877.3.0"]))

    def do_resize_a_volume(self):
        size, name = self.rng.choice(["50Gi", "100Gi", "200Gi"]), self._some_pool()
        data = {"dataVolumes": [{"name": "data", "type": "gp3", "size": size}], "kubeletDataVolumeName": "data"}
        change = data if self.rng.random() < 0.3 else {"volume": {"type": "gp3", "size": size}}
        self._update(lambda document: workers(document)[name].update(clone(change)))

    def do_pin(self):
        version = self.twins.manifest["spec"]["kubernetes"]["version"]
        self._change(("kubernetes", "version"), self.rng.choice([version, version, None]))

    def do_upgrade_or_toggle_dns(self):
        later = {"1.32.9": "1.33.5", "1.33.5": "1.34.3"}.get(self.twins.manifest["spec"]["kubernetes"]["version"])
        path, value = ("systemComponents", "nodeLocalDNS", "enabled"), self.rng.random() < 0.5
        if later and self.rng.random() < 0.6:
            path, value = ("kubernetes", "version"), later
        self._update(lambda document: assign(document["spec"], path, value))

    def do_edit_pool(self):
        self._change(*self._some_setting())

    def do_edit_shoot_level(self):
        path, value = self._some_setting()
        self._update(lambda document: assign(document["spec"], path, value))

    def do_take_the_last_edit_back(self):
        if isinstance(self.earlier, tuple):
            documents = iter(self.earlier)
            self._update(lambda document: document.update(spec=clone(next(documents)["spec"])))

    def do_hold(self):
        self._change(("annotations", "shoot-admission/hold"), self.rng.choice(["true", None, None]))

    def do_ask(self):
        pools = self.rng.choice([*workers(self.twins.manifest), "all"])
        verb = self.rng.choice(["", "", "refresh=", "refresh=", "withdraw=", "undo="])
        key, value = ROLLOUT if verb else REFRESH, f"{verb}{pools}@{self.rng.randint(1, 2)}"
        self.log.append(value)
        self.twins.ask(key, value, in_manifest=self.rng.random() < 0.5)

    def do_export(self):
        """From now on the user edits what `kubectl get` printed, now or earlier."""
        if self.rng.random() < 0.5 and self.twins.ours.client != "edit":
            if not self.twins.exports or self.rng.random() < 0.6:
                self.twins.put_an_export_aside()
            if self.rng.random() < 0.7:
                self.twins.go_on_from_the_export()
                self.earlier = None

    def do_damage_the_record(self):
        if self.rng.random() < 0.2:
            self.twins.damage(self.rng.choice(DAMAGED))

    def do_act(self):
        self.twins.act()

    def do_edit_overrides(self):
        self.landscape.set_overrides(self.rng.choice(OVERRIDES))

    def do_reconfigure(self):
        self.landscape.reconfigure(random_settings(self.rng))
        self._update()
