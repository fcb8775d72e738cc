from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import click

from webhook.cli import configuration, options
from webhook.cli.terminal import finish, note
from webhook.features.fit import one_size as fit
from webhook.features.fit.output import show_candidates, show_proposal
from webhook.features.fit.proposal import propose
from webhook.features.fit.target import NothingFitsError, Target, Wishes
from webhook.fleet.pods.demand import Resources
from webhook.fleet.prices import Price
from webhook.inputs.manifests import read_all
from webhook.inputs.prices import load_prices
from webhook.inputs.sources import Sources, Where
from webhook.inputs.workloads import load_workloads
from webhook.model.errors import InputError
from webhook.model.quantity import Quantity
from webhook.model.shoot import Shoot
from webhook.model.text import count, listing, quote


@click.command("fit")
@click.option("--workload", "workloads", type=options.PATH, multiple=True, help="Manifests of what is to run.")
@click.argument("more_workloads", metavar="[PATH]...", nargs=-1, type=options.PATH)
@click.option("--cpu", type=options.Amount(zero_allowed=True), help="Instead: what is needed on one node.")
@click.option("--memory", type=options.Memory(zero_allowed=True), help="Likewise, such as 120Gi.")
@click.option("--gpu", type=click.IntRange(min=0), default=0, metavar="N")
@click.option("--shoot", "shoot_file", type=options.PATH, help="The Shoot that the pools are for.")
@click.option("--profile", "profile_name", metavar="NAME", help="The profile to choose from.  [default: the Shoot's]")
@options.namespace()
@click.option("--region", help="[default: the Shoot's]")
@click.option("--arch", "architecture", help="amd64 or arm64.  [default: the Shoot's]")
@click.option("--zone", "zones", multiple=True, help="A zone that the type must be available in. Repeatable.")
@click.option("--ha", is_flag=True, help="Pools that pass the HA rules: three zones, and a node in each.")
@click.option("--include", metavar="GLOB", multiple=True, help="Only these machine types. Repeatable.")
@click.option("--exclude", metavar="GLOB", multiple=True, help="Not these. Repeatable.")
@click.option("--prices", "prices_file", type=options.PATH, help="A price list, to rank by price.")
@click.option("--capacity-type", help="Only prices of this kind, such as spot or on-demand.")
@options.output("text", "json", "yaml")
@configuration.sources()
def command(
    workloads: tuple[str, ...],
    more_workloads: tuple[str, ...],
    cpu: Quantity | None,
    memory: Quantity | None,
    gpu: int,
    shoot_file: str | None,
    profile_name: str | None,
    namespace: str,
    region: str | None,
    prices_file: str | None,
    capacity_type: str | None,
    output: str,
    where: Where,
    **wishes: Any,
) -> None:
    """Propose pools for workloads, or find the machine types that a size fits on.

    Exits with 1 if something fits nowhere.

    \b
    Example:
      shoot-admission fit --workload deploy/ --shoot shoot.yaml
      shoot-admission fit --profile aws --region eu-west-1 --cpu 8 --memory 120Gi
    """
    if (cpu or memory or gpu) if workloads else (more_workloads or not (cpu and memory)):
        raise click.UsageError("give either --workload, or --cpu and --memory")
    if capacity_type and not prices_file:
        raise click.UsageError("--capacity-type needs --prices")
    shoots, profiles = read_all([shoot_file] if shoot_file else [])
    shoot = _the_shoot([each for each, _ in shoots], shoot_file, region) if shoot_file else None
    if not (region := region or (shoot.spec.region if shoot else None)):
        raise click.UsageError("give --region, or a --shoot that has one")
    with Sources(where, profiles) as sources:
        if shoot and not profile_name:
            shoot.namespace = shoot.namespace or namespace
            profile = sources.profile(shoot.profile_ref) or sources.named(*shoot.profile_ref[1:])
        else:
            profile = sources.named(profile_name, namespace)
        config = sources.load_config()

    target = Target(profile, region, config, shoot, Wishes(**wishes), datetime.now(UTC))
    prices = _prices(prices_file, target, capacity_type) if prices_file else {}
    if cpu and memory:
        finish([], denied=not _fit_size(target, Resources(cpu.milli, memory.value, gpu), prices, output))
    else:
        finish([], denied=not _fit_workloads(target, (*workloads, *more_workloads), prices, output))


def _fit_size(target: Target, need: Resources, prices: Mapping[str, Price], output: str) -> bool:
    try:
        candidates, ruled_out = fit.candidates(target, need, prices), None
    except NothingFitsError as error:
        candidates, ruled_out = [], str(error)
    worker = fit.worker_for(target, candidates[0].machine) if candidates else None
    show_candidates(output, candidates, worker, fit.existing_pools(target, need) if target.shoot else None, ruled_out)
    return bool(candidates)


def _fit_workloads(target: Target, paths: Sequence[str], prices: Mapping[str, Price], output: str) -> bool:
    workloads = load_workloads(paths)
    proposal = propose(target, demands := workloads.as_specified(), prices)
    unmodelled = {each.name: list(dict.fromkeys(each.unmodelled)) for each in demands if each.unmodelled}
    unmodelled |= {name: ["its kind"] for name in workloads.left_out.suspects}
    used = {each.worker["name"]: prices.get(each.pool.machine.name) for each in proposal.pools}
    cheaper = [
        f"pool {quote(name)} is chosen and priced as {quote(price.capacity_type)}; see --capacity-type"
        for name, price in used.items()
        if price and not price.applies(target.region, "on-demand")
    ]
    show_proposal(output, proposal, unmodelled, [*workloads.left_out.notes, *cheaper])
    return not proposal.unplaced


def _the_shoot(shoots: Sequence[Shoot], file: str, region: str | None) -> Shoot:
    if len(shoots) != 1:
        raise InputError(f"--shoot needs one Shoot, and this has {len(shoots)}", file=file)
    shoot = shoots[0]
    if shoot.problems:
        raise InputError(shoot.problems[0].message, field=shoot.problems[0].field, file=file)
    if region and shoot.spec.region != region:
        raise InputError(f"the Shoot is in {quote(shoot.spec.region)}, not in {quote(region)}", file=file)
    return shoot


def _prices(file: str, target: Target, capacity_type: str | None) -> dict[str, Price]:
    """The lowest of each machine type."""
    listed = load_prices(file)
    regional = [each for each in listed if each.applies(target.region, capacity_type)]
    prices = [each for each in regional if each.instance_type.strip() in target.machine_types]
    if not prices:
        regions = listing(sorted({each.region for each in listed if each.region}))
        lack = "a machine type of the profile" if regional else f"Linux in the region {quote(target.region)}"
        has = f"; it has {regions}" if regions and not regional else ""
        raise InputError(f"it has no {f'{capacity_type} ' if capacity_type else ''}price for {lack}{has}", file=file)
    if len(prices) < len(listed):
        used = f"{len(prices)} of {count(len(listed), 'price')}"
        note(f"{file}: using {used}; the others are for another region, system, capacity type or profile")
    return {price.instance_type.strip(): price for price in sorted(prices, key=lambda each: -each.hourly_price)}
