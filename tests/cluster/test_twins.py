"""The twin test through the API server and kubectl: on CRDs, or on the real Gardener where there is one."""

import json
import os
import random

import pytest

from dev.webhook import Webhook
from tests.support.kubectl import VERBS, RealShoot
from tests.support.objects import RECORD, profile
from tests.support.twins import NANO, Twins, random_settings

HISTORIES = int(os.environ.get("TWIN_HISTORIES", 3))


class Landscape:
    """One configuration for each history. Only Shoots with its label reach its mutator; all reach its validator."""

    def __init__(self, plane, seed, replace):
        self.plane, self.was_damaged = plane, False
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
        self.plane.kubectl(
            "replace", "-f", "-", stdin=profile(overrides, machineTypes=[NANO, *profile()["spec"]["machineTypes"]])
        )

    def reconfigure(self, settings):
        pass

    def damage(self, record):
        """Past the webhook, which a change of labels does not call."""
        label, path = "/metadata/labels/mutate", f"/metadata/annotations/{RECORD.replace('/', '~1')}"
        if RECORD in self.ours.stored["metadata"].get("annotations", {}):
            for each in (
                {"path": label, "value": "no"},
                {"path": path, "value": record},
                {"path": label, "value": "true"},
            ):
                assert self.ours.patch({"op": "add", **each})
            self.was_damaged = True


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
        twins = Twins(seed, landscape.ours, landscape.twin, landscape)
        assert twins.run(steps=int(os.environ.get("TWIN_STEPS", 15))) > 0, landscape.twin.warnings
        record_property("updates", twins.updates)
