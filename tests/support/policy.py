"""The simulated Shoot behind the chart's ValidatingAdmissionPolicy. `tests/cluster` runs the real one."""

from tests.support.garden import Garden
from tests.support.objects import RECORD, block, workers

RELEASED = "shoot-admission/released"


class Guarded(Garden):
    """Fails if the policy could refuse what comes out of the mutator."""

    version = 0

    def _mutated(self, incoming):
        if not (stored := self.stored):
            return super()._mutated(incoming)
        self.version += 1
        self.stored = stored | {"metadata": stored["metadata"] | {"resourceVersion": str(self.version)}}
        mutated, self.stored = super()._mutated(incoming), stored
        if mutated["metadata"].get("annotations", {}).get(RELEASED) != str(self.version):
            assert not list(lost_settings(mutated, stored))
        return mutated


def lost_settings(new, old):
    """More than the policy looks for: it asks the record whose they are."""
    for name in workers(new).keys() & workers(old).keys() if RECORD in old["metadata"].get("annotations", {}) else ():
        if workers(new)[name]["machine"]["type"] == workers(old)[name]["machine"]["type"]:
            before, after = (block(each, name) or {} for each in (old, new))
            for section in ("kubeReserved", "evictionHard"):
                yield from before.get(section, {}).keys() - after.get(section, {}).keys()
