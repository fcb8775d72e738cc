import gc
import os

import pytest
from hypothesis import HealthCheck, settings

from dev import ROOT
from dev.programs import MissingProgramError, require
from webhook.admission.sizing import formulas, wanted

# Most of a run is processor time. The tests and the Go programs that they start have memory to spare for that.
gc.set_threshold(100_000)
os.environ.setdefault("GOGC", "400")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
pytest.register_assert_rewrite("tests.support")
pytest_plugins = ["tests.support.commands", "tests.support.planes", "tests.support.viewer"]


@pytest.fixture(scope="session")
def programs():
    def find(*names):
        try:
            return require(*names)
        except MissingProgramError as error:
            if os.environ.get("CI"):
                pytest.fail(str(error))
            pytest.skip(f"NOT TESTED against the real program: {error}")

    return find


@pytest.fixture(scope="session")
def public_data():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real profiles and Shoots of ../shared/data are not here")
    return folder


@pytest.fixture(autouse=True)
def _no_remembered_formulas():
    """A result from an earlier test would hide a mutant."""
    formulas.reserve.cache_clear()
    wanted.formula_memory.cache_clear()


def pytest_collection_modifyitems(items):
    """The longest file starts first, so that no process is left alone with it at the end."""
    items.sort(key=lambda item: not item.nodeid.startswith("tests/features/rollout/test_budgets.py"))
