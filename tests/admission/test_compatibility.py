"""No stored pool changes through an upgrade from an earlier release, beside it, or after a rollback to it."""

import copy
import json
import subprocess
import sys
import tarfile
from functools import cache
from io import BytesIO

import pytest

from dev import ROOT
from tests.admission.test_promises import history, landscape_of
from tests.support.garden import Garden
from tests.support.gardener import clone, replaced
from tests.support.objects import RECORD, REFRESH, block, workers
from tests.support.twins import DAMAGED, assign, export_of
from webhook.admission.mutation import Mutation, mutate

RELEASES = {"2885bfd": "profile", "26548d2": "profile_reader"}
"""Each with its module that reads profiles."""
HISTORIES = range(60)
REPLICA = """
import json, sys
from webhook.admission.mutation import mutate
from webhook.admission.submission import Submission
from webhook.model.config import Config
from webhook.model.READER import read_profile
from webhook.model.shoot import Shoot
for line in sys.stdin:
    new, old, profile, config = json.loads(line)
    profile = read_profile(profile)
    submission = Submission(Shoot.of(new), profile, old and Shoot.of(old), profile)
    print(json.dumps(mutate(submission, Config.read(config)).patch), flush=True)
"""


@pytest.fixture(scope="module", params=RELEASES)
def released(request, tmp_path_factory):
    """For a simulated garden and its settings, a function that stands in for `mutate`."""
    release, program = request.param, REPLICA.replace("READER", RELEASES[request.param])
    archive = subprocess.run(["git", "archive", release, "webhook"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout does not have {release}")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", program], cwd=folder, **pipes) as process:

        def replica(garden):
            def old_mutate(submission, config, _today):
                settings = config.model_dump(
                    exclude_none=True, mode="json", by_alias=True, include={"feature_gates", "reservation", "max_pods"}
                )
                shoots = submission.shoot.document(), submission.old and submission.old.document()
                print(json.dumps([*shoots, garden.profile_document, settings]), file=process.stdin, flush=True)
                return Mutation(json.loads(process.stdout.readline()))

            return old_mutate

        replica.release = release
        yield replica


def resized(garden):
    manifest = clone(garden.manifest)
    for worker in workers(manifest).values():
        worker["maximum"] += 1
    return garden.send(manifest)


def blocks(document):
    return {name: block(document, name) for name in workers(document)}


def record(document):
    text = document["metadata"].get("annotations", {}).get(RECORD, "{}")
    return {} if text in DAMAGED else json.loads(text)


finished = cache(history)


@pytest.mark.parametrize("replace", [False, True])
def test_an_upgrade_changes_no_pool(released, replace):
    fields = set()
    for seed in HISTORIES:
        garden = landscape_of(seed).ours
        garden.mutate, garden.conditions = released(garden), False
        garden.configure(reservation={"replaceGardenerDefault": replace, "mode": "Auto"})
        for manifest in finished(seed).manifests:
            if RECORD not in manifest["metadata"].get("annotations", {}):
                garden.offer(manifest)
        if garden.stored:
            before, garden.mutate = garden.send(garden.manifest), mutate
            garden.set_overrides({"*": {"cpu": "1"}}, **garden.profile_document["spec"])
            assert blocks(garden.send(garden.manifest)) == blocks(before), seed
            fields.update(*record(before).get("pools", {}).values())
    assert {"owned", "created"} <= fields


def ready_to_roll_back(garden, twins, release):
    """The steps of the changelog. They concern faults that the earlier release has with its own records too."""
    if twins.was_damaged:
        garden.send(assign(clone(garden.manifest), ("metadata", "annotations", REFRESH), "all@readable"))
    if twins.exported and (twins.is_guessing or release == "2885bfd"):
        garden.manifest = export_of(garden.stored)
    return garden.stored


def test_replicas_side_by_side_and_a_rollback_replace_no_node(released):
    fields = set()
    for seed in HISTORIES:
        if (garden := copy.copy(finished(seed).twins.ours)).stored:
            garden.configure(reservation={"replaceGardenerDefault": True, "mode": "Auto"})
            garden.set_overrides({"*": {"cpu": "1"}}, **garden.profile_document["spec"])
            before = ready_to_roll_back(garden, finished(seed).twins, released.release)
            fields |= record(before).keys()
            for turn, replica in enumerate((released(garden), mutate, released(garden), released(garden), mutate)):
                garden.mutate = replica
                assert replaced(before, resized(garden)) == set(), (seed, turn)
    assert {"pools", "refreshes", "rollout", "running", "undo"} <= fields


def test_a_record_of_26548d2_with_all_its_fields():
    fixture = json.loads((ROOT / "tests/fixtures/shoot-record-v1-all-fields.json").read_text())
    garden = Garden(reservation={"formula": "eks"})
    garden.stored = stored = fixture["stored"]
    assert {"former", "pinned"} <= set().union(*record(stored)["pools"].values())
    assert (garden.send(fixture["manifest"]), garden.warnings) == (stored, [])
    assert (garden.submit(stored), garden.warnings) == (stored, [])
    for each in (stored, fixture["manifest"]):
        moved = clone(each)
        moved["spec"]["kubernetes"]["kubelet"]["registryBurst"], garden.stored = 3, stored
        assert [own["registryBurst"] for own in blocks(garden.submit(moved)).values()] == [3, 2]
