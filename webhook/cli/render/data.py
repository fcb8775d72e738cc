"""JSON and YAML for programs."""

import json
import sys
from collections.abc import Iterable
from itertools import islice
from typing import Any

import click
import yaml

from webhook.admission.validation import Ruling
from webhook.model.errors import InputError
from webhook.model.markup.scalars import resolve


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        """PyYAML leaves `y` and `1e3` bare, which kubectl would read as a boolean and a number."""
        try:
            bare = resolve(text) == text
        except ValueError:
            bare = False
        return self.represent_scalar("tag:yaml.org,2002:str", text, None if bare and text.isprintable() else '"')


_Dumper.add_representer(str, _Dumper.represent_text)


def print_json(value: Any) -> None:
    pieces = json.JSONEncoder(indent=2).iterencode(value)
    while batch := "".join(islice(pieces, 10_000)):
        sys.stdout.write(batch)
    click.echo()


def to_yaml(*documents: Any) -> str:
    return yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, width=2**20)


def print_yaml(*documents: Any) -> None:
    click.echo(to_yaml(*documents), nl=False)


def finding_json(ruling: Ruling) -> dict[str, Any]:
    finding = {"rule": ruling.rule, "action": ruling.action.value, "field": ruling.field, "message": ruling.text}
    return finding | {"exception": str(ruling.exemption)} if ruling.exemption else finding


def errors_json(errors: Iterable[InputError]) -> list[dict[str, Any]]:
    return [{"file": error.file, "line": error.line, "message": str(error)} for error in errors]
