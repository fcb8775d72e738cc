"""Two simulated Shoots in one landscape, for the twin test."""

import copy
import json
from functools import lru_cache

from tests.support.garden import Garden
from tests.support.objects import config, profile
from webhook.admission.mutation import Mutation
from webhook.admission.validation import Validator
from webhook.model.profile_reader import read_profile

NANO = {"name": "t3.nano", "cpu": "2", "gpu": "0", "memory": "1280Mi"}
"""Room for the stamp, but not for the `eks` formula."""
COULD_BE_OURS = ("70m", "80m", "1Gi", "1100Mi", "1932735283", "20k", 14, 110)
"""Of the values that users give in these tests, those that a formula or an override gives too."""


def with_nano(overrides):
    return profile(overrides, machineTypes=[NANO, *profile()["spec"]["machineTypes"]])


@lru_cache(maxsize=1024)
def _configured(settings):
    found = config(**json.loads(settings))
    return found, Validator(found)


@lru_cache
def _profile(overrides):
    document = with_nano(json.loads(overrides))
    return document, read_profile(document)


class Landscape:
    could_be_ours = COULD_BE_OURS

    def __init__(self, client, settings, stamp=True, garden=Garden):
        self.ours, self.twin = (garden(client, gardener_defaults=True, stamp=stamp, conditions=True) for _ in range(2))
        self.twin.mutate = lambda *_: Mutation()
        self.set_overrides({})
        self.reconfigure(settings)

    def fork(self):
        landscape = copy.copy(self)
        landscape.ours, landscape.twin = copy.copy(self.ours), copy.copy(self.twin)
        return landscape

    def set_overrides(self, overrides):
        self.overrides = overrides
        for garden in (self.ours, self.twin):
            garden.profile_document, garden.profile = _profile(json.dumps(overrides))

    def reconfigure(self, settings):
        self.settings = settings
        for garden in (self.ours, self.twin):
            garden.config, garden.validator = _configured(json.dumps(settings))
