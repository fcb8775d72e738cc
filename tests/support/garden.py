"""One stored Shoot, and the ways in which clients update it. `tests/cluster` does the same with real ones."""

import json

from tests.support import gardener
from tests.support.gardener import clone
from tests.support.objects import RECORD, TODAY, block, config, profile, submission
from tests.support.twins import assign, record
from webhook.admission.mutation import mutate
from webhook.admission.validation import Validator
from webhook.model.profile_reader import read_profile

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
CLIENTS = ("put", "apply", "server-side", "edit")
"""`put` drops our fields. The others send them back: with the manifest in an annotation, in a manager, or unseen."""


class Garden:
    by_operator = False

    def __init__(self, client="put", gardener_defaults=False, stamp=False, conditions=False, **settings):
        """With `conditions`, the mutator is called only for what the chart's `matchConditions` let through."""
        self.client, self.gardener_defaults, self.stamp, self.conditions = client, gardener_defaults, stamp, conditions
        self.stored = self.manifest = None
        self.mutate, self.warnings, self.was_damaged = mutate, [], False
        self.configure(**settings)
        self.set_overrides(None)

    def configure(self, **settings):
        self.config = config(**settings)
        self.validator = Validator(self.config)

    def set_overrides(self, overrides, **spec):
        self.profile_document = profile(overrides, **spec)
        self.profile = read_profile(self.profile_document)

    def send(self, manifest):
        """Create or update through the client, and return what is stored. Nothing is validated."""
        self.stored, self.manifest = self._mutated(self._incoming(manifest)), clone(manifest)
        return clone(self.stored)

    def offer(self, manifest):
        """The same, but store it only if Gardener and the rules admit it. Otherwise `warnings` has the reasons."""
        return self._admit(self._incoming(manifest), manifest)

    def annotate(self, key, value):
        return self._admit(clone(self._annotated(key, value)), self.manifest)

    def damage(self, record):
        self.stored, self.was_damaged = self._annotated(RECORD, record), True

    def act(self):
        metadata = self.stored["metadata"]
        self.stored = self.stored | {"metadata": metadata | {"generation": metadata.get("generation", 0) + 1}}

    def gain(self, name, leaves):
        """Behind every client's back."""
        self.stored = clone(self.stored)
        for path, value in leaves.items():
            assign(block(self.stored, name), path, value)

    def bookmark(self):
        """A function that comes back to this state."""
        state = self.stored, self.manifest
        return lambda: vars(self).update(zip(("stored", "manifest"), state, strict=True))

    def _annotated(self, key, value):
        metadata = self.stored["metadata"]
        return self.stored | {"metadata": metadata | {"annotations": metadata.get("annotations", {}) | {key: value}}}

    def _admit(self, incoming, manifest):
        mutated = self._mutated(incoming)
        rulings = self.validator.judge_shoot(submission(mutated, self.stored, self.profile, self.by_operator), TODAY)
        denials = [each.rule for each in rulings if each.action == "deny"]
        if denials := [*sorted(gardener.refusals(mutated, self.stored, self.profile_document)), *denials]:
            self.warnings = denials
            return False
        self.stored, self.manifest = mutated, clone(manifest)
        return True

    def submit(self, incoming):
        self.stored = self._mutated(clone(incoming))
        return clone(self.stored)

    def _incoming(self, manifest):
        incoming = clone(manifest)
        if self.stored and self.client != "put":
            incoming = _merge(clone(self.stored), self.manifest, incoming, self.client)
            incoming["metadata"].pop("managedFields", None)
            incoming["metadata"].get("annotations", {}).pop(LAST_APPLIED, None)
        elif self.stored and "generation" in self.stored["metadata"]:
            incoming["metadata"]["generation"] = self.stored["metadata"]["generation"]
        if self.client == "apply":
            incoming["metadata"].setdefault("annotations", {})[LAST_APPLIED] = json.dumps(manifest)
        if self.client == "server-side":
            incoming["metadata"]["managedFields"] = [{"operation": "Apply", "fieldsV1": fields_of(manifest)}]
        elif named := self._named_at_shoot_level(incoming):
            fields = fields_of({"spec": {"kubernetes": {"kubelet": {"kubeReserved": dict.fromkeys(named)}}}})
            incoming["metadata"]["managedFields"] = [{"operation": "Update", "fieldsV1": fields}]
        return incoming

    def _named_at_shoot_level(self, incoming):
        """A client gets the keys that it changes, and earlier ones keep theirs until they are removed."""
        was, named = gardener.shoot_reserved(self.stored or {}), gardener.managed_keys(self.stored or {})
        return [
            key for key, value in gardener.shoot_reserved(incoming).items() if key in named or was.get(key) != value
        ]

    def _mutated(self, incoming):
        incoming, self.warnings = self._defaulted(incoming), []
        if self.conditions and self.stored and not calls_the_mutator(incoming, self.stored):
            return incoming
        is_foreign = self.was_damaged or (self.stored and record(incoming) not in (None, record(self.stored)))
        first = submission(incoming, self.stored, self.profile, self.by_operator)
        mutation = self.mutate(first, self.config, TODAY)
        self.warnings = mutation.warnings
        if not mutation.patch:
            return incoming
        mutated = self._defaulted(mutation.applied_to(first.shoot).document())
        again = submission(mutated, self.stored, self.profile, self.by_operator)
        second = self.mutate(again, self.config, TODAY)
        if is_foreign and "do not fit" in str(self.warnings):
            # The second call lacks the export or the guess that the first went by. It may add the keys that do fit.
            assert all(each["op"] == "add" for each in second.patch)
            return second.applied_to(again.shoot).document()
        assert not second.patch, f"second call: {second.patch}"
        return mutated

    def _defaulted(self, document):
        if self.gardener_defaults:
            gardener.add_defaults(document, self.stamp)
        return document


def calls_the_mutator(new, old):
    """The chart's `matchConditions`, for Shoots whose `spec` changes only in fields that are read."""

    def read(document):
        annotations = document["metadata"].get("annotations", {})
        return document["spec"], {key: value for key, value in annotations.items() if "shoot-admission/" in key}

    def managed(document):
        managers = document["metadata"].get("managedFields", ())
        return [each["fieldsV1"]["f:spec"]["f:provider"] for each in managers if each["operation"] == "Apply"]

    applied, was_applied = (each["metadata"].get("annotations", {}).get(LAST_APPLIED, "") for each in (new, old))
    names_a_block = applied != was_applied and '"kubelet"' in applied.partition('"workers"')[2]
    return read(new) != read(old) or (RECORD in read(old)[1] and (names_a_block or managed(new) != managed(old)))


def _merge(stored, last, new, client):
    """`kubectl apply` removes whole subtrees. In an editor, only what is new gets typed."""
    for key in last.keys() - new.keys():
        if isinstance(last[key], dict) and key in stored and (client != "apply" or key == "annotations"):
            if _merge(stored[key], last[key], {}, "server-side") in ({}, {"failSwapOn": True}):
                del stored[key]
        else:
            stored.pop(key, None)
    for key, value in new.items():
        if key == "workers":
            kept, before = ({each["name"]: each for each in side.get(key, [])} for side in (stored, last))
            if client == "edit":
                kept, before = _renamed(kept, before, value)
            stored[key] = [
                _merge(kept.get(each["name"], {}), before.get(each["name"], {}), each, client) for each in value
            ]
        elif client == "edit" and last.get(key) == value and key != "name":
            continue
        elif isinstance(value, dict):
            stored[key] = _merge(stored.get(key, {}), last.get(key, {}), value, client)
        else:
            stored[key] = value
    return stored


def _renamed(kept, before, pools):
    """In an editor, a pool that only gets another name takes its whole block along."""
    names = [each["name"] for each in pools]
    new_names = {old: new for old, new in zip(before, names, strict=False) if old not in names and new not in before}
    moved = {old: new for old, new in new_names.items() if before[old] | {"name": new} in pools}
    return ({moved.get(name, name): each for name, each in side.items()} for side in (kept, before))


def fields_of(value):
    if isinstance(value, dict):
        return {f"f:{key}": fields_of(child) for key, child in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return {f'k:{{"name":"{each["name"]}"}}': {".": {}, **fields_of(each)} for each in value}
    return {}
