from collections.abc import Sequence
from typing import Any

import click

from webhook.cli import options
from webhook.cli.input.files import load
from webhook.cli.input.manifests import read_all
from webhook.cli.input.sources import Sources, Where
from webhook.cli.render.data import print_json, print_yaml
from webhook.cli.render.terminal import finish, note, say, table
from webhook.model.config import Config
from webhook.model.errors import InputError
from webhook.model.quantity import Quantity, approximate
from webhook.model.shoot import Shoot
from webhook.model.text import count, quote
from webhook.planning.fit import Candidate, Search, Workload
from webhook.planning.formats.prices import Price, read_prices

_SHOWN = 10


@click.command("fit")
@click.option("--profile", "profile_name", required=True, metavar="NAME", help="The profile to choose from.")
@options.namespace()
@click.option("--region", required=True)
@click.option(
    "--cpu", type=options.Amount(zero_allowed=True), required=True, help="What the workload needs on one node."
)
@click.option("--memory", type=options.Amount(zero_allowed=True), required=True, help="Likewise, such as 120Gi.")
@click.option("--gpu", type=click.IntRange(min=0), default=0, metavar="N")
@click.option("--arch", help="amd64 or arm64.")
@click.option("--zone", "zones", multiple=True, help="A zone that the type must be available in. Repeatable.")
@click.option("--prices", "prices_file", type=options.PATH, help="A price list, to rank by price.")
@click.option("--capacity-type", help="Only prices of this kind, such as spot or on-demand.")
@click.option("--shoot", "shoot_file", type=options.PATH, help="The Shoot that the pool is for.")
@options.output("text", "json", "yaml")
@options.profile_sources
@options.configuration()
def command(
    profile_name: str,
    namespace: str,
    region: str,
    cpu: Quantity,
    memory: Quantity,
    gpu: int,
    arch: str | None,
    zones: tuple[str, ...],
    prices_file: str | None,
    capacity_type: str | None,
    shoot_file: str | None,
    output: str,
    where: Where,
    config: Config,
) -> None:
    """Find the machine types that a workload fits on.

    Prints a pool for the best one that scales to zero. Exits with 1 if nothing fits.

    \b
    Example:
      shoot-admission fit --profile aws --region eu-west-1 --cpu 8 --memory 120Gi
    """
    if capacity_type and not prices_file:
        raise click.UsageError("--capacity-type needs --prices")
    shoots, profiles = read_all([shoot_file] if shoot_file else [])
    shoot = _the_shoot([each for each, _ in shoots], shoot_file, region) if shoot_file else None
    with Sources(where, profiles) as sources:
        profile = sources.named(profile_name, namespace)

    search = Search(Workload(cpu.milli, memory.value, gpu, arch, zones), profile, region, config, shoot)
    candidates, ruled_out = search.run(_prices(prices_file, region, capacity_type) if prices_file else ())
    worker, pools = search.worker(candidates[0].machine) if candidates else None, search.existing_pools()
    if output == "json":
        print_json(
            {
                "candidates": [_json(each) for each in candidates],
                "worker": worker,
                "pools": pools,
                "ruledOut": ruled_out,
            }
        )
    elif output == "text":
        _say_candidates(candidates)
        if shoot:
            say(f"Existing pools that fit: {', '.join(pools) or 'none'}")
        if worker:
            say()
            say("For spec.provider.workers:")
    if worker and output != "json":
        print_yaml([worker])
    if ruled_out:
        say(f"Nothing fits: {ruled_out}", err=output != "text")
    finish([], denied=not candidates)


def _the_shoot(shoots: Sequence[Shoot], file: str, region: str) -> Shoot:
    if len(shoots) != 1:
        raise InputError(f"--shoot needs one Shoot, and this has {len(shoots)}", file=file)
    shoot = shoots[0]
    if shoot.problems:
        raise InputError(shoot.problems[0].message, field=shoot.problems[0].field, file=file)
    if shoot.spec.region != region:
        raise InputError(f"the Shoot is in {quote(shoot.spec.region)}, not in {quote(region)}", file=file)
    return shoot


def _prices(file: str, region: str, capacity_type: str | None) -> list[Price]:
    listed = load(file, read_prices)
    prices = [price for price in listed if price.applies(region, capacity_type)]
    if not prices or len(prices) < len(listed):
        used = f"{len(prices)} of {count(len(listed), 'price')}"
        note(f"{file}: using {used}; any others are for another region, system or capacity type")
    return prices


def _json(candidate: Candidate) -> dict[str, Any]:
    machine, price = candidate.machine, candidate.price
    return {
        "machineType": machine.name,
        "architecture": machine.architecture,
        "gpu": machine.gpu,
        "allocatable": candidate.allocatable.to_json(),
        "hourlyPrice": price.hourly_price if price else None,
        "capacityType": price.capacity_type if price else None,
    }


def _say_candidates(candidates: Sequence[Candidate]) -> None:
    rows = [
        (
            machine.name,
            machine.architecture,
            f"{room.cpu_milli}m of {machine.cpu_milli / 1000:g}",
            f"{approximate(room.memory)} of {approximate(machine.memory)}",
            str(machine.gpu),
            f"{price.hourly_price:g} {price.capacity_type}" if price else "-",
        )
        for machine, room, price in candidates[:_SHOWN]
    ]
    if rows:
        table(("MACHINE TYPE", "ARCH", "CPU FOR PODS", "MEMORY FOR PODS", "GPU", "PER HOUR"), rows)
    if len(candidates) > _SHOWN:
        say(f"and {len(candidates) - _SHOWN} more; -o json lists them all")
