"""The three promises, over random histories. The oracles here share no code with the product."""

import copy

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule

from tests.support.garden import CLIENTS, Garden
from tests.support.objects import REFRESH, STATIC, block, judge, pool, profile, shoot, workers

NAMES = st.sampled_from("abc")
TYPES = st.sampled_from(["m6i.large", "m6i.xlarge", "r6i.4xlarge", "unknown"])
# A pool's values differ from the Shoot's and from ours. An equal one is ambiguous for a bare PUT, and has own tests.
POOL_SETTINGS = {
    ("kubeReserved", "cpu"): ["111m", "112m"],
    ("kubeReserved", "memory"): ["1111Mi"],
    ("evictionHard", "memoryAvailable"): ["1%"],
    ("maxPods",): [11],
    ("registryBurst",): [1],
}
SHOOT_SETTINGS = {
    ("kubeReserved", "cpu"): ["221m", "222m"],
    ("kubeReserved", "memory"): ["2222Mi"],
    ("kubeReserved", "ephemeralStorage"): ["2Gi"],
    ("evictionHard", "memoryAvailable"): ["2%", "3%"],
    ("maxPods",): [21, 22],
    ("registryBurst",): [2, 3],
}


def settings_from(table):
    return st.sampled_from([(path, value) for path, values in table.items() for value in (*values, None)])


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


def shoot_level(document):
    return document["spec"].get("kubernetes", {}).get("kubelet", {})


def effective(document, name):
    own = block(document, name)
    return shoot_level(document) if own is None else own


def node_hashes(document):
    return {
        name: (worker["machine"], *(effective(document, name).get(key) for key in ("kubeReserved", "evictionHard")))
        for name, worker in workers(document).items()
    }


def replaced(before, after):
    old, new = node_hashes(before), node_hashes(after)
    return {name for name in old.keys() & new.keys() if old[name] != new[name]}


class History(RuleBasedStateMachine):
    @initialize(on=st.booleans(), defaults=st.booleans(), static=st.booleans(), client=st.sampled_from(CLIENTS))
    def create(self, on, defaults, static, client):
        self.options = {"on": on, "maxPods": {"podsPerCore": 7}, "reservation": {}}
        self.garden, self.static, self.tokens = Garden(client, defaults, **self.options), static, 0
        self.manifest = shoot(pool("a"), pool("b", "m6i.xlarge", kubelet={"registryBurst": 1}))
        self.exports = [self.garden.send(self.as_sent())]

    def as_sent(self):
        """Gardener's plugin stamps its triple on a Shoot that has no reservation."""
        manifest = copy.deepcopy(self.manifest)
        if self.static and "kubeReserved" not in shoot_level(manifest):
            assign(manifest["spec"], ("kubernetes", "kubelet", "kubeReserved"), dict(STATIC))
        return manifest

    def fork(self, client, **reservation):
        fork = copy.copy(self.garden)
        fork.client = client
        fork.configure(**{**self.options, "reservation": self.options["reservation"] | reservation})
        return fork

    def send(self, client, may_replace=()):
        before, manifest = self.garden.stored, self.as_sent()
        results = [self.fork(each).send(manifest) for each in CLIENTS]
        for name in workers(manifest):
            assert len({repr(sorted(leaves(effective(each, name)).items())) for each in results}) == 1, "clients differ"
        assert replaced(before, self.fork(client, mode="Auto").send(manifest)) <= replaced(
            before, self.fork(client, mode="Initial").send(manifest)
        ), "Auto replaced nodes that would have stayed"
        self.garden.client = client
        after = self.garden.send(manifest)
        assert replaced(before, after) <= set(may_replace), "promise 2"
        self.exports.append(after)

    def pool_named(self, name):
        pools = workers(self.manifest)
        return pools.get(name) or next(iter(pools.values()))

    @rule(client=st.sampled_from(CLIENTS), name=NAMES, more=st.integers(1, 3))
    def resize_and_reorder(self, client, name, more):
        before = self.garden.stored
        self.pool_named(name)["maximum"] += more
        self.manifest["spec"]["provider"]["workers"].reverse()
        self.send(client)
        hostile = profile(machineTypes=[{"name": "m6i.large", "cpu": "50m", "memory": "1Gi", "usable": False}])
        assert judge(self.garden.stored, before, hostile, policy={"systemPool": "x", "machineTypes": []}) == [], (
            "promise 3"
        )

    @rule(client=st.sampled_from(CLIENTS), name=NAMES, machine_type=TYPES)
    def add_or_remove(self, client, name, machine_type):
        pools = workers(self.manifest)
        if name not in pools:
            pools[name] = pool(name, machine_type)
        elif len(pools) > 1:
            del pools[name]
        self.manifest["spec"]["provider"]["workers"] = list(pools.values())
        self.send(client)

    @rule(client=st.sampled_from(CLIENTS), name=NAMES, machine_type=TYPES)
    def retype(self, client, name, machine_type):
        worker = self.pool_named(name)
        changed, worker["machine"]["type"] = worker["machine"]["type"] != machine_type, machine_type
        self.send(client, [worker["name"]] * changed)

    @rule(client=st.sampled_from(CLIENTS), name=NAMES, version=st.sampled_from(["1", "2"]))
    def update_image(self, client, name, version):
        self.pool_named(name)["machine"]["image"] = {"name": "linux", "version": version}
        self.send(client, [self.pool_named(name)["name"]])

    @rule(client=st.sampled_from(CLIENTS), name=NAMES, setting=settings_from(POOL_SETTINGS))
    def edit_pool(self, client, name, setting):
        worker = self.pool_named(name)
        before = copy.deepcopy(worker)
        assign(worker, ("kubernetes", "kubelet", *setting[0]), setting[1])
        hashed = setting[0][0] in ("kubeReserved", "evictionHard") or ("kubernetes" in worker) != (
            "kubernetes" in before
        )
        self.send(client, [worker["name"]] * (hashed and worker != before))

    @rule(client=st.sampled_from(CLIENTS), setting=settings_from(SHOOT_SETTINGS))
    def edit_shoot_level(self, client, setting):
        before = copy.deepcopy(self.manifest)
        assign(self.manifest["spec"], ("kubernetes", "kubelet", *setting[0]), setting[1])
        hashed = setting[0][0] in ("kubeReserved", "evictionHard") and before != self.manifest
        self.send(client, workers(self.manifest) if hashed else ())

    @rule(client=st.sampled_from(CLIENTS), name=NAMES | st.just("all"))
    def refresh(self, client, name):
        self.tokens += 1
        self.manifest["metadata"]["annotations"] = {REFRESH: f"{name}@{self.tokens}"}
        self.send(client, workers(self.manifest) if name == "all" else [name])

    @rule(
        overrides=st.sampled_from([{}, {"*": {"memory": "1500Mi"}}, {"m6i.*": {"cpu": "1", "ephemeralStorage": "1Gi"}}])
    )
    def edit_overrides(self, overrides):
        self.garden.set_overrides(overrides)

    @rule(
        on=st.sampled_from([True, True, False]),
        pods=st.booleans(),
        mode=st.sampled_from(["Initial", "Auto", "Off"]),
        formula=st.sampled_from(["gardener", "eks"]),
        replace=st.booleans(),
    )
    def reconfigure(self, on, pods, mode, formula, replace):
        reservation = {"mode": mode, "formula": formula, "replaceGardenerDefault": replace}
        self.options |= {"on": on, "pods": pods, "reservation": reservation}
        self.garden.configure(**self.options)

    @rule(age=st.integers(1, 5))
    def apply_an_old_export_twice(self, age):
        export = copy.deepcopy(self.exports[-min(age, len(self.exports))])
        export["metadata"].pop("managedFields", None)
        fork = self.fork("put")
        first = fork.send(export)
        assert node_hashes(fork.send(export)) == node_hashes(first), "promise 2"

    @invariant()
    def the_users_settings_win(self):
        stored, level = self.garden.stored, leaves(shoot_level(self.manifest))
        assert level.items() <= leaves(shoot_level(stored)).items()
        for name in workers(self.manifest):
            own = block(self.manifest, name)
            assert (level if own is None else leaves(own)).items() <= leaves(effective(stored, name)).items(), (
                "promise 1"
            )

    @invariant()
    def the_same_manifest_changes_nothing(self):
        for mode in ("Initial", "Recreate"):
            assert self.fork(self.garden.client, mode=mode).send(self.as_sent()) == self.garden.stored, "promise 2"


TestHistory = History.TestCase
TestHistory.settings = settings(max_examples=100, stateful_step_count=25)
