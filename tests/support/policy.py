"""The simulated Shoot behind the chart's ValidatingAdmissionPolicy. `tests/cluster` runs the real one."""

import json

from tests.support.garden import Garden
from tests.support.objects import RECORD, reserved, workers


class Guarded(Garden):
    """Fails if the policy could refuse what comes out of the mutator."""

    version = 0

    def _mutated(self, incoming):
        if not (stored := self.stored):
            return super()._mutated(incoming)
        self.version += 1
        self.stored = stored | {"metadata": stored["metadata"] | {"resourceVersion": str(self.version)}}
        mutated, self.stored = super()._mutated(incoming), stored
        released = f'"released":"{self.version}"' in mutated["metadata"].get("annotations", {}).get(RECORD, "")
        assert released or not list(lost_values(mutated, stored))
        return mutated


def lost_values(new, old):
    try:
        record = json.loads(old["metadata"]["annotations"][RECORD])
    except (KeyError, ValueError):
        return
    for section in ("pools", "undo") if isinstance(record, dict) and record.get("v") == 1 else ():
        for name in workers(new).keys() & workers(old).keys() & set(record.get(section, ())):
            if workers(new)[name]["machine"]["type"] == workers(old)[name]["machine"]["type"]:
                gone = (reserved(old, name) or {}).keys() - (reserved(new, name) or {}).keys()
                yield from gone & record[section][name].get("owned", {}).keys()
