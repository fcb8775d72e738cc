"""The next step for the certificates, as a function of their state and the time.

A CA is replaced in three steps, `overlap` apart: trust both, switch the signer, drop the old one. The first
wait lets every API server learn the new CA, and the second lets every replica load the new certificate. The
state says which step is next, so any replica can take it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import StrEnum

from webhook.pki.certificates import issue, new_authority
from webhook.pki.state import State


class Step(StrEnum):
    CREATE = "create"
    RENEW = "renew"
    TRUST_BOTH = "trust-both"
    SWITCH = "switch"
    DROP_OLD = "drop-old"


@dataclass(frozen=True, slots=True)
class Goal:
    hosts: Sequence[str]
    overlap: timedelta
    request: str = ""
    """A new value asks for a CA rotation now."""


def next_step(state: State | None, goal: Goal, now: datetime) -> Step | None:
    if state is None or not state.authority.is_valid(now):
        return Step.CREATE
    serving = state.serving
    if not serving.is_valid(now) or serving.is_due(now) or not set(goal.hosts) <= set(serving.hosts):
        return Step.RENEW
    if state.upcoming or state.retired:
        if abs(now - state.since) < goal.overlap:  # A time far ahead is damage, and must not stop the rotation.
            return None
        return Step.SWITCH if state.upcoming else Step.DROP_OLD
    if state.authority.is_due(now) or goal.request not in ("", state.request):
        return Step.TRUST_BOTH
    return None


def take(step: Step, state: State | None, goal: Goal, now: datetime) -> State:
    if state is None or step is Step.CREATE:
        authority = new_authority(now)
        return State(authority, issue(authority, goal.hosts, now), now, request=goal.request)
    # Old and new replicas may want different names during a rollout. Keeping both stops them from taking turns.
    hosts = [*goal.hosts, *state.serving.hosts]
    if step is Step.RENEW:
        return replace(state, serving=issue(state.authority, hosts, now))
    if step is Step.TRUST_BOTH:
        return replace(state, upcoming=new_authority(now), since=now, request=goal.request)
    if step is Step.SWITCH and state.upcoming:
        serving = issue(state.upcoming, hosts, now)
        return State(state.upcoming, serving, now, retired=state.authority.certificate, request=state.request)
    return replace(state, retired=None, since=now)
