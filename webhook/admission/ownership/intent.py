"""Why a pool's owned values change, and what is to be done with them then."""

from enum import StrEnum
from typing import NamedTuple

from webhook.model.keys import ALL_KEYS, EPHEMERAL_STORAGE, NO_KEYS, RESERVED, Keys
from webhook.model.record import Entry


class Why(StrEnum):
    # The update calls for it.
    NEW_POOL = "new pool"
    RETYPED = "machine type changed"
    RESIZED = "volume size changed"
    OUTGROWN = "its values no longer fit"
    TAKEN_BACK = "an edit was taken back"
    # It is optional.
    REFRESHED = "refresh requested"
    ROLLED_OUT = "refresh requested by a rollout"
    WITHDRAWN = "withdrawal requested"
    UNDONE = "undo requested"
    SPEC_CHANGED = "spec changed in mode Recreate"
    REPLACED_ANYWAY = "nodes are replaced anyway"
    LEAVING = "nodes are replaced anyway in mode Withdraw"


class Intent(NamedTuple):
    """For the keys that are not the user's. Those that it does not name are kept."""

    computable: Keys = NO_KEYS
    compute: Keys = NO_KEYS
    drop: Keys = NO_KEYS
    release: bool = False
    """The pool must not depend on the webhook afterwards."""
    give_back: Entry | None = None
    disputed: Keys = NO_KEYS
    """Keys that only a client's own value keeps from being dropped."""
    keep_block: bool = False
    """The pool has a block even if it needs none for itself."""

    @property
    def drops_reservation(self) -> bool:
        return self.drop >= RESERVED


DROP_ALL = Intent(drop=ALL_KEYS)
RELEASE = Intent(drop=ALL_KEYS, release=True)


def intent_for(why: Why | None, computable: Keys) -> Intent:
    """U9: where new values are due and cannot be computed, the old ones go."""
    match why:
        case None:
            return Intent(computable)
        case Why.NEW_POOL | Why.RETYPED | Why.OUTGROWN:
            return Intent(computable, computable, ALL_KEYS - computable)
        case Why.RESIZED:
            storage = frozenset([EPHEMERAL_STORAGE])
            return Intent(computable, storage & computable, storage - computable)
        case Why.WITHDRAWN | Why.LEAVING:
            return RELEASE
        case _:
            return Intent(computable, computable)


def giving_back(earlier: Entry) -> Intent:
    """U12, U13."""
    return Intent(give_back=earlier) if earlier.created or earlier.owned else RELEASE
