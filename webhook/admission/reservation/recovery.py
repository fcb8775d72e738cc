"""What to do for a Shoot whose stored record cannot be read."""

from collections.abc import Mapping
from typing import Any

from webhook.admission.reservation import blocks
from webhook.model.kubelet import NO_KUBELET, Kubelet, Settings
from webhook.model.record import Entry, Owned, Source
from webhook.model.shoot import Worker


def refilled(worker: Worker, stored: Worker) -> Settings | None:
    """Without knowing what is ours, put back everything that is absent."""
    if worker.kubelet is None and stored.kubelet is None:
        return None
    return _refill((worker.kubelet or NO_KUBELET).settings, (stored.kubelet or NO_KUBELET).settings)


def _refill(arrived: Settings, stored: Settings) -> dict[str, Any]:
    block = dict(arrived)
    for key, value in stored.items():
        if block.get(key) is None:
            block[key] = value
        elif isinstance(block[key], dict) and isinstance(value, dict):
            block[key] = _refill(block[key], value)
    return block


def guess_entry(worker: Worker, stored: Worker, shoot_level: Kubelet, today: Mapping[str, Owned]) -> Entry:
    """A stored value is taken for ours if the client left it out, or if we would write the same."""
    block, arrived = stored.kubelet or NO_KUBELET, worker.kubelet or NO_KUBELET
    owned = {}
    for key, value in block.values.items():
        if value == shoot_level.values.get(key):
            owned[key] = Owned(value, Source.SHOOT)
        elif key not in arrived.values or (key in today and value == today[key].value):
            owned[key] = Owned(value, today[key].source if key in today else Source.FORMULA)
    own, shoots = (blocks.significant(each.rest) for each in (block, shoot_level))
    return Entry(stored.machine.type, bool(owned) and (worker.kubelet is None or own == shoots), owned)
