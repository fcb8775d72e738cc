"""`make mutation`: run mutmut, and fail unless the tests notice nine changes in ten."""

import os
import subprocess
import sys
from collections import Counter

from dev import ROOT

TARGET = 0.9


def main(patterns: list[str]) -> int:
    mutmut = [sys.executable, "-m", "mutmut"]
    subprocess.run([*mutmut, "run", *patterns], cwd=ROOT, check=True, env=os.environ | {"TWIN_UPDATES": "200"})
    listed = subprocess.run([*mutmut, "results", "--all=true"], cwd=ROOT, check=True, capture_output=True, text=True)
    results = dict(line.strip().rsplit(": ", 1) for line in listed.stdout.splitlines() if ": " in line)
    counts = Counter(result for result in results.values() if result != "not checked")
    noticed = counts["killed"] + counts["timeout"]
    for name, result in results.items():
        if result not in ("killed", "timeout", "not checked"):
            print(f"{result}: {name}")
    print(f"{noticed} of {counts.total()} killed ({noticed / counts.total():.1%}); `mutmut show NAME` has the others")
    return int(noticed < TARGET * counts.total())


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
