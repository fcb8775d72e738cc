"""Find the programs that are not Python's, and fetch the missing ones into `.cache`."""

import fcntl
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from dev import ROOT

CONTROL_PLANE = ("etcd", "kube-apiserver", "kubectl")
_CACHE = ROOT / ".cache" / "programs"
_CONDA_FORGE = {
    "actionlint": "actionlint",
    "etcd": "etcd",
    "kube-apiserver": "kubernetes-server=1.34.3",
    "kube-scheduler": "kubernetes-server=1.34.3",
    "kubectl": "kubernetes-client=1.34.3",
    "faketime": "libfaketime",
    "helm": "kubernetes-helm",
    "opa": "opa",
    "prometheus": "prometheus>=2.34",
    "wrk": "wrk",
}


class MissingProgramError(Exception):
    pass


def require(*names: str) -> dict[str, str]:
    """If one of them is missing, all are fetched, so that their versions go together."""
    if not all(map(_find, names)):
        for name in names:
            with suppress(OSError, subprocess.CalledProcessError), Path(__file__).open() as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)  # Tests run in several processes.
                if not (_CACHE / name / "bin" / name).exists():
                    _fetch(name)
    found = {name: path for name in names if (path := _find(name))}
    if missing := [name for name in names if name not in found]:
        raise MissingProgramError(
            f"{', '.join(missing)}: not in KUBEBUILDER_ASSETS or PATH, and not fetched (is micromamba there?)"
        )
    return found


def _find(name: str) -> str | None:
    folders = (os.environ.get("KUBEBUILDER_ASSETS"), str(_CACHE / name / "bin"), os.environ.get("PATH"))
    return shutil.which(name, path=os.pathsep.join(filter(None, folders)))


def _fetch(name: str) -> None:
    if name == "promtool":
        _unpack_promtool()
    elif name in _CONDA_FORGE and shutil.which("micromamba"):
        print(f"Fetching {name} from conda-forge ...", file=sys.stderr)
        channel = ["--override-channels", "--channel", "conda-forge"]
        command = ["micromamba", "create", "--yes", "--quiet", "--prefix", str(_CACHE / name), *channel]
        subprocess.run([*command, _CONDA_FORGE[name]], check=True, stdout=subprocess.DEVNULL)


def _unpack_promtool() -> None:
    """conda-forge has none. Debian's is unpacked, not installed: that needs no root and starts no service."""
    with tempfile.TemporaryDirectory() as folder:
        for package in ("promtool", "prometheus"):
            if subprocess.run(["apt-get", "download", package], cwd=folder, capture_output=True).returncode == 0:
                subprocess.run(["dpkg-deb", "--extract", next(Path(folder).glob("*.deb")), folder], check=True)
                (_CACHE / "promtool" / "bin").mkdir(parents=True, exist_ok=True)
                shutil.copy(Path(folder, "usr/bin/promtool"), _CACHE / "promtool" / "bin")
                return
