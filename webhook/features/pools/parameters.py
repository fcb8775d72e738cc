"""The worker pool parameters of a Kyma runtime."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, StrictBool, StrictInt, model_validator

from webhook.model.base import Model
from webhook.model.spelling import Names, did_you_mean
from webhook.model.text import quote


class _Gvisor(Model):
    enabled: StrictBool = False


class Sizing(Model):
    machine_type: str
    auto_scaler_min: StrictInt
    auto_scaler_max: StrictInt
    gvisor: _Gvisor = _Gvisor()
    additional_volume_size_gi: Annotated[StrictInt, Field(ge=0)] = 0


class _Taint(Model):
    key: str
    value: str = ""
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"]


class AdditionalPool(Sizing):
    model_config = ConfigDict(extra="allow")

    name: str
    ha_zones: StrictBool
    labels: dict[str, str] = Field(default_factory=dict)
    annotations: dict[str, str] = Field(default_factory=dict)
    taints: tuple[_Taint, ...] = ()

    def unknown(self) -> Iterator[str]:
        known = [field.alias or name for name, field in AdditionalPool.model_fields.items()]
        for key in self.model_extra or ():
            yield f"pool {quote(self.name)}: unknown parameter {quote(key)} left out{did_you_mean(key, known)}"


class Parameters(Sizing):
    """The defaults are those of the broker's standard plans."""

    machine_type: str = ""
    auto_scaler_min: StrictInt = 3
    auto_scaler_max: StrictInt = 20
    max_surge: Annotated[StrictInt, Field(ge=0)] | None = None
    max_unavailable: Annotated[StrictInt, Field(ge=0)] = 0
    additional_worker_node_pools: tuple[AdditionalPool, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _nothing_lost_to_a_typo(cls, data: Any) -> Any:
        """Other parameters, such as the region, are none of our business and are ignored."""
        ours = ("additionalWorkerNodePools", "machineType", "autoScalerMin", "autoScalerMax")
        for key in data if isinstance(data, dict) else ():
            if key not in ours and (meant := Names(ours).closest(key)):
                raise ValueError(f"unknown key {quote(key)}; did you mean {quote(meant)}?")
        return data
