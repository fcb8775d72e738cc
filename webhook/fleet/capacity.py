"""Amounts that go with the size of a pool."""

from typing import NamedTuple

from webhook.model.config import Metering
from webhook.model.shoot_fields import Worker


class Span(NamedTuple):
    """An amount with every pool at its minimum, and at its maximum."""

    minimum: float = 0
    maximum: float = 0

    @classmethod
    def of(cls, worker: Worker, per_node: float) -> "Span":
        return cls(round(worker.minimum * per_node, 6), round(worker.maximum * per_node, 6))

    def plus(self, other: "Span") -> "Span":
        return Span(round(self.minimum + other.minimum, 6), round(self.maximum + other.maximum, 6))

    @classmethod
    def total(cls, spans: "list[Span]") -> "Span":
        return cls(*(round(sum(bound), 6) for bound in zip(*spans, strict=True)))


def weighted_nodes(worker: Worker, metering: Metering) -> Span:
    return Span.of(worker, metering.factor(worker.machine.type))
