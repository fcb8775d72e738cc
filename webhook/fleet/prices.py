"""Hourly prices of machine types."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from webhook.fleet.capacity import Span
from webhook.model.base import Model
from webhook.model.markup.documents import Document
from webhook.model.text import describe

HOURS_A_MONTH = 730


def _no_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"expected a price, got {describe(value)}")
    return value


class Price(Model):
    instance_type: str
    hourly_price: Annotated[float, BeforeValidator(_no_boolean), Field(ge=0, allow_inf_nan=False)]
    region: str = ""
    os: str = "Linux"
    capacity_type: str = "on-demand"

    def applies(self, region: str, capacity_type: str | None) -> bool:
        return (
            _word(self.region) in ("", _word(region))
            and "linux" in self.os.casefold()
            and (capacity_type is None or _word(capacity_type) == _word(self.capacity_type))
        )


class PriceList:
    def __init__(self, prices: Iterable[Price]) -> None:
        self._by_type: dict[str, list[Price]] = defaultdict(list)
        for price in prices:
            self._by_type[price.instance_type.strip()].append(price)

    def __bool__(self) -> bool:
        return bool(self._by_type)

    def hourly(self, region: str, machine_type: str) -> float | None:
        """On demand, which is what a pool pays unless it asks otherwise; else of any kind."""
        listed = self._by_type.get(machine_type, ())
        for kind in ("on-demand", None):
            if found := [each.hourly_price for each in listed if each.applies(region, kind)]:
                return min(found)
        return None


def monthly_cost(nodes: Span, hourly_price: float) -> Span:
    return Span(*(round(each * hourly_price * HOURS_A_MONTH, 2) for each in nodes))


def read_prices(documents: Iterable[Document]) -> list[Price]:
    return [Price.read_at(entry) for document in documents for entry in document.items()]


def _word(text: str) -> str:
    """`ON_DEMAND`, `OnDemand` and `on-demand` are all in use."""
    return re.sub(r"[-_\s]", "", text).casefold()
