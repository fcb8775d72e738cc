"""A progress bar, on a terminal only."""

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


def progress_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns, console = (*Progress.get_default_columns(), MofNCompleteColumn()), Console(stderr=True)
    return Progress(*columns, console=console, transient=True, disable=not sys.stderr.isatty(), redirect_stdout=False)
