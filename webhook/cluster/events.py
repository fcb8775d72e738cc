"""Events on a Shoot, which `kubectl describe` shows to its owner."""

from webhook.cluster.api import FIELD_MANAGER, Api
from webhook.model.kinds import GROUP, SHOOT
from webhook.model.text import shorten


async def post_event(api: Api, shoot: tuple[str, str, str], reason: str, message: str, is_trouble: bool) -> None:
    """`shoot` is its namespace, name and UID."""
    (namespace, name, uid), now = shoot, f"{api.clock.now():%Y-%m-%dT%H:%M:%SZ}"
    event = {
        "metadata": {"generateName": f"{name}.", "namespace": namespace},
        "involvedObject": {
            "apiVersion": f"{GROUP}/v1beta1",
            "kind": SHOOT,
            "namespace": namespace,
            "name": name,
            "uid": uid,
        },
        "type": "Warning" if is_trouble else "Normal",
        "reason": reason,
        "message": shorten(message, 1024),
        "source": {"component": FIELD_MANAGER},
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    }
    await api.call("POST", f"/api/v1/namespaces/{namespace}/events", event)
