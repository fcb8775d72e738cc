"""The results of `fit`."""

from collections.abc import Mapping, Sequence
from typing import Any

from webhook.admission.sizing.allocatable import ESTIMATE, Allocatable
from webhook.cli.configuration import configuration_json, say_configuration
from webhook.cli.data import print_json, print_yaml
from webhook.cli.terminal import Styled, money, note, say, table
from webhook.features.fit.one_size import Candidate
from webhook.features.fit.proposal import Proposal, Proposed
from webhook.fleet.capacity import Span
from webhook.model.quantity import approximate

_SHOWN = 10


def show_candidates(
    output: str,
    candidates: Sequence[Candidate],
    worker: dict[str, Any] | None,
    pools: list[str] | None,
    ruled_out: str | None,
) -> None:
    """`pools` is None without a Shoot."""
    workers = [worker] if worker else []
    if output == "json":
        listed = [_candidate_json(each) for each in candidates]
        print_json(
            {
                "candidates": listed,
                "workers": workers,
                "pools": pools or [],
                "ruledOut": ruled_out,
                "notes": [ESTIMATE],
                **configuration_json(),
            }
        )
    elif output == "text":
        _say_candidates(candidates)
        if pools is not None:
            say(f"Existing pools that fit: {', '.join(pools) or 'none'}")
    _print_workers(output, workers)
    if ruled_out:
        say(f"Nothing fits: {ruled_out}", err=output != "text")


def show_proposal(
    output: str, proposal: Proposal, unmodelled: Mapping[str, Sequence[str]], notes: Sequence[str]
) -> None:
    workers, costs = [each.worker for each in proposal.pools], [each.monthly_cost for each in proposal.pools]
    total = Span.total([each for each in costs if each]) if costs and all(costs) else None
    if output == "json":
        print_json(
            {
                "workers": workers,
                "pools": [_pool_json(each) for each in proposal.pools],
                "monthlyCost": total and total._asdict(),
                "existing": [{"workload": each.name, "pools": pools} for each, pools in proposal.existing.items()],
                "unplaced": [{"workload": each.name, "reason": why} for each, why in proposal.unplaced.items()],
                "notModelled": [{"workload": name, "constraints": list(each)} for name, each in unmodelled.items()],
                "notes": [ESTIMATE, *notes],
                **configuration_json(),
            }
        )
    elif output == "text":
        for demand, pools in proposal.existing.items():
            say(f"{demand.name} fits into the existing {', '.join(pools)}")
        if proposal.pools:
            header = "POOL", "MACHINE TYPE", "NODES", "CPU", "MEMORY", "A MONTH", "WORKLOADS"
            table(header, map(_pool_row, proposal.pools))
        elif not proposal.unplaced:
            say("No new pool is needed.")
        if total:
            say(f"A month: {money(total)}")
    _print_workers(output, workers)
    for name, constraints in unmodelled.items():
        note(f"{name}: not modelled: {'; '.join(constraints)}")
    for text in notes:
        note(text)
    for demand, why in proposal.unplaced.items():
        say(f"{demand.name} fits nowhere: {why}", err=output != "text")


def _print_workers(output: str, workers: list[dict[str, Any]]) -> None:
    if output == "text":
        say(Styled("note: ", "cyan"), ESTIMATE)
    if output != "json":
        say_configuration("# " if output == "yaml" else "")
    if workers and output == "text":
        say()
        say("For spec.provider.workers:")
    if workers and output != "json":
        print_yaml(workers)


def _pool_row(proposed: Proposed) -> list[str]:
    worker, pool, utilisation, cost = proposed
    shares = (f"{utilisation.get(name, 0):.0%}" for name in ("cpu", "memory"))
    nodes = f"{worker['minimum']} to {worker['maximum']}"
    return [worker["name"], pool.machine.name, nodes, *shares, money(cost) if cost else "-", str(len(pool.demands))]


def _pool_json(proposed: Proposed) -> dict[str, Any]:
    worker, pool, utilisation, cost = proposed
    return {
        "name": worker["name"],
        "workloads": [each.name for each in pool.demands],
        "packedNodes": pool.packed,
        "allocatable": Allocatable(*pool.allocatable[:2]).to_json()
        | {"gpu": pool.allocatable.gpu, "pods": pool.allocatable.pods},
        "utilisation": utilisation,
        "monthlyCost": cost and cost._asdict(),
    }


def _candidate_json(candidate: Candidate) -> dict[str, Any]:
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
