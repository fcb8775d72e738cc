"""The twin test through the API server and kubectl: on CRDs, or on the real Gardener where there is one."""

import json
import os
import random
from contextlib import suppress

import pytest

from dev.webhook import Webhook
from tests.support.histories import History, random_settings
from tests.support.kubectl import VERBS, NoWayBackError, RealShoot
from tests.support.landscape import COULD_BE_OURS, with_nano

HISTORIES = int(os.environ.get("TWIN_HISTORIES", 3))


class Landscape:
    """One configuration for each history. Only Shoots with its label reach its mutator; all reach its validator."""

    could_be_ours = COULD_BE_OURS

    def __init__(self, plane, seed, replace):
        self.plane = plane
        self.settings = random_settings(random.Random(seed)) | {"on": True, "rules": {}}
        self.settings["reservation"] |= {
            "mode": ["Initial", "Auto", "Recreate"][seed // 3 % 3],
            "replaceGardenerDefault": replace,
        }
        client = list(VERBS)[seed % 3]
        self.ours = RealShoot(plane, client, f"ours-{seed}-{replace:d}", {"mutate": "true"})
        self.twin = RealShoot(plane, client, f"twin-{seed}-{replace:d}")
        self.set_overrides({})

    def config(self):
        settings = dict(self.settings)
        gates = {"KubeReservedDefaults": settings.pop("on"), "MaxPodsDefaults": settings.pop("pods")}
        return {**settings, "featureGates": gates}

    def set_overrides(self, overrides):
        self.plane.kubectl("replace", "-f", "-", stdin=with_nano(overrides))

    def reconfigure(self, settings):
        pass


@pytest.mark.parametrize("seed", range(HISTORIES))
@pytest.mark.parametrize("replace", [False, True])
def test_the_twins(landscape_plane, seed, replace, record_property):
    plane, landscape = landscape_plane, Landscape(landscape_plane, seed, replace)
    (config := plane.folder / f"twins-{seed}.json").write_text(json.dumps(landscape.config()))
    with Webhook(
        plane.folder, f"--config={config}", f"--kubeconfig={plane.kubeconfig}", *plane.certificates.flags
    ) as webhook:
        plane.register(webhook.ready().port, plane.certificates.ca, mutating_label="mutate")
        plane.wait_for_webhooks()
        history = History(seed, landscape, may_confine=bool(plane.gardener))
        with suppress(NoWayBackError):  # Only the twin took an update, for a reason that the oracle has accepted.
            history.run(steps=int(os.environ.get("TWIN_STEPS", 15)))
        assert history.twins.updates > 0, landscape.twin.warnings
        record_property("updates", history.twins.updates)
