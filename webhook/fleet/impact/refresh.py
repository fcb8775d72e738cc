"""The impact of a refresh on a stored Shoot."""

from collections.abc import Iterable

from webhook.admission.sizing.allocatable import allocatable
from webhook.fleet.adoption import Change
from webhook.fleet.capacity import Span
from webhook.fleet.impact.loss import Forecast, Impact, impact_on
from webhook.fleet.impact.subpools import Roll
from webhook.fleet.pods.shapes import shapes_of
from webhook.gardener.nodes import daemons_of
from webhook.model.profile import MachineType, Profile
from webhook.model.shoot import Shoot


def roll_of(changes: Iterable[Change], shoot: Shoot, profile: Profile | None) -> Roll:
    before, kubelets = shapes_of(shoot, profile), {each.worker.name: each.after for each in changes}
    after = {name: each._replace(kubelet=kubelets.get(name, each.kubelet)) for name, each in before.items()}
    return Roll(shoot.spec.region, before, after, daemons_of(shoot))


def impact_of(
    change: Change | None, machine: MachineType | None, hourly_price: float | None, forecast: Forecast
) -> Impact | None:
    """None if the pool stays as it is."""
    if change is None or machine is None:
        return None
    estimated = allocatable(machine, change.before), allocatable(machine, change.after)
    return impact_on(change.worker.name, estimated, Span.of(change.worker, 1), hourly_price, forecast)
