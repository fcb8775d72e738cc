"""Hourly prices of machine types."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from webhook.model.base import Model
from webhook.model.markup.documents import Document
from webhook.model.text import describe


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


def read_prices(documents: Iterable[Document]) -> list[Price]:
    return [Price.read_at(entry) for document in documents for entry in document.items()]


def _word(text: str) -> str:
    """`ON_DEMAND`, `OnDemand` and `on-demand` are all in use."""
    return re.sub(r"[-_\s]", "", text).casefold()
