"""Changes that a request or the mode asks for. Unlike those of the update itself, they can wait."""

from webhook.admission.ownership.holds import hold_of
from webhook.admission.ownership.intent import Intent, Why, giving_back, intent_for
from webhook.admission.ownership.requests import REFRESH, UNDO, WITHDRAW
from webhook.admission.ownership.steps import DOES_NOT_FIT, Outcome, through_the_steps
from webhook.admission.ownership.undo import is_as_it_runs
from webhook.admission.ownership.update import Update
from webhook.admission.sizing.room import fits_worse
from webhook.model.config import Mode
from webhook.model.text import quote

SKIPPED_OVERRIDE = "an override that may apply to it cannot be read"
BELOW_FLOOR = "it would have less memory reserved than reservation-low allows"
FOR_OPERATORS = f"{BELOW_FLOOR}; only one of the operators can ask for that, with a new token"
_NOT_DONE = {Why.WITHDRAWN: "withdrawn", Why.LEAVING: "withdrawn", Why.UNDONE: "undone"}


def with_optional_change(outcome: Outcome, update: Update, spec_changes: bool) -> Outcome:
    pool, why = outcome.pool, _asked_for(outcome, update, spec_changes)
    if why is None:
        return outcome
    if (intent := _intent(why, outcome, update)) is None:
        return without(why, outcome, update, "its values are not those of a rollout's refresh")
    if intent.compute and (intent.compute == outcome.intent.compute or outcome.why is Why.OUTGROWN):
        return outcome._replace(granted=why)  # The update itself has computed it all, or found that it does not fit.
    changed = through_the_steps(pool, update, why, intent)._replace(granted=why, otherwise=outcome)
    if (changed.block, changed.entry) == (outcome.block, outcome.entry):
        return changed._replace(otherwise=None)
    reason = _reason_to_wait(changed, outcome, update)
    return without(why, outcome, update, reason) if reason else changed


def without(why: Why, outcome: Outcome, update: Update, reason: str) -> Outcome:
    update.warnings.append(f"pool {quote(outcome.pool.name)}: nothing {_NOT_DONE.get(why, 'computed')}, {reason}")
    update.waiting[outcome.pool.name] = reason
    return outcome


def _asked_for(outcome: Outcome, update: Update, spec_changes: bool) -> Why | None:
    """The first match wins."""
    pool, requests, mode = outcome.pool, update.requests, update.config.reservation.mode
    if update.stays_damaged or update.shoot.metadata.deletion_timestamp:
        return None
    if requests.rolled_out(WITHDRAW).covers(pool.name):
        return Why.WITHDRAWN
    if requests.rolled_out(UNDO).covers(pool.name) and update.old and pool.before:
        return Why.UNDONE
    if mode is Mode.WITHDRAW:
        return Why.LEAVING if _is_replaced_anyway(outcome, update) else None
    if not update.computable_for(pool.index):
        return None
    if requests.refresh.covers(pool.name):
        return Why.REFRESHED
    if requests.rolled_out(REFRESH).covers(pool.name):
        return Why.ROLLED_OUT
    if pool.before and update.config.migration.is_ahead_of(update.today):
        return None  # Its notice says so.
    if spec_changes:
        return Why.SPEC_CHANGED
    if mode.adopts and _is_replaced_anyway(outcome, update):
        return Why.REPLACED_ANYWAY
    return None


def _is_replaced_anyway(outcome: Outcome, update: Update) -> bool:
    return update.effects.rolls(outcome.pool.worker, outcome.kubelet) and not is_as_it_runs(outcome, update)


def _intent(why: Why, outcome: Outcome, update: Update) -> Intent | None:
    """None if there is nothing to undo."""
    pool = outcome.pool
    if why is Why.UNDONE:
        earlier = update.record.undo.get(pool.name)
        return giving_back(earlier) if earlier and earlier.machine_type == pool.worker.machine.type else None
    intent = intent_for(why, update.computable_for(pool.index))
    return intent._replace(drop=intent.drop | outcome.intent.drop)


def _reason_to_wait(changed: Outcome, outcome: Outcome, update: Update) -> str | None:
    """The first match wins."""
    pool, sizer, computes = outcome.pool, update.sizer, bool(changed.intent.compute)
    is_owners_wish = changed.why is Why.REFRESHED or (pool.before is None and outcome.why is not Why.TAKEN_BACK)
    if not is_owners_wish and (hold := hold_of(update.shoot, pool.worker, update.record, update.today)):
        return f"it is {hold}"
    if changed.why is Why.ROLLED_OUT and update.config.migration.is_ahead_of(update.today):
        return f"migration.notBefore is {update.config.migration.not_before}"
    if computes and sizer.skips_an_override(pool.worker):
        return SKIPPED_OVERRIDE
    if changed.block == outcome.block:
        return None
    if pool.name in update.pending:
        return "its in-place update is pending"
    if fits_worse(pool.worker, sizer.machine(pool.worker), changed.block, outcome.block, update.shoot.kubelet):
        return DOES_NOT_FIT
    falls = sizer.shortfall(pool.worker, changed.kubelet) > sizer.shortfall(pool.worker, outcome.kubelet)
    if falls and computes:
        return BELOW_FLOOR
    if falls and not update.submission.may_go_below_floor(update.config.reservation.mode):
        return FOR_OPERATORS
    return None
