"""One stored Shoot, and the ways in which clients update it. `tests/cluster` does the same with real ones."""

import copy
import json

from tests.support.objects import config, profile, submission
from webhook.admission.mutation import mutate
from webhook.model.profile import read_profile

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
CLIENTS = ("put", "apply", "server-side", "edit")
"""`put` drops our fields. The others send them back: with the manifest in an annotation, in a manager, or unseen."""


class Garden:
    def __init__(self, client="put", gardener_defaults=False, **settings):
        self.client, self.gardener_defaults = client, gardener_defaults
        self.stored = self.manifest = None
        self.warnings = []
        self.configure(**settings)
        self.set_overrides(None)

    def configure(self, **settings):
        self.config = config(**settings)

    def set_overrides(self, overrides):
        self.profile = read_profile(profile(overrides))

    def send(self, manifest):
        """Create or update through the client, and return what is stored."""
        incoming = copy.deepcopy(manifest)
        if self.stored and self.client != "put":
            incoming = _merge(copy.deepcopy(self.stored), self.manifest, incoming, self.client == "apply")
            incoming["metadata"].pop("managedFields", None)
            incoming["metadata"].get("annotations", {}).pop(LAST_APPLIED, None)
        if self.client == "apply":
            incoming["metadata"].setdefault("annotations", {})[LAST_APPLIED] = json.dumps(manifest)
        if self.client == "server-side":
            incoming["metadata"]["managedFields"] = [{"operation": "Apply", "fieldsV1": _fields(manifest)}]
        self.manifest = copy.deepcopy(manifest)
        return self.submit(incoming)

    def submit(self, incoming):
        first = submission(self._defaulted(incoming), self.stored, self.profile)
        mutation = mutate(first, self.config)
        mutated = self._defaulted(mutation.applied_to(first.shoot).document())
        assert mutate(submission(mutated, self.stored, self.profile), self.config).patch == [], "second call"
        self.stored, self.warnings = mutated, mutation.warnings
        return copy.deepcopy(mutated)

    def _defaulted(self, document):
        document = copy.deepcopy(document)
        if self.gardener_defaults:
            document["spec"].setdefault("kubernetes", {}).setdefault("kubelet", {})
            for holder in (document["spec"], *document["spec"]["provider"]["workers"]):
                if (kubelet := holder.get("kubernetes", {}).get("kubelet")) is not None:
                    kubelet.setdefault("failSwapOn", True)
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


def _fields(value):
    if isinstance(value, dict):
        return {f"f:{key}": _fields(child) for key, child in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return {f'k:{{"name":"{each["name"]}"}}': {".": {}, **_fields(each)} for each in value}
    return {}
