"""`make demo` and `make playground`."""

import json
import signal
import subprocess
import sys
import tempfile
from base64 import b64decode
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import jsonpatch
import yaml

from dev import ROOT, gardenlet
from dev.control_plane import ControlPlane
from dev.programs import MissingProgramError
from dev.webhook import COMMAND, Certificates, Webhook, review
from webhook.cli.terminal import Styled, say, table

EXAMPLES = ROOT / "examples"
PROFILE = EXAMPLES / "cloudprofile.yaml"
_GATES = "--feature-gates=KubeReservedDefaults=true"
_OLDER_SHOOTS = {"shop": "production", "staging": "testing", "sandbox": "evaluation"}
"""Stored before the webhook is there, and so without its values."""

Submit: TypeAlias = Callable[[Path], tuple[Any, list[str]]]
"""From a file to the admitted Shoot, or to None and the reasons."""


def main(stay: bool) -> int:
    for each in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(each, signal.default_int_handler)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="shoot-admission-")))
        try:
            try:
                plane = ControlPlane(folder, with_gardener=True)
            except MissingProgramError as error:
                say(Styled("No API server: ", "yellow"), str(error))
                return 1 if stay else _show(_directly(stack, folder))
            submit = _through_api_server(stack, plane)
            if stay:
                return _stay(plane)
            say("Each example goes through: kubectl apply --dry-run=server -f FILE")
            return _show(submit) or _command(plane, "doctor") or _roll_out(plane)
        except KeyboardInterrupt:
            return 0 if stay else 130
        finally:
            for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(each, signal.SIG_IGN)  # A second Ctrl-C must not interrupt the clean-up.


def _through_api_server(stack: ExitStack, plane: ControlPlane) -> Submit:
    say(f"Starting etcd, kube-apiserver{', gardener-apiserver' * bool(plane.gardener)} and the webhook on loopback ...")
    stack.enter_context(plane)
    plane.kubectl("apply", "-f", PROFILE)
    for name, purpose in _OLDER_SHOOTS.items():
        older = yaml.safe_load((EXAMPLES / "shoots/analytics.yaml").read_text())
        older["metadata"]["name"], older["spec"]["purpose"] = name, purpose
        plane.kubectl("create", "-f", "-", stdin=older)
    config = plane.deploy("featureGates: {KubeReservedDefaults: true}\n")
    flags = (f"--config={config}", f"--kubeconfig={plane.kubeconfig}", *plane.certificates.flags)
    plane.register(stack.enter_context(Webhook(plane.folder, *flags)).ready().port, plane.certificates.ca)
    plane.wait_for_webhooks()

    def submit(file: Path) -> tuple[Any, list[str]]:
        done = plane.kubectl("apply", "--dry-run=server", "-o", "json", "-f", file, check=False)
        return json.loads(done.stdout) if done.returncode == 0 else None, done.stderr.splitlines()

    return submit


def _directly(stack: ExitStack, folder: Path) -> Submit:
    say("Sending the same reviews straight to the webhook over HTTPS instead.")
    certificates = Certificates(folder)
    webhook = stack.enter_context(Webhook(folder, _GATES, f"--profiles={PROFILE}", *certificates.flags)).ready()
    post = partial(webhook.post, tls=certificates.client())

    def submit(file: Path) -> tuple[Any, list[str]]:
        shoot = yaml.safe_load(file.read_text())
        if patch := post("/mutate", review(shoot)).get("patch"):
            shoot = jsonpatch.apply_patch(shoot, json.loads(b64decode(patch)))
        response = post("/validate", review(shoot))
        return (shoot, []) if response["allowed"] else (None, [response["status"]["message"]])

    return submit


def _show(submit: Submit) -> int:
    surprises = 0
    for file in (*sorted(EXAMPLES.glob("shoots/*.yaml")), *sorted(EXAMPLES.glob("denied/*.yaml"))):
        shoot, messages = submit(file)
        surprises += bool(shoot) != (file.parent.name == "shoots")
        say()
        say(
            Styled(f"{file.relative_to(ROOT)}: ", bold=True),
            Styled("admitted", "green") if shoot else Styled("denied", "red"),
        )
        for message in messages:
            say(f"  {message}")
        if shoot:
            table(
                ("POOL", "MACHINE TYPE", "CPU", "MEMORY", "PID"), map(_row, shoot["spec"]["provider"]["workers"]), "  "
            )
    return 1 if surprises else 0


def _roll_out(plane: ControlPlane) -> int:
    flags = ["rollout", "--max-shoots=2", "--ignore-windows", "--accept-risk=unknown", "--apply"]
    say()
    say("Three Shoots are older than the webhook. Between the passes, a stand-in for gardenlet reconciles them.")
    say("They have no nodes or pods to look at, so the rollout is told to accept that.")
    for _ in range(3):
        for shoot in gardenlet.shoots(plane):
            gardenlet.reconcile(plane, shoot)
        if status := _command(plane, *flags):
            return status
    return 0


def _command(plane: ControlPlane, *words: str) -> int:
    say()
    say(Styled(f"$ shoot-admission {' '.join(words)}", bold=True))
    sys.stdout.flush()
    return subprocess.call([*COMMAND, *words, f"--kubeconfig={plane.kubeconfig}"])


def _row(worker: dict[str, Any]) -> list[str]:
    reserved = worker["kubernetes"]["kubelet"]["kubeReserved"]
    return [worker["name"], worker["machine"]["type"], *(reserved[key] for key in ("cpu", "memory", "pid"))]


def _stay(plane: ControlPlane) -> int:
    say()
    say(f"  export KUBECONFIG={plane.kubeconfig}")
    say(f'  export PATH="{Path(plane.kubectl_path).parent}:{Path(sys.executable).parent}:$PATH"')
    say("  kubectl apply -f examples/shoots/analytics.yaml -o yaml")
    say("  shoot-admission doctor")
    say()
    say(f"The logs are in {plane.folder}. Ctrl-C stops everything and removes that folder.")
    return plane.api_server.popen.wait()


if __name__ == "__main__":
    sys.exit(main(stay="--stay" in sys.argv))
