"""The objects among some workloads that we cannot count pods for."""

from collections import Counter
from typing import Any

from webhook.model.errors import InputError
from webhook.model.markup.documents import Document
from webhook.model.settings import dig
from webhook.model.text import listing, shorten

_SIGNS_OF_PODS = frozenset(("containers", "scaleTargetRef"))
_SIGNS_IN_A_CUSTOM_RESOURCE = _SIGNS_OF_PODS | {"replicas", "instances", "resources", "image", "podTemplate", "storage"}


class LeftOut:
    def __init__(self) -> None:
        self.suspects: list[str] = []
        """Those that seem to run or to scale pods."""
        self._others: Counter[str] = Counter()

    def add(self, kind: str, document: Document) -> None:
        """Kubernetes' other kinds, such as Services, make no pods and need no word."""
        value = document.value
        if not kind and _has_any(value, _SIGNS_OF_PODS):
            raise document.locate(InputError("is required", field="kind"))
        signs = _SIGNS_IN_A_CUSTOM_RESOURCE if is_custom(document) else _SIGNS_OF_PODS
        if kind != "CustomResourceDefinition" and _has_any(value.get("spec"), signs):
            self.suspects.append(shorten(f"{kind} {dig(value, 'metadata', 'name')}", 200))
        elif is_custom(document) or not kind:
            self._others[kind or "without a kind"] += 1

    @property
    def notes(self) -> list[str]:
        kinds = [f"{number} {kind}" for kind, number in self._others.most_common()]
        return [f"taken to make no pods: {listing(kinds, 20)}"] if kinds else []


def is_custom(document: Document) -> bool:
    """By its API group, since others have a kind `Job` too."""
    group = str(document.value.get("apiVersion", "")).rpartition("/")[0]
    return "." in group and not group.endswith(".k8s.io")


def _has_any(value: Any, keys: frozenset[str]) -> bool:
    """At any depth."""
    if isinstance(value, dict):
        return not keys.isdisjoint(value) or _has_any(list(value.values()), keys)
    return isinstance(value, list) and any(_has_any(each, keys) for each in value)
