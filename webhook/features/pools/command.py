from collections.abc import Iterable
from datetime import UTC, datetime

import click

from webhook.admission.validation import denies
from webhook.cli import configuration, options
from webhook.cli.configuration import configuration_json, say_configuration
from webhook.cli.data import print_json, print_yaml
from webhook.cli.terminal import ACTION_COLOURS, Styled, finish, note, say
from webhook.features.pools.parameters import Parameters
from webhook.features.pools.runtime import Runtime
from webhook.inputs.files import load, only
from webhook.inputs.sources import Sources, Where
from webhook.model.markup.documents import Document


@click.command("pools")
@click.argument("file", type=options.PATH)
@click.option("--zone", "zones", multiple=True, required=True, help="A zone of the region. Give three.")
@click.option("--profile", "profile_name", metavar="NAME", help="Take images and volumes from it, and check the types.")
@options.namespace()
@click.option("--region", help="[default: the first that has the zones]")
@options.output("yaml", "json")
@configuration.sources()
def command(
    file: str,
    zones: tuple[str, ...],
    profile_name: str | None,
    namespace: str,
    region: str | None,
    output: str,
    where: Where,
) -> None:
    """Turn Kyma's parameters into Gardener workers.

    Prints none, and exits with 1, if a rule would deny them.

    \b
    Example:
      shoot-admission pools parameters.json --zone eu-west-1a --zone eu-west-1b --zone eu-west-1c
    """
    parameters = load(file, _parameters)
    with Sources(where) as sources:
        profile = sources.named(profile_name, namespace) if profile_name or where.profiles else None
        config = sources.load_config(uses_profiles=profile is not None)
    runtime = Runtime(zones, region, profile, config, datetime.now(UTC))
    rulings = runtime.judge(workers := runtime.workers(parameters))
    if not parameters.machine_type:
        note(f"there is no machineType, so the system pool gets Kyma's usual {runtime.usual_machine_type()}")
    for pool in parameters.additional_worker_node_pools:
        for text in pool.unknown():
            note(text)
    for ruling in rulings:
        say(Styled(ruling.action.value, ACTION_COLOURS[ruling.action]), f": {ruling.field}: {ruling.text}", err=True)
    if denies(rulings):
        say_configuration(err=True)
    elif output == "json":
        print_json({"workers": workers, **configuration_json()})
    else:
        say_configuration("# ")
        print_yaml({"workers": workers})
    finish([], denied=denies(rulings))


def _parameters(documents: Iterable[Document]) -> Parameters:
    """On their own, or in the body of a provisioning request."""
    document = only(documents)
    wrapped = isinstance(document.value, dict) and "parameters" in document.value
    return Parameters.read_at(document.child("parameters") if wrapped else document)
