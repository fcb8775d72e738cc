import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import click

from webhook.admission.ownership.warnings import TAKES_THEM_AGAIN
from webhook.cli import configuration, options
from webhook.cli.choice import choice_of_shoots
from webhook.cli.interruption import Interruption, StoppedError
from webhook.cli.terminal import complain, finish, note
from webhook.features.rollout.allowance import Allowance, for_the_next_pass
from webhook.features.rollout.goal import Goal
from webhook.features.rollout.output import report as render
from webhook.features.rollout.output.gauges import Gauges
from webhook.features.rollout.report import Report
from webhook.fleet.choice import Choice
from webhook.fleet.impact.loss import Risk
from webhook.inputs.configuration import Configuration
from webhook.inputs.deployed import place_of_full
from webhook.inputs.sources import Sources, Where
from webhook.model.config import Config
from webhook.model.errors import InputError
from webhook.model.scopes import scoped_modes
from webhook.model.spelling import did_you_mean
from webhook.model.text import quote

if TYPE_CHECKING:
    from webhook.cluster.lease import Lease
    from webhook.features.rollout.cluster.run import Run
    from webhook.inputs.garden import Garden

_FORMATS = {"text": render.as_text, "json": render.as_json}


def _risks(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> frozenset[Risk]:
    names = [each.strip() for each in ",".join(values).split(",") if each.strip()]
    for name in (each for each in names if each not in list(Risk)):
        raise click.BadParameter(
            f"{quote(name)} is no risk{did_you_mean(name, Risk) or '; there are ' + ', '.join(Risk)}"
        )
    return frozenset(map(Risk, names))


@click.command("rollout")
@choice_of_shoots
@click.option("--max-shoots", type=click.IntRange(min=0), default=5, show_default=True, help="Awake Shoots in flight.")
@click.option("--max-nodes", type=click.IntRange(min=0), help="Nodes in flight, by the pools' maximums.")
@click.option("--max-failures", type=click.IntRange(min=1), default=1, show_default=True, help="Halt at this many.")
@options.min_change
@click.option(
    "--soak",
    metavar="DURATION",
    callback=options.duration,
    help="Start a purpose only when the earlier ones have been healthy this long.",
)
@click.option(
    "--accept-risk",
    "accepted_risks",
    metavar="RISK,...",
    multiple=True,
    callback=_risks,
    help="Start pools with pod-too-large, beyond-maximum, unknown or hibernated all the same.",
)
@click.option(
    "--ignore-windows", is_flag=True, help="Start outside maintenance windows too, unless a Shoot confines it."
)
@click.option("--undo", "to_undo", metavar="NS/NAME", callback=options.namespaced_name, help="Take one Shoot back.")
@click.option("--withdraw", is_flag=True, help="Take the webhook's values out instead.")
@click.option("--apply", "applies", is_flag=True, help="Write. Without it, this is a preview.")
@click.option("--every", metavar="DURATION", callback=options.duration, help="Keep going, with a pass this often.")
@click.option("--metrics-port", type=click.IntRange(1, 65535), metavar="N", help="With --every: serve fleet gauges.")
@click.option("--host", default="0.0.0.0", show_default=True, help="The address for those.")
@click.option("--lease-namespace", help="Where the Lease is.  [default: the deployed configuration's]")
@options.output(*_FORMATS)
@configuration.sources()
def command(
    choice: Choice,
    soak: int | None,
    to_undo: tuple[str, str] | None,
    applies: bool,
    every: int | None,
    metrics_port: int | None,
    host: str,
    lease_namespace: str | None,
    output: str,
    where: Where,
    **goal: Any,
) -> None:
    """Bring stored pools onto today's values, in waves.

    That replaces their nodes. Exits with 1 if failures have halted it, or if --apply finds that it may not write or
    that the webhook does not do what was previewed.

    \b
    Example:
      shoot-admission rollout --purpose evaluation --apply
    """
    interruption = Interruption()
    # The Kubernetes client is too slow for `--help`.
    from webhook.features.rollout.cluster.run import Run
    from webhook.features.rollout.cluster.undo import undo

    if metrics_port and not every:
        raise click.UsageError("--metrics-port needs --every")
    if to_undo and (every or goal["withdraw"]):
        raise click.UsageError("--undo goes with neither --every nor --withdraw")

    with Sources(where, over_cluster=True) as sources, _lacking_rights_as_a_failure():
        garden, config = sources.garden, sources.load_config()
        if applies and not where.configuration.is_whole:
            full = place_of_full(garden)
            advice = f"use {full}, which takes the right to get it" if full else "give --config-map"
            raise InputError(f"--apply needs the full configuration, and has {where.configuration}; {advice}")
        if applies and goal["withdraw"] and _adopts_everywhere(config):
            raise InputError(f"mode {config.reservation.mode} {TAKES_THEM_AGAIN}")
        lease = _lease(garden, lease_namespace, where.configuration, required=applies)
        if goal["withdraw"] or to_undo:
            user = garden.who_am_i()
            goal["by_operator"] = config.operators.include(user.username, user.groups)
        run = Run(
            sources, config, Goal(soak=timedelta(seconds=soak or 0), **goal), choice, applies, lease, interruption
        )
        if to_undo:
            render.show_undone(undone := undo(run, *to_undo), output, applies)
            finish([], denied=not undone.is_whole)
        run.choice = choice._replace(
            namespace=garden.listable(choice.namespace, needed_by="--apply" if applies else "")
        )
        if lease:
            sources.callback(lambda: garden.wait(lease.release()))
        passes = _passes(run, _FORMATS[output])
        if every:
            _keep_going(passes, every, Gauges(host, metrics_port), run)
        else:
            report = passes()
            finish([], denied=report.halted or report.has_a_fault)


def _passes(run: "Run", show: Callable[[Report, bool], None]) -> Callable[[], Report]:
    from webhook.features.rollout.cluster.passes import one_pass

    allowances: dict[str, Allowance] = {}

    def next_pass() -> Report:
        nonlocal allowances
        if run.lease and run.applies:
            run.sources.garden.wait(run.lease.acquire(run.interruption.check))
        allowances = for_the_next_pass(allowances)
        show(report := one_pass(run, allowances), run.applies)
        if report.error:
            raise report.error
        return report

    return next_pass


@contextmanager
def _lacking_rights_as_a_failure() -> Iterator[None]:
    from webhook.cluster.lease import MayNotWriteError

    try:
        yield
    except MayNotWriteError as error:
        complain(error)
        finish([], denied=True)


def _adopts_everywhere(config: Config) -> bool:
    """Where scopes differ, each Shoot is judged by its own mode."""
    modes = (config.reservation.mode, *scoped_modes(config))
    return bool(config.feature_gates.keys) and all(each.adopts for each in modes)


def _lease(garden: "Garden", namespace: str | None, configuration: Configuration, *, required: bool) -> "Lease | None":
    """By default beside the full configuration, where the chart's rollout has it too."""
    from webhook.cluster.lease import Lease

    if not namespace:
        full = (configuration.is_whole and configuration.config_map) or place_of_full(garden)
        namespace = full.namespace if full else None
    if namespace:
        return Lease(garden.api, namespace)
    if required:
        raise InputError(
            "cannot tell where the Lease is, since no installation was found; give --config-map or --lease-namespace"
        )
    note("what is in flight is guessed from the Shoots' annotations: no installation was found; see --lease-namespace")
    return None


def _keep_going(one_pass: Callable[[], Report], every: int, gauges: Gauges, run: "Run") -> None:
    """Until a signal. A pass that fails is reported, and the next one starts afresh."""
    with suppress(StoppedError):
        while True:
            due = time.monotonic() + every
            try:
                gauges.show(one_pass())
                _sleep_until(due, run.go_on)
            except InputError as error:
                complain(error)
                _sleep_until(due, run.interruption.check)


def _sleep_until(due: float, meanwhile: Callable[[], None]) -> None:
    meanwhile()
    while (left := due - time.monotonic()) > 0:
        time.sleep(min(left, 0.2))
        meanwhile()
