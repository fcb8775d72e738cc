from collections.abc import Iterator
from datetime import UTC, datetime

import click

from webhook.admission.validation import Ruling, Validator
from webhook.cli import options
from webhook.cli.input.sources import Where
from webhook.cli.input.submissions import Submissions, read_submissions
from webhook.cli.render import check, reports
from webhook.cli.render.check import Result
from webhook.cli.render.terminal import finish
from webhook.model.config import Action, Config
from webhook.model.schema import near_misses
from webhook.model.shoot import SHOOT, ShootWire
from webhook.planning.preview import preview

FIELD_MISSPELT = "field-misspelt"
_FORMATS = {
    "text": check.as_text,
    "json": check.as_json,
    "yaml": check.as_yaml,
    "patch": check.as_patch,
    "junit": reports.as_junit,
    "sarif": reports.as_sarif,
}


@click.command("check")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=options.PATH)
@options.old_shoots
@options.output(*_FORMATS)
@options.profile_sources
@options.configuration()
def command(
    files: tuple[str, ...],
    old: tuple[str, ...],
    output: str,
    where: Where,
    config: Config,
) -> None:
    """Mutate and validate Shoots as the webhook would.

    FILE is a file, a folder, or - for standard input.

    \b
    Example:
      shoot-admission check shoot.yaml --old stored.yaml --profiles profiles/
    """
    submissions = read_submissions(files, old, where)
    results = list(judge(submissions, config))
    _FORMATS[output](results, submissions.errors)
    finish(submissions.errors, denied=not all(result.allowed for result in results))


def judge(submissions: Submissions, config: Config) -> Iterator[Result]:
    """A result for each Shoot, and for each profile that has a finding."""
    validator, today = Validator(config), datetime.now(UTC).date()
    for submission, origin in submissions.shoots:
        shoot, outcome = submission.shoot, preview(submission, config, validator, today)
        slips = near_misses(origin.document.value, ShootWire)
        rulings = [*(Ruling(FIELD_MISSPELT, Action.WARN, each.field, each.message) for each in slips), *outcome.rulings]
        yield Result(origin, SHOOT, shoot.namespace, shoot.metadata.name, rulings, outcome)
    for profile, stored, origin in submissions.profiles:
        if rulings := validator.judge_profile(profile, lambda: stored, today):  # noqa: B023  Called at once.
            yield Result(origin, profile.ref.kind, profile.ref.namespace, profile.ref.name, rulings)
