"""`make chart`: package the chart into a folder, and push it if a registry is named."""

import subprocess
import sys

from dev.generate import CHART
from dev.programs import MissingProgramError, require
from webhook import __version__


def main(folder: str, *registry: str) -> int:
    helm = require("helm")["helm"]
    status = subprocess.call([helm, "package", CHART, f"--destination={folder}"])
    if status or not registry:
        return status
    return subprocess.call([helm, "push", f"{folder}/shoot-admission-{__version__}.tgz", *registry])


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except MissingProgramError as error:
        sys.exit(str(error))
