"""Where Gardener's objects live in the API, and reading one profile."""

import re

from webhook.cluster.api import Api
from webhook.model.errors import InputError
from webhook.model.kinds import CLOUD_PROFILE, GROUP, NAMESPACED_CLOUD_PROFILE, SHOOT, ProfileRef
from webhook.model.text import quote

PROFILE_KINDS = (CLOUD_PROFILE, NAMESPACED_CLOUD_PROFILE)
_NAME = re.compile(r"[a-z0-9][-a-z0-9.]{0,252}")


def collection(kind: str, namespace: str = "") -> str:
    return f"/apis/{GROUP}/v1beta1/{f'namespaces/{namespace}/' if namespace else ''}{kind.lower()}s"


def shoot_path(namespace: str, name: str) -> str:
    """The names may come from a file, and must not steer the request to another path."""
    for each in (namespace, name):
        if not _NAME.fullmatch(each):
            raise InputError(f"{quote(each)} is not the name of a namespace or a Shoot")
    return f"{collection(SHOOT, namespace)}/{name}"


def seed_path(name: str) -> str | None:
    return f"{collection('Seed')}/{name}" if _NAME.fullmatch(name) else None


async def fetch_profile(api: Api, ref: ProfileRef) -> bytes | None:
    names = (ref.name, ref.namespace) if ref.kind == NAMESPACED_CLOUD_PROFILE else (ref.name,)
    # The names come from a Shoot, and must not steer the request to another path.
    if ref.kind not in PROFILE_KINDS or not all(_NAME.fullmatch(name) for name in names):
        return None
    return await api.find(f"{collection(ref.kind, ref.namespace)}/{ref.name}")
