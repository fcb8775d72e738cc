import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

from benchmarks import bounds, commands, instructions, offline, service, throughput
from benchmarks.bench import Bench, Row
from dev.programs import MissingProgramError

# `commands` comes last, since it leaves the API server with 10,000 Shoots.
PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "throughput": throughput.run,
    "latency": service.latency,
    "load": service.load,
    "instructions": instructions.run,
    "flood": bounds.flood,
    "limits": bounds.limits,
    "profiles": bounds.profiles,
    "soak": service.soak,
    "offline": offline.run,
    "commands": commands.run,
}


def main(chosen: list[str]) -> int | str:
    if not PARTS.keys() >= set(chosen):
        return f"the parts are: {' '.join(PARTS)}"
    missed = 0
    with tempfile.TemporaryDirectory(prefix="shoot-admission-") as folder, ExitStack() as stack:
        bench = Bench(Path(folder), stack)
        machine_types = sum(len(each["spec"]["machineTypes"]) for each in bench.landscape.profiles)
        print(f"{'Real' if bench.landscape.is_real else 'Generated'} profiles, with {machine_types} machine types.\n")
        print("| What | Measured | Target |\n|---|---|---|")
        for name in (name for name in PARTS if name in chosen or not chosen):
            for row in PARTS[name](bench):
                verdict = {None: "", True: ": met", False: ": MISSED"}[row.met]
                print(f"| {row.what} | {row.measured} | {row.target}{verdict} |", flush=True)
                missed += row.met is False
    if not chosen or "throughput" in chosen:
        print(f"\nThe plot is in {throughput.PLOT}")
    return 1 if missed else 0


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except MissingProgramError as error:
        sys.exit(str(error))
