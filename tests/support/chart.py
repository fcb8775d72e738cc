"""The chart in a real API server, and what a kubelet would make of its pods."""

import re
import subprocess

from dev.generate import CHART, PLACEHOLDER_IMAGE

NAME = "shoot-admission"


class Helm:
    def __init__(self, program, plane):
        self._command = [program, f"--kubeconfig={plane.kubeconfig}", f"--namespace={NAME}"]

    def run(self, *args, check=True):
        done = subprocess.run([*self._command, *args], capture_output=True, text=True)
        assert done.returncode == 0 or not check, done.stderr
        return done

    def install(self, *args, release=NAME, check=True):
        return self.run(
            "upgrade", "--install", release, CHART, "--create-namespace", PLACEHOLDER_IMAGE, *args, check=check
        )


def mount_config(template, folder):
    """The volume `config` of a pod template, as files. Returns the flag that names them."""
    [volume] = (each for each in template["spec"]["volumes"] if each["name"] == "config")
    for item in volume["downwardAPI"]["items"]:
        key = re.fullmatch(r"metadata\.annotations\['(.*)'\]", item["fieldRef"]["fieldPath"])[1]
        (folder / item["path"]).write_text(template["metadata"]["annotations"][key])
    return f"--config={folder / 'config.yaml'}"
