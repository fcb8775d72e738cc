"""What Kubernetes' objects have in common."""

from pydantic import Field

from webhook.model.base import Model


class Reference(Model):
    kind: str = ""
    name: str = ""
    namespace: str = ""


class Metadata(Model):
    name: str = ""
    namespace: str = ""
    labels: dict[str, str] = Field(default_factory=dict)
    owner_references: tuple[Reference, ...] = ()


class Object(Model):
    metadata: Metadata = Metadata()
