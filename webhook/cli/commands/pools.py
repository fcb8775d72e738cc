from collections.abc import Iterable
from datetime import UTC, datetime

import click

from webhook.admission.validation import denies
from webhook.cli import options
from webhook.cli.input.files import load, only
from webhook.cli.render.data import print_json, print_yaml
from webhook.cli.render.terminal import ACTION_COLOURS, Styled, finish, say
from webhook.model.config import Config
from webhook.model.markup.documents import Document
from webhook.planning.formats.kyma import Parameters
from webhook.planning.kyma import judge_workers, workers_for


@click.command("pools")
@click.argument("file", type=options.PATH)
@click.option("--zone", "zones", multiple=True, required=True, help="A zone of the region. Give three.")
@options.output("yaml", "json")
@options.configuration(deployed=False)
def command(file: str, zones: tuple[str, ...], output: str, config: Config) -> None:
    """Turn Kyma's parameters into Gardener workers.

    Prints none, and exits with 1, if a rule would deny them.

    \b
    Example:
      shoot-admission pools parameters.json --zone eu-west-1a --zone eu-west-1b --zone eu-west-1c
    """
    workers = workers_for(load(file, _parameters), zones, config)
    rulings = judge_workers(workers, config, datetime.now(UTC).date())
    for ruling in rulings:
        say(Styled(ruling.action.value, ACTION_COLOURS[ruling.action]), f": {ruling.field}: {ruling.text}", err=True)
    if not denies(rulings):
        (print_json if output == "json" else print_yaml)({"workers": workers})
    finish([], denied=denies(rulings))


def _parameters(documents: Iterable[Document]) -> Parameters:
    """On their own, or in the body of a provisioning request."""
    document = only(documents)
    wrapped = isinstance(document.value, dict) and "parameters" in document.value
    return Parameters.read_at(document.child("parameters") if wrapped else document)
