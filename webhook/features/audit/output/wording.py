"""What the formats for people say alike."""

from webhook.admission.sizing.allocatable import ESTIMATE
from webhook.features.audit.totals import Summary
from webhook.fleet.adoption import WITHOUT_MANAGERS
from webhook.model.text import count

_SKIP_OVERRIDE = "no refresh is offered for a pool whose override cannot be read; mend the profile"
_NEED_OPTION = (
    "a client has sent Gardener's static 1Gi, so it counts as the user's; "
    "reservation.replaceGardenerDefault: true computes in its place, also where a user meant it"
)
_LEFT_OUT = (
    "the gate is off or the selector does not match, so the totals lack their cost and risks; "
    "to see those, give a --config that takes them in"
)
_UNKNOWN_MACHINE = "the profile or the machine type is unknown, so the totals lack their memory, nodes and risks"
_WITHOUT_PODS = "no pods were looked at, so none is known to fit; add --live, or --workload for one Shoot"


def remarks(summary: Summary) -> list[str]:
    fleet = summary.fleet
    numbers = {
        _LEFT_OUT: fleet.left_out,
        _NEED_OPTION: fleet.need_option,
        WITHOUT_MANAGERS: fleet.hide_writers,
        _SKIP_OVERRIDE: fleet.skip_override,
    }
    holds = {
        f"this is only the namespace {summary.namespace}": summary.namespace,
        _WITHOUT_PODS: summary.losing.count and not summary.sees_pods,
        f"{count(fleet.unknown_machines, 'pool')}: {_UNKNOWN_MACHINE}": fleet.unknown_machines,
        f"{count(fleet.estimated, 'pool')}: {ESTIMATE}": fleet.estimated,
        **{f"{count(number, 'Shoot')}: {text}": number for text, number in numbers.items()},
    }
    return [text for text, applies in holds.items() if applies]
