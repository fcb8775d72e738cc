"""Step 1: what is known about the Shoot's past, from the stored and the incoming record."""

from dataclasses import dataclass
from enum import Enum, auto

from webhook.admission.ownership.requests import Requests, read_requests
from webhook.model.kubelet import NO_KUBELET, Kubelet
from webhook.model.record import NO_ENTRY, NO_RECORD, RECORD_ANNOTATION, Entry, Record, read_record
from webhook.model.shoot import Shoot, Worker


class Origin(Enum):
    FRESH = auto()
    """A new Shoot."""
    COPY = auto()
    """A new Shoot with a record. It is treated as an update of what that record describes."""
    RECORDED = auto()
    """A stored Shoot whose record, if it has one, can be read."""
    UNREADABLE = auto()
    """U11: the record cannot be read, and is kept."""
    RECOVERING = auto()
    """U11: it cannot be read, and a request replaces it."""


@dataclass(slots=True)
class History:
    origin: Origin
    text: str | None
    """The stored annotation."""
    stored: Record
    incoming: Record
    """`stored` itself if the request carries the same text."""
    requests: Requests
    shoot_level: Kubelet
    """The Shoot's block before this request."""

    @property
    def is_guessed(self) -> bool:
        return self.origin is Origin.UNREADABLE or self.origin is Origin.RECOVERING


@dataclass(slots=True)
class Pool:
    """One pool of the request, with its past."""

    index: int
    worker: Worker
    before: Worker | None
    """None if the pool is new."""
    arrived: Kubelet | None
    stored: Kubelet | None
    recorded: Entry = NO_ENTRY
    """In the stored record."""
    carried: Entry = NO_ENTRY
    """In the incoming record."""

    @property
    def name(self) -> str:
        return self.worker.name

    @property
    def claimed(self) -> Entry:
        """In the incoming record, if that is another: an export's, or ours at the API server's second call."""
        return NO_ENTRY if self.carried is self.recorded else self.carried


def read_history(shoot: Shoot, old: Shoot | None, computing: bool, requests: Requests | None) -> History:
    sent = shoot.metadata.annotations.get(RECORD_ANNOTATION)
    text = old.metadata.annotations.get(RECORD_ANNOTATION) if old else sent
    readable = read_record(text)
    stored = readable or NO_RECORD
    incoming = stored if sent == text else read_record(sent) or NO_RECORD
    requests = requests or read_requests(shoot, old, stored)

    if readable is None:
        asked = requests.withdraw or (computing and (requests.refresh or old is None))
        origin = Origin.RECOVERING if asked else Origin.UNREADABLE
    elif old:
        origin = Origin.RECORDED
    else:
        origin = Origin.COPY if stored.pools else Origin.FRESH

    shoot_level = (stored.shoot or NO_KUBELET) if origin is Origin.COPY else (old or shoot).kubelet
    return History(origin, text, stored, incoming, requests, shoot_level)
