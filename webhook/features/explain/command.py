import os
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import click

from webhook.admission.submission import Submission
from webhook.admission.validation import denies
from webhook.cli import configuration, options
from webhook.cli.configuration import configuration_json, say_configuration
from webhook.cli.data import errors_json, print_json_stream
from webhook.cli.terminal import finish
from webhook.features.explain.explanation import explain
from webhook.features.explain.keep import Pin, pin
from webhook.features.explain.output import print_pin, print_pin_as_json, say_shoot, shoot_json
from webhook.fleet.dumps import is_dump, is_manifest
from webhook.fleet.preview import Preview, as_stored, preview
from webhook.fleet.result import Result
from webhook.inputs.judge import Judge
from webhook.inputs.manifests import Manifests
from webhook.inputs.sources import Sources, Where
from webhook.inputs.submissions import Stored, Submissions
from webhook.model.errors import InputError
from webhook.model.kinds import SHOOT
from webhook.model.markup.documents import Document, Origin

_NAMED = re.compile(r"[a-z0-9][-a-z0-9]*/[a-z0-9][-a-z0-9]*")


@click.command("explain")
@click.argument("files", metavar="FILE|NAMESPACE/NAME...", nargs=-1, required=True, type=options.PATH)
@options.old_shoots
@click.option("--keep", is_flag=True, help="Print the patch that pins what each pool runs today.")
@options.output("text", "json")
@configuration.sources()
def command(files: tuple[str, ...], old: tuple[str, ...], keep: bool, output: str, where: Where) -> None:
    """Show where each pool's numbers come from.

    A manifest is explained as it would be admitted. A Shoot in the cluster, or a dump of one, is explained as it is
    stored.

    \b
    Example:
      shoot-admission explain garden-demo/analytics
    """
    named = [each for each in files if _NAMED.fullmatch(each) and not os.path.lexists(each)]
    paths = [each for each in files if each not in named]
    with Submissions(Manifests(paths), Stored(old), where, reads_shoots=bool(named)) as submissions:
        judge = Judge(submissions, needed_in=paths)

        def decide(submission: Submission) -> Preview:
            if submission.old is None and (is_dump(submission.shoot) or (keep and not is_manifest(submission.shoot))):
                return as_stored(submission, judge.validator, judge.now.date())
            return preview(submission, judge.config, judge.validator, judge.now.date())

        results = chain(judge.results(decide), _from_cluster(named, where, judge, submissions.errors))
        if keep:
            _print_pins([_pin(each.origin.file, each.preview, judge) for each in results if each.preview], output)
        else:
            _print_explanations(results, judge, output, submissions.errors)
    finish(submissions.errors, judge.denied and not keep)


def _print_explanations(results: Iterable[Result], judge: Judge, output: str, errors: Sequence[InputError]) -> None:
    shoots = ((each, explain(each.preview.mutated, judge.config, judge.now.date())) for each in results if each.preview)
    if output == "json":
        listed = (shoot_json(*each) for each in shoots)
        print_json_stream("results", listed, lambda: {**configuration_json(), "errors": errors_json(errors)})
    else:
        for index, each in enumerate(shoots):
            say_shoot(*each, first=not index)
        say_configuration()


def _pin(file: str, outcome: Preview, judge: Judge) -> Pin:
    found = outcome.mutated
    stored, profile = (found.old, found.old_profile) if found.old else (found.shoot, found.profile)
    if not (outcome.stored or found.old) or is_manifest(stored):
        advice = "give NAMESPACE/NAME, or what `kubectl get -o yaml` prints"
        raise InputError(
            f"--keep needs the stored Shoot, since a manifest does not show what runs; {advice}", file=file
        )
    return pin(stored, profile, judge.config, judge.now.date())


def _print_pins(pins: Sequence[Pin], output: str) -> None:
    for index, each in enumerate(pins):
        if output == "json":
            print_pin_as_json(each)
        else:
            print_pin(each, first=not index)


def _from_cluster(names: Sequence[str], where: Where, judge: Judge, errors: list[InputError]) -> Iterator[Result]:
    if not names:
        return
    with Sources(where, over_cluster=True) as sources:
        for name in names:
            try:
                validator = judge.validator
                shoot = sources.garden.shoot(*name.split("/"))
                if shoot is None:
                    raise InputError("the cluster has no such Shoot")
                outcome = as_stored(sources.submission(shoot, None), validator, judge.now.date())
            except InputError as error:
                errors.append(InputError(f"there is no such file, and {error}", file=name))
                continue
            judge.denied |= denies(outcome.rulings)
            yield Result(
                Origin(name, Document(None, lambda _: 0)),
                SHOOT,
                shoot.namespace,
                shoot.metadata.name,
                outcome.rulings,
                outcome,
            )
