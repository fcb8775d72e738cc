"""As one page that needs no other file."""

import json
import sys
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from importlib.resources import files

from webhook.cli.configuration import configuration_used
from webhook.features.audit.output.data import migration_json, summary_json
from webhook.features.audit.output.wording import remarks
from webhook.features.audit.shoot import ShootAudit
from webhook.features.audit.totals import Summary
from webhook.fleet.adoption import PoolStanding
from webhook.fleet.impact.loss import NO_IMPACT, Risk
from webhook.model.errors import InputError
from webhook.model.text import printable


def as_html(audits: Iterable[ShootAudit], summary: Summary, errors: Sequence[InputError]) -> None:
    before, after = files(__package__).joinpath("page.html").read_text("utf-8").split("DATA_HERE")
    sys.stdout.write(f'{before}{{"pools":[')
    separator = ""
    for each in audits:
        for pool in each.pools:
            sys.stdout.write(separator + _inert(_row(pool, each, summary.min_change)))
            separator = ","
    about = {
        "summary": summary_json(summary),
        "projects": [
            [printable(name), migration_json(each, summary)] for name, each in sorted(summary.projects.items())
        ],
        "risks": {risk: risk.meaning for risk in Risk},
        "configuration": configuration_used(),
        "time": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        "notes": remarks(summary),
        "errors": [error.located() for error in errors],
    }
    sys.stdout.write(f'],"about":{_inert(about)}}}{after}')
    sys.stdout.flush()


def _row(pool: PoolStanding, shoot: ShootAudit, min_change: float) -> list[object]:
    """In the order of the page's `FIELDS`."""
    impact = shoot.impacts.get(pool.name, NO_IMPACT)
    texts = (
        shoot.namespace,
        shoot.name,
        pool.name,
        shoot.purpose,
        pool.machine_type,
        pool.adoption,
        str(pool.hold or ""),
    )
    return [
        *map(printable, texts),
        *(pool.memory or 0, pool.reserved, pool.wanted, pool.shortfall, pool.maximum),
        *(shoot.hibernated, pool.may_freeze(min_change), pool.is_outstanding(min_change)),
        *(impact.memory_lost_percent, impact.extra_nodes, impact.extra_monthly_cost, impact.risks, impact.stranded),
        "; ".join(shoot.notes) if Risk.UNKNOWN in impact.risks else "",
        *(str(shoot.migration.not_before or ""), shoot.migration.contact),
    ]


def _inert(value: object) -> str:
    """Inside a script element, only `<` can end the text."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")
