"""The subjects, each pinned to one core, and the load from another."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from benchmarks.workload import Json, Landscape, encode
from dev.control_plane import GARDENER, ControlPlane
from dev.process import LOOPBACK, Process, fetch, free_port
from dev.programs import require
from dev.webhook import COMMAND, Webhook
from webhook.model.profile_reader import read_profile

HERE = Path(__file__).parent
_CORES = sorted(os.sched_getaffinity(0))
_SUBJECT_CORE, _LOAD_CORE = (["taskset", "--cpu-list", str(core)] for core in (_CORES[0], _CORES[-1]))


class Load(NamedTuple):
    rate: float
    p99: float
    """In milliseconds, like `longest`."""
    longest: float
    errors: int


class Row(NamedTuple):
    what: str
    measured: str
    target: str = ""
    met: bool | None = None


@dataclass
class Bench:
    folder: Path
    stack: ExitStack
    landscape: Landscape = field(default_factory=Landscape)

    @cached_property
    def plane(self) -> ControlPlane:
        plane = self.stack.enter_context(ControlPlane(self.folder))
        for profile in self.landscape.profiles:
            status, body = plane.request("POST", f"{GARDENER}/cloudprofiles", profile)
            if status != 201:
                raise RuntimeError(body)
        return plane

    def webhook(self, *more: str, seconds: float = 60) -> Webhook:
        """As in production: profiles from the API server, with logs and metrics on."""
        flags = f"--kubeconfig={self.plane.kubeconfig}", "--feature-gates=KubeReservedDefaults=true"
        return Webhook(
            self.folder, *flags, *more, *self.plane.certificates.flags, command=[*_SUBJECT_CORE, *COMMAND]
        ).ready(seconds)

    def noop(self) -> tuple[Process, int]:
        port, certificates = free_port(), self.plane.certificates
        return self._serving(
            [sys.executable, HERE / "noop.py", str(port), certificates.certificate, certificates.key], port
        )

    def opa(self, threads: int) -> tuple[Process, int]:
        """With no log for each request, its data indexed and kept as AST, and a collector that seldom runs."""
        profiles = {each["metadata"]["name"]: _indexed(each) for each in self.landscape.profiles}
        (data := self.folder / "data.json").write_bytes(encode({"profiles": profiles}))
        port, certificates = free_port(), self.plane.certificates
        command: list[str | Path] = [
            *(
                "env",
                f"GOMAXPROCS={threads}",
                "GOGC=800",
                require("opa")["opa"],
                "run",
                "--server",
                "--skip-version-check",
            ),
            *(f"--addr={LOOPBACK}:{port}", "--log-level=error", "--optimize-store-for-read-speed"),
            *(f"--tls-cert-file={certificates.certificate}", f"--tls-private-key-file={certificates.key}"),
            *(HERE / "policy.rego", data),
        ]
        return self._serving(command, port)

    def post(self, port: int, path: str, review: Json) -> Json:
        response: Json = json.loads(fetch(port, "POST", path, encode(review), tls=self.plane.certificates.client())[1])[
            "response"
        ]
        return response

    def load(self, port: int, path: str, reviews: Iterable[Json], seconds: int, connections: int = 16) -> Load:
        (bodies := self.folder / f"bodies-{port}").write_bytes(b"\n".join(map(encode, reviews)))
        options = ["--threads=1", f"--connections={connections}", f"--duration={seconds}", "--timeout=10"]
        url = f"https://{LOOPBACK}:{port}{path}"
        command = [*_LOAD_CORE, require("wrk")["wrk"], *options, f"--script={HERE / 'wrk.lua'}", url, "--", str(bodies)]
        return Load(**json.loads(subprocess.check_output(command).splitlines()[-1]))

    def _serving(self, command: Sequence[str | Path], port: int) -> tuple[Process, int]:
        process = self.stack.enter_context(Process([*_SUBJECT_CORE, *command], self.folder / f"subject-{port}.log"))
        process.wait_until(lambda: fetch(port, "GET", "/health", tls=self.plane.certificates.client()), "a subject")
        return process, port


def resident_megabytes(pid: int, field: str = "VmRSS") -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(rf"{field}:\s*(\d+)", status)[0]) * 1024 / 1e6


def _indexed(document: Json) -> Json:
    catalog = read_profile(document).own
    return {
        "machineTypes": {
            name: {
                "cores": each.cpu_milli // 1000,
                "bytes": each.memory,
                "usable": each.usable,
                "architecture": each.architecture,
            }
            for name, each in catalog.machine_types.items()
        },
        "regions": {
            name: {zone: dict.fromkeys(missing, True) for zone, missing in region.items()}
            for name, region in catalog.regions.items()
        },
    }
