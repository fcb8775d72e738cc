from datetime import UTC, datetime

import click

from webhook.cli import options
from webhook.cli.commands.check import judge
from webhook.cli.input.sources import Where
from webhook.cli.input.submissions import read_submissions
from webhook.cli.render.check import say_findings
from webhook.cli.render.data import errors_json, finding_json, print_json
from webhook.cli.render.explain import pool_json, say_pool
from webhook.cli.render.terminal import Styled, finish, say
from webhook.model.config import Config
from webhook.planning.explain import explain


@click.command("explain")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=options.PATH)
@options.old_shoots
@options.output("text", "json")
@options.profile_sources
@options.configuration()
def command(
    files: tuple[str, ...],
    old: tuple[str, ...],
    output: str,
    where: Where,
    config: Config,
) -> None:
    """Show where each pool's numbers come from.

    \b
    Example:
      shoot-admission explain shoot.yaml --profiles profiles/
    """
    today = datetime.now(UTC).date()
    submissions = read_submissions(files, old, where)
    shoots = [
        (each, explain(each.preview.mutated, config, today)) for each in judge(submissions, config) if each.preview
    ]
    if output == "json":
        results = [
            {
                "file": result.origin.file,
                "namespace": result.namespace,
                "name": result.name,
                "pools": [pool_json(pool) for pool in pools],
                "findings": [finding_json(ruling) for ruling in result.rulings],
            }
            for result, pools in shoots
        ]
        print_json({"results": results, "errors": errors_json(submissions.errors)})
    else:
        for index, (result, pools) in enumerate(shoots):
            if index:
                say()
            say(Styled(f"Shoot {result.title}", bold=True), "" if pools else ": workerless")
            say_findings(result)
            for pool in pools:
                say_pool(pool)
    finish(submissions.errors, denied=not all(result.allowed for result, _ in shoots))
