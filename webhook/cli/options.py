"""Options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from webhook.model.quantity import Quantity

_Command = TypeVar("_Command", bound=Callable[..., Any])

PATH = click.Path(readable=False, allow_dash=True)
"""For shell completion only. The readers report what is wrong with a file, and go on to the next."""


class Amount(click.ParamType):  # type: ignore[type-arg,unused-ignore]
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


def configuration(command: _Command) -> _Command:
    command = click.option("--feature-gates", metavar="A=true,B=false", multiple=True, help="Beats the file.")(command)
    return click.option("--config", "config_file", type=PATH, help="The configuration file.")(command)


def profile_sources(command: _Command) -> _Command:
    for option in (
        click.option("--context", help="The kubeconfig context."),
        click.option("--kubeconfig", type=PATH, help="The garden cluster, if no file has profiles."),
        click.option("--profiles", type=PATH, multiple=True, help="A file or folder of profiles. Repeatable."),
    ):
        command = option(command)
    return command


def output(*formats: str) -> Callable[[_Command], _Command]:
    return click.option("-o", "--output", type=click.Choice(formats), default=formats[0], show_default=True)


old_shoots = click.option("--old", type=PATH, multiple=True, help="The stored Shoots, to judge an UPDATE of them.")
namespace = click.option("-n", "--namespace", default="", help="The namespace of a NamespacedCloudProfile.")
