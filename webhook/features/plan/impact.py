"""What a change takes from the pods of each pool."""

from collections.abc import Iterator

from webhook.admission.sizing.allocatable import allocatable
from webhook.admission.submission import Submission
from webhook.features.plan.changes import HourlyPrice, PoolAction, PoolChange, ShootChange
from webhook.fleet.capacity import Span
from webhook.fleet.impact.forecast import forecast
from webhook.fleet.impact.loss import Forecast, Impact, impact_on
from webhook.fleet.impact.subpools import Roll
from webhook.fleet.pods.shapes import shapes_of
from webhook.fleet.pods.workloads import Workloads
from webhook.fleet.preview import Preview
from webhook.gardener.nodes import daemons_of


def with_impact(change: ShootChange, preview: Preview, workloads: Workloads, price: HourlyPrice) -> ShootChange:
    """Where a manifest does not show whether the pools are adopted, each gets the worse of the two outcomes."""
    impacts: dict[str, Impact] = {}
    notes = list(change.notes)
    for submission in (preview.mutated, *([preview.if_older()] if preview.if_older else [])):
        roll = _roll(submission)
        seen = forecast(roll, workloads)
        notes += seen.notes
        for name, impact in _impacts(roll, seen, price):
            impacts[name] = max(impact, impacts.get(name, impact), key=lambda each: each.gravity)
    touched = {each.name for each in change.pools if each.action is not PoolAction.KEEP}
    shown = {name: each for name, each in impacts.items() if name in touched or each.risks}
    pools = [_with(shown.get(each.name), each) for each in change.pools]
    return change._replace(pools=pools, notes=list(dict.fromkeys(notes)))


def _with(impact: Impact | None, pool: PoolChange) -> PoolChange:
    """And with the figures that it rests on."""
    if impact and impact.measured and pool.before and pool.after:
        before, after = impact.measured
        pool = pool._replace(
            before=pool.before._replace(allocatable=before), after=pool.after._replace(allocatable=after)
        )
    return pool._replace(impact=impact)


def _roll(submission: Submission) -> Roll:
    shoot, old = submission.shoot, submission.old
    before = shapes_of(old, submission.old_profile) if old else {}
    return Roll(shoot.spec.region, before, shapes_of(shoot, submission.profile), daemons_of(shoot))


def _impacts(roll: Roll, seen: Forecast, price: HourlyPrice) -> Iterator[tuple[str, Impact]]:
    for name, was in roll.before.items():
        before = allocatable(was.machine, was.kubelet)
        if shape := roll.after.get(name):
            estimated, size = (before, allocatable(shape.machine, shape.kubelet)), Span(shape.minimum, shape.maximum)
            yield name, impact_on(name, estimated, size, price(roll.region, shape.machine.name), seen)
        else:
            yield name, impact_on(name, (before, before), Span(), None, seen)
