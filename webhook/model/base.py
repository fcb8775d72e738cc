"""The pydantic base for everything but Shoots, with errors in the words of the person who wrote the file."""

from typing import Annotated, Any, Self, TypeAlias

from pydantic import BaseModel, ConfigDict, PlainValidator, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from webhook.model.errors import InputError
from webhook.model.markup.documents import Document
from webhook.model.quantity import Quantity
from webhook.model.spelling import did_you_mean
from webhook.model.text import describe, quote, shorten

QuantityField: TypeAlias = Annotated[Quantity, PlainValidator(Quantity.parse)]

_EXPECTED = {"model_type": "a map", "dict_type": "a map", "tuple_type": "a list", "list_type": "a list"}


class Model(BaseModel):
    """Ignores unknown keys."""

    model_config = ConfigDict(frozen=True, alias_generator=to_camel, defer_build=True)

    @classmethod
    def read(cls, document: Any) -> Self:
        try:
            return cls.model_validate(document)
        except ValidationError as error:
            raise _explain(error) from None

    @classmethod
    def read_at(cls, document: Document) -> Self:
        try:
            return cls.read(document.value)
        except InputError as error:
            raise document.locate(error) from None

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        if isinstance(data, dict) and None in data.values():
            return {key: value for key, value in data.items() if value is not None}
        return data


class ClosedModel(Model):
    """Refuses unknown keys."""

    @model_validator(mode="before")
    @classmethod
    def _known_keys_only(cls, data: Any) -> Any:
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key in data if isinstance(data, dict) else ():
            if key not in known:
                advice = did_you_mean(key, known) or f"; known keys are {', '.join(known)}"
                raise _UnknownKeyError(key, f"unknown key {quote(key)}{advice}")
        return data


class _UnknownKeyError(ValueError):
    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


def _explain(error: ValidationError) -> InputError:
    first = error.errors(include_url=False)[0]
    steps, cause = list(first["loc"]), first.get("ctx", {}).get("error")
    if isinstance(cause, _UnknownKeyError):
        steps.append(cause.key)
    if isinstance(cause, ValueError):
        message = str(cause)
    elif first["type"] == "missing":
        message = "is required"
    else:
        expected = _EXPECTED.get(first["type"]) or first["msg"].removeprefix("Input should be ")
        message = f"expected {expected}, got {describe(first['input'])}"
        if first["type"] == "string_type" and isinstance(first["input"], int | float):
            message += "; put it in quotes"
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{shorten(step)}" for step in steps)
    return InputError(message, field=path.removeprefix("."))
