"""Who wrote a Shoot-level value that equals Gardener's stamp.

The API server fills `managedFields` before any admission, so no manager names what Gardener's plugin wrote.
"""

from enum import Enum, auto

from webhook.admission.ownership.manifest import Manifest
from webhook.gardener.defaults import STAMP, has_static_memory, stamped
from webhook.model.keys import MANAGED, MEMORY, Keys, Values
from webhook.model.kubelet import Kubelet
from webhook.model.record import Entry
from webhook.model.shoot import Shoot
from webhook.model.shoot_fields import Worker

STAMPED_KEYS = frozenset(STAMP)


class Writer(Enum):
    GARDENER = auto()
    USER = auto()
    ANY_CLIENT = auto()
    """It may mean the value, or only repeat it: from an export, or from the time when it was an API default."""


def writers(shoot_level: Kubelet, manifest: Manifest) -> dict[str, Writer]:
    """For each key that has its stamped value."""
    keys = stamped(shoot_level)
    named = {key for key in keys if manifest.names(None, MANAGED[key].path, STAMP[key])}

    def writer(key: str) -> Writer:
        """The first match wins."""
        if named == STAMPED_KEYS:
            return Writer.ANY_CLIENT
        if key in named:
            return Writer.USER
        return Writer.ANY_CLIENT if key in manifest.managed_at_shoot_level else Writer.GARDENER

    return {key: writer(key) for key in keys}


def users_values(shoot_level: Kubelet, manifest: Manifest, replaceable: Keys) -> Values:
    """Without the stamp. For the `replaceable` keys, a value that a client may only repeat is the stamp too."""
    stamp = {
        key
        for key, writer in writers(shoot_level, manifest).items()
        if writer is Writer.GARDENER or (writer is Writer.ANY_CLIENT and key in replaceable)
    }
    return {key: value for key, value in shoot_level.values.items() if key not in stamp}


def writer_of_memory(shoot: Shoot) -> Writer | None:
    return writers(shoot.kubelet, Manifest(shoot)).get(MEMORY)


def is_on_static_default(shoot: Shoot, worker: Worker, entry: Entry) -> bool:
    """Whether the pool has 1Gi, and nobody is known to have chosen that. A value in the pool is its owner's choice."""
    block = worker.kubelet
    if block and (MEMORY not in entry.owned or entry.owned[MEMORY].computed):
        return MEMORY not in block.values
    return has_static_memory(shoot.kubelet_of(worker)) and writer_of_memory(shoot) is not Writer.USER
