"""The twin test: one history, sent to a Shoot behind the mutator and to a twin that is not.

After each update the first is admitted if the twin is, its pools have every setting that the user gave the twin's,
and it replaces no pool that the twin keeps. Someone may ask for that, or the user may change a kubelet setting that
the pool uses: then a warning names the pool. Sending the same thing again changes nothing.

The cases under Limits in `docs/reservations.md` have an outcome of their own. Each is marked `Limit` here.
"""

import copy
import json

from tests.support.gardener import STAMP, clone, effective, managed_keys, replaced, shoot_reserved
from tests.support.objects import RECORD, block, workers

DAMAGED = ["{", '{"v":2,"pools":7}']
MEMORY, SIZES = ("kubeReserved", "memory"), ("kubeReserved", "evictionHard", "maxPods")
GARDENERS = {("failSwapOn",): True}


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


def _remembered(read):
    """For a function of Shoots that nobody changes any more. A search reads the same ones over and over."""
    known = {}

    def recall(*shoots):
        if (found := known.get(key := tuple(map(id, shoots)))) is None:
            if len(known) > 5000:
                known.clear()
            found = known[key] = shoots, read(*shoots)
        return found[1]

    return recall


_replaced = _remembered(replaced)


@_remembered
def level(document):
    return leaves(document["spec"]["kubernetes"].get("kubelet"))


@_remembered
def blocks(document):
    return {name: leaves(block(document, name)) for name in workers(document)} if document else {}


def record(document):
    return document["metadata"].get("annotations", {}).get(RECORD)


def export_of(stored):
    """What someone keeps of `kubectl get -o yaml`."""
    ours = {key: value for key, value in stored["metadata"].get("annotations", {}).items() if "shoot-admission/" in key}
    metadata = {key: stored["metadata"][key] for key in ("name", "namespace")} | ({"annotations": ours} if ours else {})
    return clone({"apiVersion": stored["apiVersion"], "kind": "Shoot", "metadata": metadata, "spec": stored["spec"]})


class Twins:
    """`landscape` has the `settings`, and `ours` and `twin`: each with `offer`, `stored`, `warnings` and `client`."""

    def __init__(self, landscape, manifest):
        self.landscape, self.documents = landscape, (manifest, manifest)
        """What the user sends to each: one manifest, or the export of each."""
        self.exported, self.exports = None, None
        """The first of those as it was printed; and a pair that the user has put aside."""
        self.running, self.caused, self.warned = None, frozenset(), frozenset()
        """Both Shoots when Gardener last acted, and the pools that have had an exception and a warning since."""
        self.requests, self.unseen, self.was_damaged = frozenset(), frozenset(), False
        self.is_misnamed = False
        """Limit: a pool got another name, and a record may no longer tell whose its leaves are."""
        self.updates, self.outdated = 0, ()
        """The exports that are older than a withdrawal."""

    ours = property(lambda self: self.landscape.ours)
    twin = property(lambda self: self.landscape.twin)
    manifest = property(lambda self: self.documents[1])
    is_guessing = property(lambda self: self.was_damaged or self.is_misnamed)

    def fork(self):
        """Nothing that it holds is ever changed in place."""
        twins = copy.copy(self)
        twins.landscape = self.landscape.fork()
        return twins

    def update(self, edit=lambda _: None, asks=()):
        documents = clone(self.documents)
        for each in documents:
            edit(each)
        if self._is_no_edit(documents[0]):
            return False
        self.is_misnamed |= self._renames_beyond_recognition(documents[0])
        if self._send(lambda subject, index: subject.offer(documents[index]), documents[0], asks):
            self.documents = tuple(documents)
            return True
        return False

    def ask(self, key, value, *, in_manifest):
        """`value` is `[VERB=]POOLS@TOKEN`. Otherwise someone else annotates the Shoots, as `rollout` does."""
        pools = value.rpartition("=")[2].partition("@")[0]
        asks = list(workers(self.manifest)) if pools == "all" else [pools]
        asks = [] if (key, value) in self.requests and not self.was_damaged else asks
        if in_manifest:
            sent = self.update(lambda document: assign(document["metadata"], ("annotations", key), value), asks)
        else:
            sent = self._send(lambda subject, _: subject.annotate(key, value), None, asks)
        self.requests |= {(key, value)} if sent else set()

    def put_an_export_aside(self):
        ours, twin = export_of(self.ours.stored), export_of(self.twin.stored)
        for name in workers(twin).keys() - _entries(ours).keys() if record(ours) not in DAMAGED else ():
            # It is all the user's from here on, also what one of the limits has left in it or kept out of it.
            assign(workers(twin)[name], ("kubernetes", "kubelet"), clone(block(ours, name)))
        self.exports = ours, twin, sorted(self.unseen, key=str)

    def go_on_from_the_export(self):
        kept = self.documents, self.exported, self.unseen
        ours, twin, unseen = self.exports
        self.documents, self.exported, self.unseen = (ours, twin), ours, self.unseen.union(unseen)
        if not self.update():
            self.documents, self.exported, self.unseen = kept

    def damage(self, text):
        """Limit: what the nodes run is lost with the record."""
        if record(self.ours.stored):
            self.ours.damage(text)
            self.was_damaged = True
            self.act()

    def act(self):
        """Gardener brings the nodes to what is stored."""
        if self._is_confined():
            self.ours.act(), self.twin.act()
        self.running, self.caused, self.warned = (self.ours.stored, self.twin.stored), frozenset(), frozenset()

    def _renames_beyond_recognition(self, document):
        """In an export, whose record keeps the old name; or in an editor, with no computed value to know it by."""
        was, now = workers(self.documents[0]).keys(), workers(document).keys()
        if record(document):
            return any(block(document, name) for name in now - was)
        gone = [entry for name, entry in _entries(self.ours.stored).items() if name not in now and now - was]
        sources = ({source for _, source in entry.get("owned", {}).values()} for entry in gone)
        return self.ours.client == "edit" and any(each <= {"shoot"} for each in sources)

    def _is_no_edit(self, document):
        """An editor shows our values, and sends nothing if one is typed again."""
        was, now, shown = blocks(self.documents[0]), blocks(document), blocks(self.ours.stored)
        typed = ((name, leaf) for name in was.keys() & now for leaf in now[name].items() - was[name].items())
        return self.ours.client == "edit" and any(leaf in shown.get(name, {}).items() for name, leaf in typed)

    def _is_confined(self):
        return self.twin.stored["spec"].get("maintenance", {}).get("confineSpecUpdateRollout")

    def _send(self, send, document, asks):
        """Twice. Gardener may refuse the twin too, even the second time: that is no fault of ours."""
        undo = self.twin.bookmark()
        for is_repeat in (False, True):
            before, twin_before = self.ours.stored, self.twin.stored
            if not send(self.twin, 1):
                return is_repeat
            if not send(self.ours, 0):
                self._check_denial(twin_before)
                undo()
                return is_repeat
            self.updates += not is_repeat
            if is_repeat and not self.is_guessing:
                assert self.ours.stored["spec"] == before["spec"], "a second result"
                assert record(self.ours.stored) == record(before), "a second record"
            else:
                self._check(before, twin_before, document, asks)
            undo = self.twin.bookmark()
        return True

    def _check(self, before, twin_before, document, asks):
        if before is None:
            self.act()
        else:
            self._note_unseen(before, twin_before, document)
            self._note_left_behind(before, document)
            self._note_exceptions(before, twin_before, asks)
        self._check_settings(before, document)
        self._check_new_pools(before)
        self._check_nodes()
        # Limit: behind closed gates, a Shoot without a record gets none to say what its nodes run.
        is_unwatched = not any(self.landscape.settings[gate] for gate in ("on", "pods")) and not record(
            self.ours.stored
        )
        if not self._is_confined() or is_unwatched or record(self.ours.stored) in DAMAGED:
            self.act()

    def _note_exceptions(self, before, twin_before, asks):
        after, twin = self.ours.stored, self.twin.stored
        was, now = level(twin_before), level(twin)
        moved = [path for path in was.keys() | now if was.get(path) != now.get(path)]
        recreates = self.landscape.settings["reservation"]["mode"] == "Recreate" and before["spec"] != after["spec"]
        for name, worker in workers(after).items():
            stored = workers(before).get(name)
            old, new = leaves(stored and effective(before, stored)), leaves(effective(after, worker))
            uses = any(old.get(path) != new.get(path) for path in moved)
            followed = _entries(before).get(name, {}).get("owned", {})
            uses |= any(followed.get(path[-1], ())[1:] == ["shoot"] for path in moved)
            running = _entries(self.running[0]).get(name, {}).get("owned", {})
            uses |= any(path[-1] in running.keys() - followed.keys() and path not in old for path in moved)
            uses |= bool(moved) and name in _created(before) - _created(after)  # And it was withdrawn for that.
            # Limit: an export that is older than a withdrawal may replace nodes again.
            is_asked = name in asks or recreates or self.exported in self.outdated
            if uses or blocks(twin_before).get(name, {}) != blocks(twin)[name] or is_asked:
                self.caused |= {name}
            if any(f'pool "{name}": its nodes will be' in each for each in self.ours.warnings):
                self.warned |= {name}

    def _check_nodes(self):
        for name in _replaced(self.running[0], self.ours.stored) - _replaced(self.running[1], self.twin.stored):
            # Limit: after a damaged record, the warning is all that holds.
            assert name in self.caused or self.is_guessing or self._gets_an_unseen_value(name), f"promise 2: {name}"
            # Limit: a block whose settings all stayed ours has gone with a withdrawal, and so has our part in it.
            is_gone = (
                not record(self.ours.stored)
                and not block(self.ours.stored, name)
                and name in {each[0] for each in self.unseen}
            )
            assert name in self.warned or is_gone, f"no warning: {name}"

    def _gets_an_unseen_value(self, name):
        """Limit: it takes effect late, when the client sends it while it is not ours."""
        was, now = blocks(self.running[0]).get(name, {}), blocks(self.ours.stored)[name]
        return any(pool == name and was.get(path) != now.get(path) == value for pool, path, value in self.unseen)

    def _check_settings(self, before, document):
        ours, twin = self.ours.stored, self.twin.stored
        assert level(ours) == level(twin), "promise 1: the Shoot level"
        for name, worker in workers(ours).items():
            actual, is_own = leaves(effective(ours, worker)), block(twin, name) is not None
            for path, value in (blocks(twin)[name] if is_own else level(twin)).items():
                is_default = GARDENERS.get(path) is value if is_own else STAMP.get(path[-1]) == value
                if actual.get(path) == value or is_default or (name, path, value) in self.unseen:
                    continue
                assert self.is_guessing, f"promise 1: {name} {path}"
                # Limit: after a damaged record, a block may stop following the Shoot level, and a value that we
                # would have written counts as ours unless a manifest shows it.
                if is_own:
                    assert not self._shows_its_manifest(), f"damaged: {name} {path}"
                    assert value in (*self.landscape.could_be_ours, level(before).get(path), level(ours).get(path))
                    self.unseen |= {(name, path, value)}
                elif path not in actual:
                    had = blocks(before).get(name, {}).get(path) == value
                    was_deleted = path not in (blocks(document).get(name) or [path])
                    assert not had or was_deleted or name in self.warned or _may_withdraw(before, ours, name), (
                        f"lost: {name} {path}"
                    )
                else:
                    sent = [own.get(path) for each in (before, self.documents[0]) for own in blocks(each).values()]
                    assert actual.get(path) in (*sent, *self.landscape.could_be_ours), f"guessed: {name} {path}"

    def _note_unseen(self, before, twin_before, document):
        """Limit: a value that is ours already stays ours, unless a visible manifest names it."""
        had, has = blocks(twin_before), blocks(self.twin.stored)
        given = {(name, path, value) for name in has for path, value in has[name].items()}
        were_unseen, self.unseen = self.unseen, self.unseen & given
        if self._shows_its_manifest() and document is not None:
            return
        users = {(name, *leaf) for name in had for leaf in had[name].items()} - were_unseen
        ours = {(name, *leaf) for name, own in blocks(before).items() for leaf in own.items()} - users
        ours |= {(name, *leaf) for name, own in blocks(self.exported).items() for leaf in own.items()}
        for name, entry in _entries(before).items() if self.ours.client == "put" else ():
            ours |= {(name, ("kubeReserved", key), value) for key, value in entry.get("former", {}).items()}
        copies = {leaf for each in (before, self.exported) if each for leaf in level(each).items()}
        for name, path, value in given - users - {(name, *leaf) for name in has for leaf in GARDENERS.items()}:
            pools = {other for other, *leaf in ours if leaf == [path, value]}
            is_ours = name in pools or (pools and (name not in had or self.is_misnamed))
            if is_ours or (path[0] != "kubeReserved" and (path, value) in copies):
                self.unseen |= {(name, path, value)}

    def _note_left_behind(self, before, document):
        """Limit: a withdrawal leaves harmless copies beside the user's settings. They are the user's from then on."""
        after = self.ours.stored
        if (_entries(before).keys() - _entries(after).keys()) & workers(after).keys():
            self.outdated = self.exported or {}, self.exports[0] if self.exports else {}
        for name in blocks(document).keys() & blocks(self.documents[0]).keys() - _created(after):
            deleted = blocks(self.documents[0])[name].keys() - blocks(document)[name].keys()
            if (
                deleted := (deleted - GARDENERS.keys() - blocks(self.documents[1])[name].keys())
                & blocks(self.twin.stored)[name].keys()
            ):
                self.twin.gain(
                    name, dict.fromkeys(deleted)
                )  # Such a copy, which only our export had for them to delete.
        for name in (_created(before) - _created(after)) & workers(after).keys():
            left = {
                path: value for path, value in blocks(after)[name].items() if path not in blocks(self.twin.stored)[name]
            }
            if left and block(self.twin.stored, name) is not None and not self.is_guessing:
                assert left.items() <= level(after).items(), f"left behind: {name}"
                assert not {path[0] for path in left} & {"kubeReserved", "evictionHard", "cpuManagerPolicy"}
                self.twin.gain(name, left)

    def _check_denial(self, twin_before):
        """Limit: a user's own value is judged in the pools that have it, and those may be more than the twin's."""
        twin, reasons = self.twin.stored, str(self.ours.warnings)
        sizes = [
            [(own.get(MEMORY), own.get(("maxPods",))) for own in (level(each), *blocks(each).values())]
            for each in (twin_before or twin, twin)
        ]
        lowers_ours = sizes[0] != sizes[1] and "reservation-low" in reasons
        chosen = (path for path, value in level(twin).items() if STAMP.get(path[-1]) != value)
        fills_a_block = any(blocks(twin).values()) and any(path[0] in SIZES for path in chosen)
        is_about_size = "capacity" in reasons or "reservation-low" in reasons
        is_users = lowers_ours or (is_about_size and (fills_a_block or self.unseen))
        is_guessed = self.is_guessing and (is_about_size or "pulls" in reasons or "image-gc" in reasons)
        assert is_users or is_guessed, f"promise 3: {reasons}"

    def _check_new_pools(self, before):
        ours, settings = self.ours.stored, self.landscape.settings
        reserved, reservation = shoot_reserved(ours), settings["reservation"]
        named = {*managed_keys(ours), *(shoot_reserved(self.manifest) if self._shows_its_manifest() else ())}
        is_stamp = reserved.get("memory") == STAMP["memory"] and "memory" not in named
        is_unset = (
            not reserved
            or is_stamp
            or (reservation["replaceGardenerDefault"] and reserved == STAMP == shoot_reserved(self.manifest))
        )
        if is_unset and settings["on"] and reservation["mode"] not in ("Off", "Withdraw"):
            for name in (
                workers(ours).keys() - blocks(before).keys() - blocks(self.running[0] if before else None).keys()
            ):
                assert ("kubeReserved", "memory") in blocks(ours)[name] or "nothing computed" in str(self.ours.warnings)

    def _shows_its_manifest(self):
        return self.ours.client in ("apply", "server-side") and not record(self.documents[0])


@_remembered
def _entries(document):
    text = document and record(document)
    return json.loads(text).get("pools", {}) if text and text not in DAMAGED else {}


def _created(document):
    return {name for name, entry in _entries(document).items() if entry.get("created")}


def _may_withdraw(before, after, name):
    """Limit: a block that counts as the user's own then loses what it repeats of the Shoot level, as theirs would."""
    was, now = (workers(each)[name] for each in (before, after))
    is_resized = any(was.get(key) != now.get(key) for key in ("machine", "volume", "dataVolumes"))
    return is_resized or (record(before) != record(after) and name not in _entries(after))
