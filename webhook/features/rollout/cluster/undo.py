"""`--undo`: one Shoot goes back to what it had before a rollout, whatever its health, its window and the budgets."""

from contextlib import suppress

from webhook.admission.ownership.requests import UNDO
from webhook.cluster.api import ApiError
from webhook.features.rollout.assess import StoredShoot
from webhook.features.rollout.causes import Cause, Wait
from webhook.features.rollout.cluster.books import Books, Events
from webhook.features.rollout.cluster.run import Run
from webhook.features.rollout.cluster.write import ATTEMPTS, ConflictError, NotWrittenError, Write, describe
from webhook.features.rollout.ledger import UNDONE_PREFIX, Phase
from webhook.features.rollout.report import Line, State, Undone
from webhook.gardener.operations import IGNORE, OPERATION, is_ignored
from webhook.model.errors import InputError
from webhook.model.record import HOLD_ANNOTATION


def undo(run: Run, namespace: str, name: str) -> Undone:
    """It does not take the Lease, which a halted run with `--every` keeps. It leaves word there."""
    garden, flights = run.sources.garden, Books(run).ledger.flights
    for _ in range(ATTEMPTS):
        if (stored := run.read_again(namespace, name)) is None:
            raise InputError(f"the cluster has no Shoot {namespace}/{name}")
        with suppress(ConflictError):
            line = _attempt(run, stored)
            break
    else:
        raise InputError(f"{namespace}/{name} keeps changing; try again")
    flight = flights.get(stored.uid)
    has_failed = flight is not None and flight.phase is Phase.FAILED
    # Its owner can see to it that there is nothing to take back, and must not keep the rollout halted with that.
    is_over = line.state is not State.WAITING or (not line.left and (bool(line.pools) or has_failed))
    ends_its_flight = is_over and flight and (has_failed or flight.pools.keys() & line.pools)
    if flight and ends_its_flight and run.applies and run.lease:
        garden.wait(run.lease.leave_word(UNDONE_PREFIX + stored.uid, flight.started.isoformat()))
    steps = _next_steps(stored) if is_over and line.pools else []
    return Undone(line, is_whole=is_over and not line.left, ends_a_failure=is_over and has_failed, next_steps=steps)


def _attempt(run: Run, stored: StoredShoot) -> Line:
    shoot, record = stored.shoot, stored.shoot.record()

    def line(state: State, pools: list[str], text: str = "", left: dict[str, Wait] | None = None) -> Line:
        return Line(shoot.namespace, shoot.metadata.name, state, pools, text, left or {}, {})

    if not (pools := [each.name for each in shoot.workers if each.name in record.undo]):
        if record.undone:  # By its owner, or by a run that was killed before it could leave word.
            return line(State.WAITING, list(record.undone), "it is undone already")
        return line(State.WAITING, [], "it has no pool whose values are those of a rollout's refresh")
    preview = stored.preview(UNDO, pools)
    waits = {each: _wait(preview.waiting[each]) for each in pools if each in preview.waiting}
    if not (pools := [each for each in pools if each not in waits]):
        return line(State.WAITING, list(waits), left=waits)
    if run.applies:
        try:
            _send(run, stored, Write(run.sources.garden, stored, UNDO, pools, preview), describe(preview))
        except NotWrittenError as error:
            return line(State.WAITING, pools, left=dict.fromkeys(pools, error.wait) | waits)
    return line(State.STARTED if run.applies else State.READY, pools, describe(preview), waits)


def _wait(reason: str) -> Wait:
    if HOLD_ANNOTATION in reason:
        return Wait(Cause.HOLD, f"{reason}; lift that first")
    return Wait(Cause.UNCHANGEABLE, reason)


def _send(run: Run, stored: StoredShoot, write: Write, text: str) -> None:
    write.try_out()
    if isinstance(answer := write.send(), ApiError):
        raise NotWrittenError(Wait(Cause.WEBHOOK, f"its write may have gone through, so run this again: {answer}"))
    if difference := write.difference(answer, "gave"):
        raise NotWrittenError(difference)
    contact = stored.config.migration.contact
    message = f"The landscape's operator has undone the new kubelet reservation, which rolls the nodes again: {text}"
    message += f". See {contact}" if contact else ""
    Events(run.sources.garden).tell(answer.namespace, answer.metadata.name, stored.uid, "RolloutUndone", message)


def _next_steps(stored: StoredShoot) -> list[str]:
    """They are the operator's to take: either starts more than the undo."""
    shoot = stored.shoot
    annotate = f"  kubectl -n {shoot.namespace} annotate --overwrite shoot/{shoot.metadata.name} {OPERATION}="
    if is_ignored(shoot):
        return [f"It has {IGNORE}, so Gardener may not act until that is gone."]
    if stored.lifecycle.status.last_operation.state == "Failed":
        return [
            "Its last operation is Failed. While it stays so, it needs Gardener's retry as well:",
            f"{annotate}retry",
        ]
    if stored.lifecycle.confined and not stored.lifecycle.hibernated:
        text = (
            "It confines its rollouts, so Gardener acts in its window. This acts now, on its other waiting changes too:"
        )
        return [text, f"{annotate}reconcile"]
    return []
