from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import islice

import click

from webhook.cli import configuration, options
from webhook.cli.choice import choice_of_shoots
from webhook.cli.terminal import finish
from webhook.features.audit.cluster import with_their_own_pods
from webhook.features.audit.output.data import as_json
from webhook.features.audit.output.page import as_html
from webhook.features.audit.output.rows import as_csv
from webhook.features.audit.output.text import as_text, say_dependent
from webhook.features.audit.shoot import Auditor, ShootAudit, Stored
from webhook.features.audit.totals import Summary
from webhook.fleet.choice import Choice
from webhook.fleet.dumps import as_written
from webhook.fleet.impact.loss import Forecast
from webhook.fleet.lifecycle import Lifecycle
from webhook.fleet.prices import PriceList
from webhook.inputs.files import MAX_FLEET_BYTES
from webhook.inputs.manifests import Manifests
from webhook.inputs.prices import load_prices
from webhook.inputs.progress import progress_bar
from webhook.inputs.sources import Sources, Where
from webhook.model.errors import InputError, UnreadableProfileError
from webhook.model.shoot import Shoot


@click.command("audit")
@click.argument("files", metavar="[FILE]...", nargs=-1, type=options.PATH)
@choice_of_shoots
@options.prices
@options.workload
@click.option("--live", is_flag=True, help="Read the nodes and pods of each Shoot that would change.")
@options.min_change
@click.option("--all", "everything", is_flag=True, help="In text: each Shoot, after the worst.")
@click.option(
    "--fail-on",
    type=click.Choice(["deny", "owned"]),
    help="Exit with 1 for a deny finding, or for a Shoot that depends on the webhook.  [default: deny]",
)
@options.output("text", "json", "csv", "html")
@configuration.sources()
def command(
    files: tuple[str, ...],
    choice: Choice,
    prices: str | None,
    workload: tuple[str, ...],
    live: bool,
    min_change: float,
    everything: bool,
    fail_on: str | None,
    output: str,
    where: Where,
) -> None:
    """Judge stored Shoots, and say what a migration costs and whom it hurts.

    Reads the files, or without any all Shoots of the cluster. It changes nothing. With another --config or
    --profiles, it previews that change.

    \b
    Example:
      shoot-admission audit --live --prices prices.csv -o html > fleet.html
    """
    if live and workload:
        raise click.UsageError("give either --live or --workload")
    price_list = PriceList(load_prices(prices) if prices else ())
    summary = Summary(min_change, priced=bool(prices), sees_pods=live or bool(workload))
    formats: dict[str, Callable[..., None]] = {
        "text": partial(as_text, everything=everything),
        "json": as_json,
        "csv": as_csv,
        "html": as_html,
    }
    with (
        Manifests(files, MAX_FLEET_BYTES) as manifests,
        Sources(where, manifests.profiles(), over_cluster=not files, reads_shoots=live) as sources,
    ):
        if files:
            shoots: Iterable[Shoot] = _in_files(manifests, files)
            if live:
                shoots = sources.enter_context(progress_bar()).track(shoots, description="Shoots")
        else:
            gate = f"--fail-on {fail_on}" if fail_on else ""
            summary.namespace = sources.garden.listable(choice.namespace, needed_by=gate)
            shoots = sources.garden.shoots(summary.namespace, choice.selector)
        auditor = Auditor(sources.load_config(), price_list, datetime.now(UTC).date())
        chosen = _until_an_error(_chosen(shoots, choice, sources, auditor, manifests.errors), manifests.errors)
        if workload:
            seen = _with_the_workload(chosen, workload, manifests)
        else:
            seen = with_their_own_pods(chosen, sources.garden) if live else ((each, Forecast()) for each in chosen)
        audits: Iterator[ShootAudit] = (summary.add(auditor.audit(*each)) for each in seen)
        formats[output](audits, summary, manifests.errors)
    if fail_on == "owned":
        say_dependent(summary, err=output != "text")
    finish(manifests.errors, denied=bool(summary.fleet.dependent if fail_on == "owned" else summary.fleet.denied))


def _in_files(manifests: Manifests, files: tuple[str, ...]) -> Iterator[Shoot]:
    shoot = None
    for shoot, _ in manifests.shoots():
        yield as_written(shoot)
    if shoot is None and not manifests.errors:
        raise InputError(f"no Shoot in {', '.join(files)}")


def _chosen(
    shoots: Iterable[Shoot], choice: Choice, sources: Sources, auditor: Auditor, errors: list[InputError]
) -> Iterator[Stored]:
    """A project's profile that cannot be read costs only its own Shoots."""
    for shoot in shoots:
        if choice.includes(shoot, lifecycle := Lifecycle.of(shoot)):
            try:
                profile = sources.profile(shoot.profile_ref)
            except UnreadableProfileError as error:
                errors.append(error)
                profile = None
            yield auditor.examine(shoot, profile, lifecycle)


def _until_an_error(chosen: Iterator[Stored], errors: list[InputError]) -> Iterator[Stored]:
    """The report is under way, and must still be whole."""
    try:
        yield from chosen
    except InputError as error:
        errors.append(error)


def _with_the_workload(
    chosen: Iterator[Stored], paths: tuple[str, ...], manifests: Manifests
) -> Iterable[tuple[Stored, Forecast]]:
    from webhook.fleet.impact.forecast import forecast
    from webhook.inputs.workloads import load_workloads

    found = list(islice(chosen, 2))
    manifests.raise_errors()
    if len(found) != 1:
        advice = "there are more; choose one with -n and -l, give its file, or use --live" if found else "there is none"
        raise InputError(f"--workload is for one Shoot, and {advice}")
    return [(found[0], forecast(found[0].roll(), load_workloads(paths)))]
