"""The requests that a LimitRange gives to containers that have none."""

from collections import defaultdict

from pydantic import Field

from webhook.fleet.pods.objects import Object
from webhook.model.base import Model, QuantityField
from webhook.model.markup.documents import Document
from webhook.model.quantity import Quantity


class _Limit(Model):
    type: str = ""
    min: dict[str, QuantityField] = Field(default_factory=dict)
    max: dict[str, QuantityField] = Field(default_factory=dict)
    default: dict[str, QuantityField] = Field(default_factory=dict)
    default_request: dict[str, QuantityField] = Field(default_factory=dict)

    @property
    def requests(self) -> dict[str, Quantity]:
        """`SetDefaults_LimitRangeItem`."""
        return self.min | self.max | self.default | self.default_request if self.type == "Container" else {}


class _Spec(Model):
    limits: tuple[_Limit, ...] = ()


class _LimitRange(Object):
    spec: _Spec = _Spec()


class LimitRanges:
    def __init__(self) -> None:
        self._defaults: dict[str, dict[str, Quantity]] = defaultdict(dict)

    def read(self, document: Document) -> None:
        """Kubernetes does not say which of several applies, so the largest counts."""
        found = _LimitRange.read_at(document)
        defaults = self._defaults[found.metadata.namespace]
        for name, amount in (pair for limit in found.spec.limits for pair in limit.requests.items()):
            defaults[name] = max(amount, defaults.get(name, amount), key=lambda each: each.nanos)

    def defaults(self, namespace: str) -> dict[str, Quantity]:
        """One of the two manifests may leave its namespace to kubectl."""
        only = next(iter(self._defaults)) if not namespace and len(self._defaults) == 1 else ""
        return self._defaults.get(namespace) or self._defaults.get(only) or {}
