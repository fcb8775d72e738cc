"""Where Gardener's objects live in the API, and reading one profile."""

import re

import msgspec

from webhook.cluster.api import Api
from webhook.model.profile import Profile
from webhook.model.profile_reader import parse_profile
from webhook.model.shoot import CLOUD_PROFILE, GROUP, NAMESPACED_CLOUD_PROFILE, ProfileRef

PROFILE_KINDS = (CLOUD_PROFILE, NAMESPACED_CLOUD_PROFILE)
_NAME = re.compile(r"[a-z0-9][-a-z0-9.]{0,252}")


class _Metadata(msgspec.Struct, rename="camel"):
    name: str = ""
    namespace: str = ""
    resource_version: str = ""


class _Head(msgspec.Struct):
    metadata: _Metadata


def collection(kind: str, namespace: str = "") -> str:
    return f"/apis/{GROUP}/v1beta1/{f'namespaces/{namespace}/' if namespace else ''}{kind.lower()}s"


def identify(kind: str, raw: bytes | msgspec.Raw) -> tuple[ProfileRef, str]:
    """An object's reference and resource version, without the cost of reading the rest."""
    metadata = msgspec.json.decode(raw, type=_Head).metadata
    return ProfileRef(kind, metadata.name, metadata.namespace), metadata.resource_version


async def fetch_profile(api: Api, ref: ProfileRef, cached: Profile | None = None) -> Profile | None:
    """The profile as it is stored now, without its parent."""
    names = (ref.name, ref.namespace) if ref.kind == NAMESPACED_CLOUD_PROFILE else (ref.name,)
    # The names come from a Shoot, and must not steer the request to another path.
    if ref.kind not in PROFILE_KINDS or not all(_NAME.fullmatch(name) for name in names):
        return None
    raw = await api.find(f"{collection(ref.kind, ref.namespace)}/{ref.name}")
    if raw is None:
        return None
    if cached and cached.resource_version == identify(ref.kind, raw)[1]:
        return cached
    return parse_profile(ref.kind, raw)
