"""Options that several commands share."""

import re
from collections.abc import Callable
from typing import Any, TypeAlias

import click

from webhook.model.quantity import Quantity
from webhook.model.text import count, quote

Command: TypeAlias = Callable[..., None]
Decorator: TypeAlias = Callable[[Command], Command]

_NAME = r"[a-z0-9][-a-z0-9.]*"
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}

PATH = click.Path(readable=False, allow_dash=True)
"""For shell completion only. The readers report what is wrong with a file, and go on to the next."""


class Amount(click.ParamType):  # type: ignore[type-arg,unused-ignore]  # Generic only in later versions of click.
    name = "quantity"

    def __init__(self, *, zero_allowed: bool = False) -> None:
        self._least = 0 if zero_allowed else 1

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Quantity:
        try:
            quantity = Quantity.parse(value)
        except ValueError as error:
            self.fail(str(error), param, ctx)
        if not self._least <= quantity.nanos < 2**63 * 10**9:
            self.fail(f"{quantity} is out of range", param, ctx)
        return quantity


class Memory(Amount):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Quantity:
        quantity = super().convert(value, param, ctx)
        if 0 < quantity.value < 2**16 and (match := re.fullmatch(r"([\d.]+)(m?)", str(value).strip())):
            self.fail(
                f"{value} is {count(quantity.value, 'byte')}; did you mean {match[1]}{'Mi' if match[2] else 'Gi'}?",
                param,
                ctx,
            )
        return quantity


def namespaced_name(ctx: click.Context, param: click.Parameter, value: str | None) -> tuple[str, str] | None:
    if value is None:
        return None
    if not (match := re.fullmatch(f"({_NAME})/({_NAME})", value)):
        raise click.BadParameter(f"{quote(value)} is not NAMESPACE/NAME")
    return match[1], match[2]


def duration(ctx: click.Context, param: click.Parameter, value: str | None) -> int | None:
    if value is None:
        return None
    if not (match := re.fullmatch(r"([1-9][0-9]{0,5})([smhdw])", value)):
        raise click.BadParameter(f"{quote(value)} is no duration; write it like 30s, 5m, 12h or 8d")
    return int(match[1]) * _SECONDS[match[2]]


def _share(ctx: click.Context, param: click.Parameter, value: str) -> float:
    if not (match := re.fullmatch(r"(\d{1,6}(?:\.\d{1,6})?)%|0", value.strip())):
        raise click.BadParameter(f"{quote(value)} is no percentage; write it like 5%, or 0")
    return float(match[1] or 0) / 100


def _namespace(ctx: click.Context, param: click.Parameter, value: str) -> str:
    if value and not re.fullmatch(_NAME, value):
        raise click.BadParameter(f"{quote(value)} is no namespace")
    return value


def output(*formats: str) -> Decorator:
    return click.option("-o", "--output", type=click.Choice(formats), default=formats[0], show_default=True)


old_shoots = click.option("--old", type=PATH, multiple=True, help="The stored Shoots, to judge an UPDATE of them.")
gardener_stamp = click.option(
    "--gardener-stamp/--no-gardener-stamp", "stamp", default=True, help="Whether ShootResourceReservation is on."
)
min_change = click.option(
    "--min-change", default="5%", show_default=True, callback=_share, help="Of the reserved memory. 0 takes all."
)
prices = click.option("--prices", type=PATH, help="A price list, for monthly costs.")
workload = click.option(
    "--workload", type=PATH, multiple=True, help="One Shoot's nodes and pods, or manifests of them. Repeatable."
)
exclude = click.option("--exclude", metavar="GLOB", multiple=True, help="Paths to leave out. Repeatable.")
stdin_filename = click.option("--stdin-filename", metavar="FILE", help="The file that findings in - point at.")


def namespace(meaning: str = "The namespace of a NamespacedCloudProfile.") -> Decorator:
    return click.option("-n", "--namespace", default="", callback=_namespace, help=meaning)
