"""The ledger on the Lease, and the Events that tell a Shoot's owner what has changed in it."""

from webhook.cli.terminal import note
from webhook.cluster.api import ApiError
from webhook.cluster.events import post_event
from webhook.cluster.lease import MayNotWriteError
from webhook.features.rollout.cluster.run import Run
from webhook.features.rollout.ledger import LEDGER_ANNOTATION, UNDONE_PREFIX, Flight, Ledger, Phase
from webhook.inputs.garden import Garden, RequestError
from webhook.model.text import listing, quote


class Events:
    """They are a courtesy. One that cannot be written costs a warning."""

    def __init__(self, garden: Garden) -> None:
        self._garden, self._has_warned = garden, False

    def tell(self, namespace: str, name: str, uid: str, reason: str, message: str, *, is_trouble: bool = False) -> None:
        answer = self._garden.attempt(post_event(self._garden.api, (namespace, name, uid), reason, message, is_trouble))
        if isinstance(answer, ApiError) and not self._has_warned:
            self._has_warned = True
            note(f"owners get no Events on their Shoots: {answer}")


class Books:
    """For one pass. A preview changes them only in memory."""

    def __init__(self, run: Run) -> None:
        self._run, self._garden, self._events = run, run.sources.garden, Events(run.sources.garden)
        self._news: list[tuple[str, Flight, str, str]] = []
        found = self._garden.attempt(run.lease.annotations()) if run.lease else {}
        if isinstance(found, ApiError):
            if run.applies:
                raise MayNotWriteError(str(found)) if found.is_unauthorized else RequestError(found)
            note(f"what is in flight is guessed from the Shoots' annotations: {found}")
            found = {}
        self._saved, self.ledger = found.get(LEDGER_ANNOTATION), Ledger.parse(found.get(LEDGER_ANNOTATION))
        self._undone = [key for key in found if key.startswith(UNDONE_PREFIX)]
        for uid, flight in list(self.ledger.flights.items()):
            if found.get(UNDONE_PREFIX + uid) == flight.started.isoformat():
                del self.ledger.flights[uid]

    def enter(self, uid: str, flight: Flight | None, text: str = "", contact: str = "") -> None:
        """With what its owner is to hear, once that is saved."""
        before = self.ledger.flights.pop(uid, None)
        if flight:
            self.ledger.flights[uid] = flight
        if before and flight and before.started == flight.started and before.phase is not flight.phase:
            pools = listing([quote(each) for each in flight.pools])
            about = f"the nodes of pool {pools}"
            messages = {
                "RolloutStarted": f"The landscape's operator rolls {about} to {flight.verb} their kubelet reservation",
                "RolloutFailed": f"The roll of {about} has failed",
                "RolloutFinished": f"Gardener has finished with the kubelet reservation of pool {pools}",
            }
            for reason in _reasons(before.phase, flight.phase):
                parts = (messages[reason] + (f": {text}" if text else ""), contact and f"See {contact}")
                self._news.append((uid, flight, reason, ". ".join(filter(None, parts))))

    def restore(self, uid: str, earlier: Flight | None) -> None:
        """After an intent that came to nothing."""
        self.enter(uid, None)
        self.enter(uid, earlier)

    def save(self, *, renew: bool = False) -> None:
        run = self._run
        if not (run.applies and run.lease):
            return
        self.ledger.trim()
        if (text := self.ledger.encode()) != self._saved or self._undone or renew:
            self._garden.wait(run.lease.renew({LEDGER_ANNOTATION: text, **dict.fromkeys(self._undone)}))
            self._saved, self._undone = text, []
        news, self._news = self._news, []
        for uid, flight, reason, message in news:
            self._events.tell(flight.namespace, flight.name, uid, reason, message, is_trouble=reason == "RolloutFailed")


def _reasons(before: Phase, after: Phase) -> list[str]:
    holds = {
        "RolloutStarted": before is Phase.INTENDED,
        "RolloutFailed": after is Phase.FAILED,
        "RolloutFinished": after is Phase.DONE,
    }
    return [reason for reason, applies in holds.items() if applies]
