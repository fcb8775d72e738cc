import pytest

from tests.features.rollout.fleet import serving

CONFIG = """
featureGates: {KubeReservedDefaults: true}
reservation: {replaceGardenerDefault: true}
scopes:
- {match: {selector: deployed-mode=Recreate}, reservation: {mode: Recreate}}
- {match: {selector: floor}, rules: {reservation-low: deny}}
"""


@pytest.fixture(scope="module")
def served(plane):
    with serving(plane, CONFIG, "--accept-risk=unknown,hibernated") as fleet:
        yield fleet


@pytest.fixture
def fleet(served):
    return served.emptied()
