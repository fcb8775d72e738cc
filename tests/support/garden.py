"""One stored Shoot, and the ways in which clients update it. `tests/cluster` does the same with real ones."""

import json

from tests.support import gardener
from tests.support.gardener import clone
from tests.support.objects import TODAY, config, profile, submission
from webhook.admission.mutation import mutate
from webhook.admission.validation import Validator
from webhook.model.profile_reader import read_profile

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
CLIENTS = ("put", "apply", "server-side", "edit")
"""`put` drops our fields. The others send them back: with the manifest in an annotation, in a manager, or unseen."""


class Garden:
    def __init__(self, client="put", gardener_defaults=False, stamp=False, **settings):
        self.client, self.gardener_defaults, self.stamp = client, gardener_defaults, stamp
        self.stored = self.manifest = None
        self.mutate, self.warnings = mutate, []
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
        mutated = self._mutated(self._incoming(manifest))
        rulings = self.validator.judge_shoot(submission(mutated, self.stored, self.profile), TODAY)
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
            incoming = _merge(clone(self.stored), self.manifest, incoming, self.client == "apply")
            incoming["metadata"].pop("managedFields", None)
            incoming["metadata"].get("annotations", {}).pop(LAST_APPLIED, None)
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
        first = submission(self._defaulted(incoming), self.stored, self.profile)
        mutation = self.mutate(first, self.config)
        mutated = self._defaulted(mutation.applied_to(first.shoot).document())
        assert self.mutate(submission(mutated, self.stored, self.profile), self.config).patch == [], "second call"
        self.warnings = mutation.warnings
        return mutated

    def _defaulted(self, document):
        if self.gardener_defaults:
            gardener.add_defaults(document, self.stamp)
        return document


def _merge(stored, last, new, removes_subtrees):
    for key in last.keys() - new.keys():
        if isinstance(last[key], dict) and key in stored and (not removes_subtrees or key == "annotations"):
            if _merge(stored[key], last[key], {}, False) in ({}, {"failSwapOn": True}):
                del stored[key]
        else:
            stored.pop(key, None)
    for key, value in new.items():
        if key == "workers":
            kept, before = ({each["name"]: each for each in side.get(key, [])} for side in (stored, last))
            stored[key] = [
                _merge(kept.get(each["name"], {}), before.get(each["name"], {}), each, removes_subtrees)
                for each in value
            ]
        elif isinstance(value, dict):
            stored[key] = _merge(stored.get(key, {}), last.get(key, {}), value, removes_subtrees)
        else:
            stored[key] = value
    return stored


def fields_of(value):
    if isinstance(value, dict):
        return {f"f:{key}": fields_of(child) for key, child in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return {f'k:{{"name":"{each["name"]}"}}': {".": {}, **fields_of(each)} for each in value}
    return {}
