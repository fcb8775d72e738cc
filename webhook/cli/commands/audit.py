import sys
from collections.abc import Iterator
from datetime import UTC, datetime

import click

from webhook.admission.validation import Validator, denies
from webhook.cli import options
from webhook.cli.input.files import MAX_FLEET_BYTES
from webhook.cli.input.manifests import read_manifests
from webhook.cli.input.sources import Sources, Where
from webhook.cli.render import audit as render
from webhook.cli.render.terminal import finish
from webhook.model.config import Config
from webhook.model.errors import InputError
from webhook.model.shoot import Shoot
from webhook.planning.audit import audit

_FORMATS = {"text": render.as_text, "json": render.as_json, "csv": render.as_csv}


@click.command("audit")
@click.argument("files", metavar="[FILE]...", nargs=-1, type=options.PATH)
@click.option("-n", "--namespace", default="", help="Only this namespace of the cluster.")
@options.output(*_FORMATS)
@options.profile_sources
@options.configuration()
def command(
    files: tuple[str, ...],
    namespace: str,
    output: str,
    where: Where,
    config: Config,
) -> None:
    """Judge stored Shoots, and price a refresh.

    Reads the files, or without any all Shoots of the cluster. It never writes. With another --config or
    --profiles, it previews that change.

    \b
    Example:
      shoot-admission audit --kubeconfig garden.yaml --config next.yaml -o csv
    """
    validator, today = Validator(config), datetime.now(UTC).date()
    manifests = read_manifests(files, MAX_FLEET_BYTES, keep_lines=False)
    if files and not manifests.shoots and not manifests.errors:
        raise InputError(f"no Shoot in {', '.join(files)}")
    with Sources(where, manifests.profiles, over_cluster=not files) as sources:
        shoots = (shoot for shoot, _ in manifests.shoots) if files else _stored_shoots(sources, namespace)
        audits = [audit(shoot, sources.profile(shoot.profile_ref), config, validator, today) for shoot in shoots]
    _FORMATS[output](audits, manifests.errors)
    finish(manifests.errors, denied=any(denies(each.rulings) for each in audits))


def _stored_shoots(sources: Sources, namespace: str) -> Iterator[Shoot]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as progress:
        task, done = progress.add_task("Shoots", total=None), 0
        for page in sources.garden.shoot_pages(namespace):
            yield from map(Shoot.parse, page.items or ())
            done += len(page.items or ())
            progress.update(task, completed=done, total=done + page.metadata.remaining_item_count)
