"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeAlias

import click

from webhook.cli.input.settings import load_config
from webhook.cli.input.sources import Where
from webhook.model.quantity import Quantity

_Command: TypeAlias = Callable[..., None]
_Decorator: TypeAlias = Callable[[_Command], _Command]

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


def configuration(*, offline: bool = True) -> _Decorator:
    """`--config` and `--feature-gates`, passed on as `config`."""

    def decorate(command: _Command) -> _Command:
        @click.option("--config", "config_file", type=PATH, help="The configuration file.")
        @click.option("--feature-gates", metavar="A=true,B=false", multiple=True, help="Beats the file.")
        @wraps(command)
        def with_config(config_file: str | None, feature_gates: tuple[str, ...], **others: Any) -> None:
            command(config=load_config(config_file, feature_gates, offline=offline), **others)

        return with_config

    return decorate


def profile_sources(command: _Command) -> _Command:
    """`--profiles`, `--kubeconfig` and `--context`, passed on as `where`."""

    @click.option("--profiles", type=PATH, multiple=True, help="A file or folder of profiles. Repeatable.")
    @click.option("--kubeconfig", type=PATH, help="The garden cluster, if no file has profiles.")
    @click.option("--context", help="The kubeconfig context.")
    @wraps(command)
    def with_where(profiles: tuple[str, ...], kubeconfig: str | None, context: str | None, **others: Any) -> None:
        command(where=Where(profiles, kubeconfig, context), **others)

    return with_where


def output(*formats: str) -> _Decorator:
    return click.option("-o", "--output", type=click.Choice(formats), default=formats[0], show_default=True)


old_shoots = click.option("--old", type=PATH, multiple=True, help="The stored Shoots, to judge an UPDATE of them.")
namespace = click.option("-n", "--namespace", default="", help="The namespace of a NamespacedCloudProfile.")
