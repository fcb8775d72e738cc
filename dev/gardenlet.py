"""A stand-in for gardenlet. It moves a Shoot's `status`, and runs nothing."""

import json
from datetime import UTC, datetime
from typing import Any

from dev.control_plane import GARDENER, ControlPlane


def shoots(plane: ControlPlane) -> list[dict[str, Any]]:
    found: list[dict[str, Any]] = json.loads(plane.request("GET", f"{GARDENER}/shoots")[1])["items"]
    return found


def is_reconciled(shoot: dict[str, Any]) -> bool:
    return bool(shoot.get("status", {}).get("observedGeneration") == shoot["metadata"]["generation"])


def reconcile(plane: ControlPlane, shoot: dict[str, Any], state: str = "Succeeded", healthy: bool = True) -> None:
    now, metadata = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}", shoot["metadata"]
    ready = {"type": "EveryNodeReady", "status": str(healthy), "reason": "Checked", "message": "Checked."}
    status = {
        "observedGeneration": metadata["generation"],
        "hibernated": shoot["spec"].get("hibernation", {}).get("enabled", False),
        "lastOperation": {"type": "Reconcile", "state": state, "lastUpdateTime": now, "description": state},
        "conditions": [ready | {"lastTransitionTime": now, "lastUpdateTime": now}],
    }
    path = f"{GARDENER}/namespaces/{metadata['namespace']}/shoots/{metadata['name']}/status"
    code, answer = plane.request("PUT", path, shoot | {"status": shoot.get("status", {}) | status})
    if code != 200:
        raise RuntimeError(answer)
