"""`--live`: each Shoot that would change, with what its own nodes and pods say."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from webhook.features.audit.shoot import Stored
from webhook.fleet.impact.loss import Forecast

if TYPE_CHECKING:
    from webhook.inputs.garden import Garden

_AT_A_TIME = 4
_AHEAD = 100
"""So many Shoots can pass one that is slow to answer."""


def with_their_own_pods(shoots: Iterable[Stored], garden: "Garden") -> Iterator[tuple[Stored, Forecast]]:
    """In the same order."""
    from webhook.inputs.live import Live

    waiting: deque[tuple[Stored, Callable[[], Forecast]]] = deque()
    with Live(garden, _AT_A_TIME) as live:
        for each in shoots:
            waiting.append((each, live.ask(each.shoot, each.lifecycle, each.roll()) if each.due else Forecast))
            if len(waiting) > _AHEAD:
                first, answer = waiting.popleft()
                yield first, answer()
        yield from ((each, answer()) for each, answer in waiting)
