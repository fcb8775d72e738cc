"""Step 4: what becomes of each managed key."""

from enum import Enum, auto

from webhook.admission.ownership.facts import Facts
from webhook.admission.ownership.triggers import Order
from webhook.model.keys import MANAGED, RESERVED, Keys


class Fate(Enum):
    USERS = auto()
    HANDED_BACK = auto()
    COMPUTE = auto()
    DROP = auto()
    FOLLOW = auto()
    KEEP = auto()
    UNSET = auto()


def fates_of(facts: Facts, order: Order) -> dict[str, Fate]:
    due = facts.removed  # U5
    if not RESERVED.isdisjoint(facts.removed) and not facts.adopted:
        due |= order.enabled - facts.handed_back.keys()  # U8: the pool then gets all its unset keys.
    return {key: _fate(key, facts, order, due) for key in MANAGED}


def _fate(key: str, facts: Facts, order: Order, due: Keys) -> Fate:
    """The first match wins."""
    if key in facts.users:
        return Fate.USERS  # U4
    if key in facts.unclaimed and (key in facts.level.moved or key in order.withdrawn):
        return Fate.USERS  # A bare PUT that names it in the pool, and another value or none elsewhere, means it.
    if key in order.computed:
        return Fate.COMPUTE  # U3, U10
    if key in order.withdrawn:
        return Fate.DROP  # U9
    if key in facts.handed_back:
        return Fate.HANDED_BACK
    if key in due:
        return Fate.COMPUTE if key in order.enabled else Fate.DROP  # U5, U8
    if key in facts.level.moved and key in facts.level.values and (key in facts.held or facts.was_created):
        return Fate.FOLLOW  # U6
    return Fate.KEEP if key in facts.held else Fate.UNSET  # U1, U2
