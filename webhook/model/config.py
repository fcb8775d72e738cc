"""The configuration file."""

from collections.abc import Sequence
from datetime import date
from enum import StrEnum
from fnmatch import fnmatchcase
from functools import cached_property
from operator import attrgetter
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, NonNegativeInt, PlainSerializer, PlainValidator, StrictBool, WithJsonSchema

from webhook.model.base import ClosedModel
from webhook.model.keys import MANAGED, Keys
from webhook.model.quantity import Quantity, has_lost_its_unit
from webhook.model.selector import Selector
from webhook.model.text import describe


class Action(StrEnum):
    DENY = "deny"
    WARN = "warn"
    AUDIT = "audit"
    OFF = "off"


class Mode(StrEnum):
    OFF = "Off"
    INITIAL = "Initial"
    AUTO = "Auto"
    RECREATE = "Recreate"
    WITHDRAW = "Withdraw"

    @property
    def computes(self) -> bool:
        return self not in (Mode.OFF, Mode.WITHDRAW)

    @property
    def adopts(self) -> bool:
        """Whether it takes stored pools without a request."""
        return self in (Mode.AUTO, Mode.RECREATE)


def _false_means(word: str) -> BeforeValidator:
    """YAML reads a bare `off` as false."""

    def restore(value: Any) -> Any:
        return word if value is False or value in ("off", "Off") else value

    return BeforeValidator(restore)


def _or_off(words: type[StrEnum]) -> WithJsonSchema:
    return WithJsonSchema({"enum": list(dict.fromkeys([*(each.value for each in words), "off", "Off", False]))})


def _not_a_number(value: Any) -> Any:
    """pydantic would take it for epoch seconds."""
    if not isinstance(value, str):
        raise ValueError(f"expected a date such as 2027-03-31, got {describe(value)}")
    return value


FormulaName: TypeAlias = Literal["gardener", "gke", "gke-pods", "eks", "aks", "static"]
EniMode: TypeAlias = Literal["ip", "prefix"]
Positive: TypeAlias = Annotated[int, Field(gt=0, lt=2**31, strict=True)]


class FeatureGates(ClosedModel):
    kube_reserved_defaults: StrictBool = Field(default=False, alias="KubeReservedDefaults")
    worker_pool_validation: StrictBool = Field(default=True, alias="WorkerPoolValidation")
    max_pods_defaults: StrictBool = Field(default=False, alias="MaxPodsDefaults")

    @cached_property
    def keys(self) -> Keys:
        """The managed keys whose gate is on."""
        gates = self.model_dump(by_alias=True)
        return frozenset(name for name, key in MANAGED.items() if gates[key.gate])


def _size(raw: Any) -> Quantity:
    size = Quantity.parse(raw)
    if size.nanos < 0 or has_lost_its_unit(size.value):
        raise ValueError(f"expected a size with its unit, such as 32Gi, got {describe(raw)}")
    return size


_Size: TypeAlias = Annotated[
    Quantity,
    PlainValidator(_size),
    PlainSerializer(attrgetter("text")),
    WithJsonSchema({"type": ["string", "integer"]}),
]


class ReservationConfig(ClosedModel):
    formula: FormulaName = "gardener"
    mode: Annotated[Mode, _false_means(Mode.OFF), _or_off(Mode)] = Mode.INITIAL
    replace_gardener_default: StrictBool = False
    static_below: _Size | None = None


class Migration(ClosedModel):
    not_before: Annotated[date, BeforeValidator(_not_a_number)] | None = None
    contact: Annotated[str, Field(max_length=200, pattern=r"^[ -~]*$")] = ""

    def is_ahead_of(self, today: date) -> bool:
        return self.not_before is not None and today < self.not_before


class PoolsConfig(ClosedModel):
    infer_ha: StrictBool = Field(default=True, alias="inferHA")


class Exemption(ClosedModel):
    """An entry of `exceptions`. It holds through the day on which it expires."""

    namespace: str = "*"
    name: str = "*"
    rules: tuple[str, ...]
    expires: Annotated[date, BeforeValidator(_not_a_number)] | None = None
    reason: str = ""

    def covers(self, rule: str, namespace: str, name: str, today: date) -> bool:
        return (
            rule in self.rules
            and (self.expires is None or today <= self.expires)
            and fnmatchcase(namespace, self.namespace)
            and fnmatchcase(name, self.name)
        )

    @property
    def extent(self) -> str:
        return f"{self.namespace}/{self.name}" + (f" until {self.expires}" if self.expires else "")

    def __str__(self) -> str:
        return f"{self.extent}: {self.reason}" if self.reason else self.extent


class EniLimit(ClosedModel):
    interfaces: Positive
    addresses: Positive


class MaxPodsConfig(ClosedModel):
    pods_per_core: Positive | None = None
    limit: Positive | None = None
    eni_limits_file: str | None = None
    eni_limits: dict[str, EniLimit] = Field(default_factory=dict)
    eni_mode: EniMode = "ip"
    custom_networking: StrictBool = False


class Policy(ClosedModel):
    system_pool: str | None = None
    system_architectures: tuple[str, ...] | None = None
    machine_types: tuple[str, ...] | None = None
    same_image: StrictBool = False
    max_nodes_per_pool: Positive | None = None
    immutable_ha: StrictBool = Field(default=False, alias="immutableHA")

    def allows(self, machine_type: str) -> bool:
        return self.machine_types is None or any(fnmatchcase(machine_type, glob) for glob in self.machine_types)


class Metering(ClosedModel):
    factors: dict[str, Annotated[float, Field(ge=0, allow_inf_nan=False)]] = Field(default_factory=dict)

    def factor(self, machine_type: str) -> float:
        """An exact name beats a glob, and a longer glob a shorter one."""
        globs = (pattern for pattern in sorted(self.factors) if fnmatchcase(machine_type, pattern))
        best = machine_type if machine_type in self.factors else max(globs, key=len, default=None)
        return 1.0 if best is None else self.factors[best]


SelectorField: TypeAlias = Annotated[
    Selector, PlainValidator(Selector.parse), PlainSerializer(attrgetter("text")), WithJsonSchema({"type": "string"})
]


class Operators(ClosedModel):
    """Who may withdraw or undo values although a pool ends below a floor that denies."""

    users: tuple[str, ...] = ()
    groups: tuple[str, ...] = ("system:masters",)

    def include(self, user: str, groups: Sequence[str]) -> bool:
        return user in self.users or any(each in groups for each in self.groups)


class Section(ClosedModel):
    """What can differ from Shoot to Shoot."""

    reservation: ReservationConfig = Field(default_factory=ReservationConfig)
    migration: Migration = Field(default_factory=Migration)
    pools: PoolsConfig = Field(default_factory=PoolsConfig)
    rules: dict[str, Annotated[Action, _false_means(Action.OFF), _or_off(Action)]] = Field(default_factory=dict)
    max_pods: MaxPodsConfig = Field(default_factory=MaxPodsConfig)
    policy: Policy = Field(default_factory=Policy)
    metering: Metering = Field(default_factory=Metering)


class Match(ClosedModel):
    """All of its conditions must hold. Names are globs."""

    providers: tuple[str, ...] | None = None
    namespaces: tuple[str, ...] | None = None
    profiles: tuple[str, ...] | None = None
    regions: tuple[str, ...] | None = None
    purposes: tuple[str, ...] | None = None
    selector: SelectorField = Field(default_factory=Selector)


class Scope(Section):
    """Settings for some Shoots, over those of the top level and of earlier scopes."""

    name: str = ""
    match: Match


class LeftOut(ClosedModel):
    """It marks a published configuration, and says what it lacks of the parts that name a project."""

    scopes: NonNegativeInt = 0
    exceptions: NonNegativeInt = 0
    namespace_selector: bool = False

    @property
    def affects_shoots(self) -> bool:
        return bool(self.scopes or self.exceptions or self.namespace_selector)


class Config(Section):
    """The configuration file. Every key is optional."""

    feature_gates: FeatureGates = Field(default_factory=FeatureGates)
    selector: SelectorField = Field(default_factory=Selector)
    operators: Operators = Field(default_factory=Operators)
    exceptions: tuple[Exemption, ...] = ()
    scopes: tuple[Scope, ...] = ()
    left_out: LeftOut | None = None

    @cached_property
    def derived(self) -> dict[Any, Any]:
        """For what is worked out from it once."""
        return {}

    def __copy__(self) -> Self:
        copy = super().__copy__()
        vars(copy).pop("derived", None)
        return copy

    def exemption(self, rule: str, namespace: str, name: str, today: date) -> Exemption | None:
        return next((each for each in self.exceptions if each.covers(rule, namespace, name, today)), None)
