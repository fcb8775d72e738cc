"""The validation rules, one topic a file. Importing a topic registers its rules, in the order of this list."""

# isort: off
from webhook.admission.rules import (
    ha,
    pools,
    placement,
    machines,
    control_plane,
    floor,
    reservations,
    network,
    policy,
)
from webhook.admission.rules import profiles

__all__ = [
    "control_plane",
    "floor",
    "ha",
    "machines",
    "network",
    "placement",
    "policy",
    "pools",
    "profiles",
    "reservations",
]
