"""Python's garbage collector, set for a process that is done with its start."""

import gc

_COLLECT_AFTER = 20_000
"""Objects. At the default of 700, the collector takes a third of the time of a large review."""


def spare_the_collector() -> None:
    gc.collect()
    gc.freeze()  # It need not look at modules and the first profiles again.
    gc.set_threshold(_COLLECT_AFTER)
