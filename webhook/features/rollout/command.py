import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any

import click

from webhook.admission.ownership.warnings import TAKES_THEM_AGAIN
from webhook.cli import configuration, options
from webhook.cli.choice import choice_of_shoots
from webhook.cli.interruption import Interruption, StoppedError
from webhook.cli.terminal import complain, finish, note
from webhook.features.rollout.assess import Goal
from webhook.features.rollout.output import report as render
from webhook.features.rollout.output.gauges import Gauges
from webhook.features.rollout.wave import Report
from webhook.fleet.choice import Choice
from webhook.inputs.configuration import Configuration
from webhook.inputs.deployed import place_of_full
from webhook.inputs.sources import Sources, Where
from webhook.model.config import Config
from webhook.model.errors import InputError
from webhook.model.scopes import scoped_modes

if TYPE_CHECKING:
    from webhook.cluster.lease import Lease
    from webhook.features.rollout.cluster import Run
    from webhook.inputs.garden import Garden

_FORMATS = {"text": render.as_text, "json": render.as_json}


@click.command("rollout")
@choice_of_shoots
@click.option("--max-shoots", type=click.IntRange(min=0), default=5, show_default=True, help="Awake Shoots in flight.")
@click.option("--max-nodes", type=click.IntRange(min=0), help="Nodes in flight, by the pools' maximums.")
@click.option("--max-failures", type=click.IntRange(min=1), default=1, show_default=True, help="Halt at this many.")
@options.min_change
@click.option("--ignore-windows", is_flag=True, help="Start outside maintenance windows too.")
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

    That replaces their nodes. Exits with 1 if failures have halted it.

    \b
    Example:
      shoot-admission rollout --purpose evaluation --apply
    """
    interruption = Interruption()
    from webhook.features.rollout.cluster import Pass, Run  # The Kubernetes client is too slow for `--help`.

    if metrics_port and not every:
        raise click.UsageError("--metrics-port needs --every")

    with ExitStack() as stack:
        sources = stack.enter_context(Sources(where, over_cluster=True))
        garden, config = sources.garden, sources.load_config()
        if applies and not where.configuration.is_whole:
            full = place_of_full(garden)
            advice = f"use {full}, which takes the right to get it" if full else "give --config-map"
            raise InputError(f"--apply needs the full configuration, and has {where.configuration}; {advice}")
        if applies and goal["withdraw"] and _adopts_everywhere(config):
            raise InputError(f"mode {config.reservation.mode} {TAKES_THEM_AGAIN}")
        lease = _lease(garden, lease_namespace, where.configuration, required=applies)
        choice = choice._replace(namespace=garden.listable(choice.namespace, needed_by="--apply" if applies else ""))
        if goal["withdraw"]:
            user = garden.who_am_i()
            goal["by_operator"] = config.operators.include(user.username, user.groups)
        run = Run(sources, config, Goal(**goal), choice, applies, lease, interruption)
        if lease:
            stack.callback(lambda: garden.wait(lease.release()))

        def one_pass() -> Report:
            if lease and applies:
                garden.wait(lease.acquire(interruption.check))
            sources.forget_profiles()
            report = Pass(run).run()
            _FORMATS[output](report, applies)
            return report

        if every:
            _keep_going(one_pass, every, Gauges(host, metrics_port), run)
        else:
            finish([], denied=one_pass().halted)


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
    note("failures that earlier passes saw are left out: no installation was found; see --lease-namespace")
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
