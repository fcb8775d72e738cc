from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

import click

from webhook.admission.submission import Submission
from webhook.cli import configuration, options
from webhook.cli.reports.junit import as_junit
from webhook.cli.reports.sarif import as_sarif
from webhook.cli.terminal import finish
from webhook.features.plan.entries import Plan, WithPods
from webhook.features.plan.output.data import as_json
from webhook.features.plan.output.markdown import as_markdown
from webhook.features.plan.output.reports import results_of
from webhook.features.plan.output.text import as_text
from webhook.fleet.offline.landscape import Landscape
from webhook.fleet.offline.stock import refused_overrides
from webhook.fleet.preview import Preview
from webhook.fleet.prices import PriceList
from webhook.inputs.judge import Judge
from webhook.inputs.manifests import Manifests
from webhook.inputs.prices import load_prices
from webhook.inputs.sources import Where
from webhook.inputs.submissions import Stored, Submissions
from webhook.model.errors import InputError

_EXIT_DISRUPTS = 3
_FORMATS = {"text": as_text, "markdown": as_markdown, "json": as_json}
_REPORTS = {"sarif": as_sarif, "junit": as_junit}


@click.command("plan")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=options.PATH)
@click.option("--old", type=options.PATH, multiple=True, help="A dump, or the target branch's manifests. Repeatable.")
@click.option(
    "--dry-run", type=click.Choice(["server", "client"]), help="Without --old: who judges.  [default: server]"
)
@options.namespace("For manifests that name none.")
@options.exclude
@options.stdin_filename
@options.gardener_stamp
@options.prices
@options.workload
@click.option("--fail-on-disruption", is_flag=True, help="Exit with 3 if nodes are removed, replaced or may be.")
@options.output(*_FORMATS, *_REPORTS)
@configuration.sources()
def command(
    paths: tuple[str, ...],
    old: tuple[str, ...],
    dry_run: str | None,
    namespace: str,
    exclude: tuple[str, ...],
    stdin_filename: str | None,
    stamp: bool,
    prices: str | None,
    workload: tuple[str, ...],
    fail_on_disruption: bool,
    output: str,
    where: Where,
) -> None:
    """Say what applying these manifests does to the nodes.

    Asks the cluster with a dry run, or works offline against --old. It never writes. With --workload, it exits
    with 1 if a pod would fit no node any more.

    \b
    Example:
      shoot-admission plan shoots/ --old ../main/shoots --profiles profiles/ -o markdown
    """
    if old and dry_run == "server":
        raise click.UsageError("--old is offline; leave it out to ask the server")
    price_list = PriceList(load_prices(prices) if prices else ())
    with_pods = _with_pods_from(workload, price_list) if workload else None
    manifests = Manifests(paths, exclude=exclude, stdin_name=stdin_filename)
    stored = Stored(old, exclude, namespace)
    with Submissions(manifests, stored, where, namespace, reads_shoots=not old) as submissions:
        landscape = Landscape(submissions.sources.load_config(), datetime.now(UTC), stamp)
        if fail_on_disruption and not where.configuration.is_known:
            raise InputError(
                "--fail-on-disruption needs your landscape's configuration, and has only the defaults; "
                "give --config, with what `shoot-admission config` prints"
            )
        decide: Callable[[Submission], Preview] = landscape.apply
        if not old:
            from webhook.features.plan.cluster import DryRun  # The Kubernetes client takes a second to import.

            cluster = DryRun(submissions.sources, landscape)
            decide = cluster.on_the_client if dry_run == "client" else cluster.on_the_server
        # A change that deletes the last Shoot leaves none in the files, and is still a change.
        judge, plan = Judge(submissions, () if submissions.stored.count else paths), Plan(price_list, with_pods)
        entries = plan.entries(judge.results(decide, refused_overrides), submissions.absent)
        if with_pods:
            entries = iter(list(entries))  # If the workload is not this Shoot's, nothing is printed.
        if output in _REPORTS:
            _REPORTS[output](results_of(entries), submissions.errors)
        else:
            _FORMATS[output](entries, plan, submissions.errors)
    fails = judge.denied or bool(plan.stranded)
    if fail_on_disruption and plan.disrupts and not (submissions.errors or fails):
        click.get_current_context().exit(_EXIT_DISRUPTS)
    finish(submissions.errors, fails)


def _with_pods_from(paths: tuple[str, ...], prices: PriceList) -> WithPods:
    from webhook.features.plan.impact import with_impact
    from webhook.inputs.workloads import load_workloads

    return partial(with_impact, workloads=load_workloads(paths), price=prices.hourly)
