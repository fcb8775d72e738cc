"""Instructions for each review, by callgrind. Unlike a clock, that count is the same on a busy machine."""

import re
import shutil
import signal
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPSConnection

from benchmarks.bench import Bench, Row
from benchmarks.workload import Json, encode
from dev.process import LOOPBACK
from dev.programs import MissingProgramError
from dev.webhook import COMMAND, Webhook

_FEW, _MANY = 100, 600


def run(bench: Bench) -> Iterator[Row]:
    if not shutil.which("valgrind"):
        raise MissingProgramError("valgrind: not in PATH")
    profile = bench.landscape.profiles[0]
    (bench.folder / "profile.json").write_bytes(encode(profile))
    for route in ("/mutate", "/validate"):
        reviews = bench.landscape.reviews("UPDATE", 5, mutated=route == "/validate", count=_FEW, profile=profile)
        each = (_count(bench, route, reviews, _MANY) - _count(bench, route, reviews, _FEW)) / (_MANY - _FEW)
        yield Row(f"Instructions for {route} UPDATE, 5 pools, with TLS and HTTP", f"{each / 1000:.0f} thousand")


def _count(bench: Bench, route: str, reviews: list[Json], requests: int) -> int:
    """Of a whole process. The difference between two leaves out its start."""
    certificates = bench.plane.certificates
    valgrind = ["env", "PYTHONHASHSEED=0", "valgrind", "--tool=callgrind", f"--callgrind-out-file={bench.folder}/out"]
    flags = f"--profiles={bench.folder}/profile.json", "--feature-gates=KubeReservedDefaults=true", *certificates.flags
    with Webhook(bench.folder, *flags, command=[*valgrind, *COMMAND]) as webhook:
        webhook.wait_until(lambda: '"ready"' in webhook.log.read_text(), "valgrind", seconds=600)
        with closing(HTTPSConnection(LOOPBACK, webhook.port, context=certificates.client())) as connection:
            for index in range(requests):
                connection.request("POST", route, encode(reviews[index % len(reviews)]))
                connection.getresponse().read()
        webhook.popen.send_signal(signal.SIGINT)
        webhook.popen.wait()
    return int(re.findall(r"Collected : (\d+)", webhook.log.read_text())[-1])
