import re
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any

import click

from webhook.cli import options
from webhook.cli.input.sources import Sources, Where
from webhook.cli.render import rollout as render
from webhook.cli.render.terminal import complain, finish, note
from webhook.model.config import Config, Mode
from webhook.model.errors import InputError
from webhook.model.text import quote
from webhook.planning.lifecycle import Choice
from webhook.planning.rollout.assess import Goal

if TYPE_CHECKING:
    from webhook.cli.input.garden import Garden
    from webhook.cli.rollout import Report
    from webhook.cluster.lease import Lease

_FORMATS = {"text": render.as_text, "json": render.as_json}


def _share(ctx: click.Context, param: click.Parameter, value: str) -> float:
    if not (match := re.fullmatch(r"(\d{1,6}(?:\.\d{1,6})?)%|0", value.strip())):
        raise click.BadParameter(f"{quote(value)} is no percentage; write it like 5%, or 0")
    return float(match[1] or 0) / 100


@click.command("rollout")
@options.fleet
@click.option("--max-shoots", type=click.IntRange(min=0), default=5, show_default=True, help="Awake Shoots in flight.")
@click.option("--max-nodes", type=click.IntRange(min=0), help="Nodes in flight, by the pools' maximums.")
@click.option("--max-failures", type=click.IntRange(min=1), default=1, show_default=True, help="Halt at this many.")
@click.option(
    "--min-change", default="5%", show_default=True, callback=_share, help="Of the reserved memory. 0 takes all."
)
@click.option("--ignore-windows", is_flag=True, help="Start outside maintenance windows too.")
@click.option("--withdraw", is_flag=True, help="Take the webhook's values out instead.")
@click.option("--apply", "applies", is_flag=True, help="Write. Without it, this is a preview.")
@click.option("--every", metavar="DURATION", callback=options.duration, help="Keep going, with a pass this often.")
@click.option("--metrics-port", type=click.IntRange(1, 65535), metavar="N", help="With --every: serve fleet gauges.")
@click.option("--host", default="0.0.0.0", show_default=True, help="The address for those.")
@click.option("--lease-namespace", help="Where the Lease is.  [default: the kubeconfig's]")
@options.output(*_FORMATS)
@options.profile_sources
@options.configuration()
def command(
    choice: Choice,
    applies: bool,
    every: int | None,
    metrics_port: int | None,
    host: str,
    lease_namespace: str | None,
    output: str,
    where: Where,
    config: Config,
    **goal: Any,
) -> None:
    """Bring stored pools onto today's values, in waves.

    That replaces their nodes. Exits with 1 if failures have halted it.

    \b
    Example:
      shoot-admission rollout --config-map garden/shoot-admission --purpose evaluation --apply
    """
    from webhook.cli.rollout import Pass  # The Kubernetes client is too slow for `--help`.
    from webhook.cluster.lease import Lease

    if metrics_port and not every:
        raise click.UsageError("--metrics-port needs --every")
    if goal["withdraw"] and any(
        each.reservation.mode in (Mode.AUTO, Mode.RECREATE) for each in (config, *config.scopes)
    ):
        note("modes Auto and Recreate adopt the pools again; set reservation.mode to Withdraw first")
    signal.signal(signal.SIGTERM, signal.default_int_handler)

    with ExitStack() as stack:
        sources = stack.enter_context(Sources(where, over_cluster=True, announces=False))
        garden = sources.garden
        lease = Lease(garden.api, lease_namespace or garden.api.namespace) if applies else None
        if lease:
            stack.callback(lambda: garden.wait(lease.release()))

        def one_pass() -> "Report":
            if lease:
                garden.wait(lease.acquire())
            sources.forget_profiles()
            report = Pass(sources, config, Goal(**goal), choice, lease).run()
            _FORMATS[output](report, applies)
            return report

        if every:
            _keep_going(one_pass, every, render.Gauges(host, metrics_port), garden, lease)
        else:
            finish([], denied=one_pass().halted)


def _keep_going(
    one_pass: Callable[[], "Report"], every: int, gauges: render.Gauges, garden: "Garden", lease: "Lease | None"
) -> None:
    """Until a signal. A pass that fails is reported, and the next one starts afresh."""
    with suppress(KeyboardInterrupt):
        while True:
            due = time.monotonic() + every
            try:
                gauges.show(one_pass())
                while (left := due - time.monotonic()) > 0:
                    time.sleep(min(left, 1))
                    if lease and lease.is_due:
                        garden.wait(lease.renew())
            except InputError as error:
                complain(error)
                time.sleep(max(due - time.monotonic(), 0))
