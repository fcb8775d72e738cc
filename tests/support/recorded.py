"""What the real Gardener answered, for the runs that have none."""

import json
import os
from functools import cache

import pytest

from dev import ROOT, gardener

needs_gardener = pytest.mark.skipif(not gardener.API_SERVER, reason="GARDENER_APISERVER is not set")


def _file(name):
    return ROOT / "tests/fixtures" / f"gardener-{gardener.TRIED_WITH}" / f"{name}.json"


@cache
def recorded(name):
    return json.loads(_file(name).read_text())


def assert_recorded(name, answers):
    """`RECORD=1` writes them anew, one a line."""
    if os.environ.get("RECORD"):
        lines = (f"{json.dumps(key)}: {json.dumps(value, sort_keys=True)}" for key, value in answers.items())
        _file(name).parent.mkdir(exist_ok=True)
        _file(name).write_text("{\n" + ",\n".join(lines) + "\n}\n")
    assert answers == json.loads(_file(name).read_text())
