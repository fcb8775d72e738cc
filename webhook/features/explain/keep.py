"""The patch that pins what a Shoot's pools run today."""

from datetime import date
from typing import Any, NamedTuple

from webhook.admission.ownership.requests import ALL, Pools, Requests
from webhook.fleet.adoption import simulate
from webhook.gardener.apply import LAST_APPLIED, applied
from webhook.model.config import Config
from webhook.model.keys import RESERVED
from webhook.model.kinds import GROUP, SHOOT
from webhook.model.profile import Profile
from webhook.model.record import HOLD_ANNOTATION, RECORD_ANNOTATION
from webhook.model.scopes import for_shoot
from webhook.model.shoot import Shoot
from webhook.model.shoot_fields import Worker
from webhook.model.text import quote


class Pin(NamedTuple):
    patch: dict[str, Any]
    """A part of the Shoot, whose pools merge by name."""
    notes: list[str]
    may_be_sent: bool
    """Not after a client-side `kubectl apply`: a server-side one takes over all its fields, and drops the others."""


def pin(shoot: Shoot, profile: Profile | None, config: Config, today: date) -> Pin:
    """To write a key that is unset would replace the nodes. Where a refresh would, the pool gets a hold instead."""
    workers = {each.name: _with_its_block(each, shoot) for each in shoot.workers}
    metadata = {"name": shoot.metadata.name, **({"namespace": shoot.namespace} if shoot.namespace else {})}
    patch = {"apiVersion": f"{GROUP}/v1beta1", "kind": SHOOT, "metadata": metadata}
    may_be_sent = LAST_APPLIED not in shoot.metadata.annotations
    if not workers:
        return Pin(patch, ["it has no pools"], may_be_sent)
    patch["spec"] = {"provider": {"workers": list(workers.values())}}

    config, notes = for_shoot(config, shoot, profile), []
    keys = RESERVED | config.feature_gates.keys
    refreshed = simulate(_pinned(shoot, patch), profile, config, today, Requests(Pools([ALL])), keys, as_if_idle=True)
    for name in refreshed.changes:
        workers[name]["annotations"] = {HOLD_ANNOTATION: "true"}
        notes.append(f"pool {quote(name)} leaves a key unset, and setting it would replace its nodes; so it is held")
    waiting = shoot.record().running_at(shoot.metadata.generation)
    notes += (f"pool {quote(name)} has a change that waits for its window; that is pinned too" for name in waiting)
    return Pin(patch, notes, may_be_sent)


def _with_its_block(worker: Worker, shoot: Shoot) -> dict[str, Any]:
    """The whole one, since a pool's block replaces the Shoot's."""
    settings = shoot.kubelet_of(worker).settings
    return {"name": worker.name, **({"kubernetes": {"kubelet": settings}} if settings else {})}


def _pinned(shoot: Shoot, patch: dict[str, Any]) -> Shoot:
    document = applied(shoot.document(), {}, patch)
    document["metadata"].get("annotations", {}).pop(RECORD_ANNOTATION, None)
    return shoot.rewritten(document)
