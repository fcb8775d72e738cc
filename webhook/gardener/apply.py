"""What `kubectl apply` sends: the stored Shoot, with the difference between the last manifest and this one."""

from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

import msgspec

from webhook.model.record import RECORD_ANNOTATION
from webhook.model.settings import dig, settings_of
from webhook.model.shoot import Shoot

Json: TypeAlias = dict[str, Any]

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"
_WORKERS = ("spec", "provider", "workers")
"""The list that Gardener merges by name. The others that we read are replaced whole."""
_ABOUT_NODES = (
    _WORKERS,
    ("spec", "kubernetes", "kubelet"),
    ("spec", "systemComponents", "nodeLocalDNS"),
    ("spec", "hibernation"),
)
_SERVERS_OWN = ("uid", "resourceVersion", "generation", "creationTimestamp", "managedFields")


class Manager(NamedTuple):
    """Who wrote a stored Shoot."""

    name: str
    server_side: bool
    manifest: Json
    """Its last one, at least in outline."""
    sent_whole: bool = False
    """The outline then has Gardener's defaults too."""


def manager_of(stored: Json) -> Manager | None:
    entries = [each for each in dig(stored, "metadata", "managedFields") or () if dig(each, "fieldsV1", "f:spec")]
    entries.sort(key=lambda each: (each.get("operation") == "Apply", len(str(each["fieldsV1"]["f:spec"]))))
    owners = [each for each in entries if dig(each, "fieldsV1", "f:spec", "f:provider")]
    if owners and owners[-1].get("operation") == "Apply":
        return Manager(str(owners[-1].get("manager")), True, _outline(owners[-1]["fieldsV1"]))
    with suppress(msgspec.DecodeError):
        text = dig(stored, "metadata", "annotations", LAST_APPLIED) or ""
        return Manager("kubectl-client-side-apply", False, msgspec.json.decode(text, type=Json))
    return Manager(str(owners[-1].get("manager")), False, _outline(owners[-1]["fieldsV1"]), True) if owners else None


def pool_names(stored: Json) -> Json:
    """What any manifest must have had: its pools."""
    return {"spec": {"provider": {"workers": [{"name": name} for name in _by_name(dig(stored, *_WORKERS))]}}}


def about_nodes(manifest: Json) -> Json:
    """Only the parts in which we know Gardener's defaults."""
    return settings_of({path: part for path in _ABOUT_NODES if (part := dig(manifest, *path)) is not None})


def as_sent(manifest: Json) -> Json:
    """Without nulls, and without what only the server writes."""
    sent = _merge({}, {}, {key: value for key, value in manifest.items() if key != "status"}, ())
    sent["metadata"] = {key: value for key, value in sent.get("metadata", {}).items() if key not in _SERVERS_OWN}
    sent["metadata"].get("annotations", {}).pop(LAST_APPLIED, None)
    return sent


def applied(stored: Json, last: Json, manifest: Json) -> Json:
    sent = as_sent(manifest)
    merged = _merge(stored, as_sent(last), sent, ())
    merged["metadata"]["annotations"] = merged["metadata"].get("annotations", {}) | {
        LAST_APPLIED: msgspec.json.encode(sent).decode()
    }
    copy: Json = msgspec.json.decode(msgspec.json.encode(merged))
    return copy


def content(shoot: Shoot) -> tuple[Any, ...]:
    """What a change of a Shoot is about."""
    bookkeeping = (LAST_APPLIED, RECORD_ANNOTATION, "shoot.gardener.cloud/tasks")
    annotations = {key: value for key, value in shoot.metadata.annotations.items() if key not in bookkeeping}
    return shoot.document().get("spec"), shoot.metadata.labels, annotations


def merge_patch(before: Json, after: Json) -> Json:
    """RFC 7386."""
    patch = dict.fromkeys(before.keys() - after.keys())
    for key, value in after.items():
        if value != (was := before.get(key)):
            patch[key] = merge_patch(was, value) if isinstance(was, dict) and isinstance(value, dict) else value
    return patch


def _merge(stored: Any, last: Any, new: Json, path: tuple[str, ...]) -> Json:
    stored, last = (each if isinstance(each, dict) else {} for each in (stored, last))
    if path == ("metadata",):  # kubectl always sends annotations, so it never removes them all.
        last, new = ({"annotations": {}} | each for each in (last, new))
        last.pop("namespace", None)
    merged = {key: value for key, value in stored.items() if key in new or key not in last}
    for key, value in new.items():
        if value is None:
            merged.pop(key, None)
        elif (*path, key) == _WORKERS and isinstance(value, list):
            merged[key] = _merge_pools(stored.get(key), last.get(key), value)
        else:
            merged[key] = (
                _merge(stored.get(key), last.get(key), value, (*path, key)) if isinstance(value, dict) else value
            )
    return merged


def _merge_pools(stored: Any, last: Any, new: list[Any]) -> list[Any]:
    kept, before, named = _by_name(stored), _by_name(last), _by_name(new)
    pools = [
        _merge(kept.get(str(each.get("name"))), before.get(str(each.get("name"))), each, ("pool",))
        if isinstance(each, dict)
        else each
        for each in new
    ]
    return pools + [each for name, each in kept.items() if name not in named and name not in before]


def _by_name(pools: Any) -> dict[str, Json]:
    listed = pools if isinstance(pools, list) else ()
    return {str(each.get("name")): each for each in listed if isinstance(each, dict)}


def _outline(fields: Any) -> Any:
    """A manager's `fieldsV1` in the shape of a manifest."""
    if not isinstance(fields, dict):
        return {}
    if items := [key for key in fields if key.startswith("k:")]:
        with suppress(msgspec.DecodeError):
            return [{**_outline(fields[key]), **msgspec.json.decode(key[2:], type=Json)} for key in items]
    return {key[2:]: _outline(value) for key, value in fields.items() if key.startswith("f:")}
