"""Reviews a second: the webhook, OPA, and the do-nothing handler."""

import copy
import json
from base64 import b64decode
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from benchmarks.bench import Bench, Load, Row, resident_megabytes
from benchmarks.workload import Json, encode
from dev import ROOT
from webhook.model.quantity import Quantity

SUBJECTS = ("shoot-admission", "OPA", "do nothing")
PLOT = ROOT / ".cache" / "benchmark.png"
_ROUNDS, _SECONDS = 5, 2
_OPA_PREFIX = "/v0/data/shoots"
_FAULTS: list[Json] = [
    {"minimum": 0},
    {"minimum": 2},
    {"maximum": 1, "systemComponents": {"allow": False}},
    {"zones": ["nowhere"]},
    {"machine": {"type": "nothing"}},
    {"annotations": {"shoot-admission/ha": "TRUE"}, "zones": []},
]


class Work(NamedTuple):
    route: str
    operation: str
    pools: int
    bare: bool = False
    """The validator gets a Shoot that was not mutated, as with the gate off. Each pool then earns a warning."""

    def __str__(self) -> str:
        return f"{self.route} {self.operation}, {self.pools} pools{', unmutated' * self.bare}"


WORK = [
    Work(route, operation, pools)
    for pools in (5, 50)
    for operation in ("UPDATE", "CREATE")
    for route in ("/mutate", "/validate")
]
WORK.insert(2, Work("/validate", "UPDATE", 5, bare=True))


def run(bench: Bench) -> Iterator[Row]:
    with bench.webhook() as webhook:
        # On one core, OPA has its best rate with one thread, and its best p99 with several. It gets the best of each.
        (opa, opa_port), (fair_opa, fair_port), (noop, noop_port) = bench.opa(1), bench.opa(4), bench.noop()
        yield Row("Answers that agree with OPA's", str(_check_agreement(bench, webhook.port, opa_port)))
        yield Row(
            "Size of a 5-pool Shoot, as stored",
            f"{len(encode(bench.landscape.mutated(bench.landscape.shoot(0))))} bytes",
        )
        results: dict[Work, list[Load]] = {}
        for work in WORK:
            reviews = bench.landscape.reviews(
                work.operation, work.pools, mutated=work.route == "/validate" and not work.bare
            )
            policy = _OPA_PREFIX + work.route
            targets = (webhook.port, work.route), (opa_port, policy), (fair_port, policy), (noop_port, work.route)
            # The subjects take turns, so that a slow minute of the machine hits them all.
            rounds = [[bench.load(*target, reviews, _SECONDS) for target in targets] for _ in range(_ROUNDS)]
            if any(load.errors for loads in rounds for load in loads) or webhook.metric(
                "shoot_admission_requests_total", result="error"
            ):
                raise RuntimeError(f"requests failed during {work}")
            ours, fast, fair, limit = (sorted(loads)[_ROUNDS // 2] for loads in zip(*rounds, strict=True))
            results[work] = [ours, max(fast, fair)._replace(p99=min(fast.p99, fair.p99)), limit]
            yield _row(work, *results[work])
        yield Row("Resident memory of OPA after that", f"{resident_megabytes(opa.popen.pid):.0f} MB")
        for process in (opa, fair_opa, noop):
            process.stop()

    factor = max(results[work._replace(pools=5)][0].rate / results[work][0].rate for work in WORK if work.pools == 50)
    yield Row("Cost of 50 pools over 5, worst case", f"{factor:.1f}x", "at most 10x", factor <= 10)
    _plot(results, PLOT)


def _row(work: Work, ours: Load, opa: Load, noop: Load) -> Row:
    measured = (
        f"{ours.rate:.0f}/s, {ours.rate / opa.rate:.1f}x OPA's {opa.rate:.0f}/s (limit {noop.rate:.0f}/s); "
        f"p99 {ours.p99:.1f} ms, OPA {opa.p99:.0f} ms"
    )
    if work.operation == "UPDATE" and work.pools == 5:
        cost = noop.rate / ours.rate
        return Row(str(work), f"{measured}; {cost:.1f}x the CPU of doing nothing", "2.5x", cost <= 2.5)
    return Row(str(work), measured)


def _check_agreement(bench: Bench, ours: int, opa: int) -> int:
    def compare(route: str, review: Json) -> object:
        first, second = (_gist(bench.post(*target, review)) for target in ((ours, route), (opa, _OPA_PREFIX + route)))
        if first != second:
            raise RuntimeError(f"{route} disagrees for {review['request']['name']}: {first} != {second}")
        return first

    compared = 0
    for operation in ("CREATE", "UPDATE"):
        for index, review in enumerate(bench.landscape.reviews(operation, 5, mutated=False, count=60)):
            broken = copy.deepcopy(review)
            broken["request"]["object"]["spec"]["provider"]["workers"][0] |= _FAULTS[index % len(_FAULTS)]
            if not compare("/mutate", review) or compare("/validate", review) or not compare("/validate", broken):
                raise RuntimeError("the workload is not what it should be")
            compared += 3
    return compared


def _gist(response: Json) -> list[Any]:
    """The kubelet blocks of a patch with their quantities by value, or the rules of a denial."""
    if not response["allowed"]:
        return sorted(cause["message"].rsplit(" ", 1)[1] for cause in response["status"]["details"]["causes"])
    operations = json.loads(b64decode(response.get("patch", "W10=")))
    blocks = [(each["path"], each["value"]["kubelet"]) for each in operations if each["path"].startswith("/spec")]
    return [
        (path, block | {"kubeReserved": {key: Quantity.parse(text) for key, text in block["kubeReserved"].items()}})
        for path, block in blocks
    ]


def _plot(results: Mapping[Work, list[Load]], path: Path) -> None:
    figure = Figure(figsize=(8, 5.5), layout="constrained")
    axes = figure.subplots()
    for index, (subject, colour) in enumerate(zip(SUBJECTS, ("tab:blue", "tab:orange", "lightgrey"), strict=True)):
        places = [row + (index - 1) * 0.28 for row in range(len(results))]
        bars = axes.barh(places, [loads[index].rate for loads in results.values()], 0.28, label=subject, color=colour)
        axes.bar_label(bars, fmt="%.0f", padding=2, fontsize=8)
    axes.set_yticks(range(len(results)), list(map(str, results)))
    axes.invert_yaxis()
    axes.margins(x=0.1)
    axes.set_xlabel("Reviews a second, on one core")
    figure.legend(loc="outside upper right", ncols=len(SUBJECTS), frameon=False)
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=110, metadata={"Software": None})
