"""The worker pool parameters of a Kyma runtime."""

from typing import Any

from pydantic import StrictBool, StrictInt, model_validator

from webhook.model.base import Model
from webhook.model.spelling import Names
from webhook.model.text import quote


class Sizing(Model):
    machine_type: str
    auto_scaler_min: StrictInt
    auto_scaler_max: StrictInt


class AdditionalPool(Sizing):
    name: str
    ha_zones: StrictBool


class Parameters(Sizing):
    additional_worker_node_pools: tuple[AdditionalPool, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _no_pools_lost_to_a_typo(cls, data: Any) -> Any:
        """Other parameters, such as the region, are none of our business and are ignored."""
        meant = "additionalWorkerNodePools"
        for key in data if isinstance(data, dict) else ():
            if key != meant and Names([meant]).closest(key):
                raise ValueError(f"unknown key {quote(key)}; did you mean {quote(meant)}?")
        return data
