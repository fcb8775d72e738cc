"""Why a pool is left, and what the operator can do about that."""

from enum import StrEnum
from typing import NamedTuple


class Cause(StrEnum):
    """With its remedy."""

    remedy: str

    def __new__(cls, value: str, remedy: str) -> "Cause":
        cause = str.__new__(cls, value)
        cause._value_, cause.remedy = value, remedy
        return cause

    # Something is wrong with the installation. The exit status is 1.
    WEBHOOK = "webhook", "run `shoot-admission doctor`, and use the deployed configuration"
    RIGHTS = "rights", "grant what the chart's rollout has"
    HALTED = "halted", "repair, hold or undo the Shoots that have failed"
    # The configuration rules it out.
    STAMP = "replaceGardenerDefault", "a client has sent Gardener's 1Gi; set reservation.replaceGardenerDefault: true"
    SELECTOR = "selector", "widen the configuration's selector"
    GATE = "gate", "switch KubeReservedDefaults on"
    MODE = "mode", "change reservation.mode"
    FLOOR = "floor", "run it as one of the configuration's operators, or in mode Withdraw"
    NOT_BEFORE = "not-before", "wait for migration.notBefore"
    # Its owner or its profile does.
    HOLD = "hold", "ask its owner to lift the hold; a pool that was undone needs their refresh"
    OWNER = "manual-update", "its owner must label the nodes for the in-place update"
    PROFILE = "profile", "mend the profile"
    UNCHANGEABLE = "unchangeable", "see `shoot-admission explain NAMESPACE/NAME`; its owner can set a value"
    REFUSED = "refused", "its owner must mend what the API server objects to"
    # Its pods do.
    POD_TOO_LARGE = "pod-too-large", "ask its owner to make room or to pin the values; or --accept-risk pod-too-large"
    BEYOND_MAXIMUM = "beyond-maximum", "ask its owner to raise the maximum; or --accept-risk beyond-maximum"
    UNKNOWN = "unknown", "let the rollout reach the Shoot through viewerkubeconfig; or --accept-risk unknown"
    HIBERNATED = "hibernated", "wait until it is awake; or --accept-risk hibernated"
    SLOW = "slow-project", "run it with --every, so that all its Shoots get a turn"
    # Gardener does.
    STOPPED = "not-reconciled", "have Gardener reconcile it again"
    UNHEALTHY = "unhealthy", "repair the Shoot"
    TOO_MANY_NODES = "max-nodes", "raise --max-nodes"
    # It only has to wait for its turn.
    BUSY = "busy", "wait for Gardener to finish"
    WINDOW = "window", "keep it running with --every"
    BUDGET = "budget", "run it again, or with --every"
    STAGE = "stage", "wait for the Shoots that come first, or hold them"

    @property
    def is_a_fault(self) -> bool:
        return self in (Cause.WEBHOOK, Cause.RIGHTS)

    @property
    def leaves_it_open(self) -> bool:
        """Whether the pool could start."""
        return self.is_a_fault or self is Cause.SLOW

    @property
    def passes(self) -> bool:
        """By itself, and soon."""
        return self in (Cause.BUSY, Cause.WINDOW, Cause.BUDGET, Cause.STAGE)


class Wait(NamedTuple):
    cause: Cause
    text: str
