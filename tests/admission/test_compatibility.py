"""No stored pool changes through an upgrade from the first release, beside it, or after a rollback to it."""

import json
import subprocess
import sys
import tarfile
from functools import cache
from io import BytesIO

import pytest

from dev import ROOT
from tests.admission.test_promises import Landscape, history
from tests.support.gardener import clone, replaced
from tests.support.objects import RECORD, block, workers
from webhook.admission.mutation import Mutation, mutate

RELEASE = "2885bfd"
REPLICA = """
import json, sys
from webhook.admission.mutation import mutate
from webhook.admission.submission import Submission
from webhook.model.config import Config
from webhook.model.profile import read_profile
from webhook.model.shoot import Shoot
for line in sys.stdin:
    new, old, profile, config = json.loads(line)
    profile = read_profile(profile)
    submission = Submission(Shoot.of(new), profile, old and Shoot.of(old), profile)
    print(json.dumps(mutate(submission, Config.read(config)).patch), flush=True)
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """For a simulated garden and its settings, a function that stands in for `mutate`."""
    archive = subprocess.run(["git", "archive", RELEASE, "webhook"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this checkout does not have {RELEASE}")
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", REPLICA], cwd=folder, **pipes) as process:

        def replica(garden):
            def old_mutate(submission, config):
                settings = config.model_dump(
                    mode="json", by_alias=True, include={"feature_gates", "reservation", "max_pods"}
                )
                settings["reservation"]["mode"] = settings["reservation"]["mode"].replace("Withdraw", "Off")
                shoots = submission.shoot.document(), submission.old and submission.old.document()
                print(json.dumps([*shoots, garden.profile_document, settings]), file=process.stdin, flush=True)
                return Mutation(json.loads(process.stdout.readline()))

            return old_mutate

        yield replica


def resized(garden):
    manifest = clone(garden.manifest)
    for worker in workers(manifest).values():
        worker["maximum"] += 1
    return garden.send(manifest)


def blocks(document):
    return {name: block(document, name) for name in workers(document)}


@cache
def plain_histories():
    """Without those in which the first release gives two results for one manifest."""
    histories = [(seed, history(seed)) for seed in range(60)]
    return [(seed, each) for seed, each in histories if not (each.unseen or each.landscape.was_damaged or each.over)]


def test_an_upgrade_changes_no_pool(released):
    owned = 0
    for seed, twins in plain_histories():
        garden = Landscape(seed).ours
        garden.mutate = released(garden)
        garden.configure(reservation={"replaceGardenerDefault": True, "mode": "Auto"})
        for manifest in [json.loads(each) for each in twins.log if each.startswith("{")][:12]:
            if RECORD not in manifest["metadata"].get("annotations", {}):
                garden.offer(manifest)
        if garden.stored:
            before, garden.mutate = garden.send(garden.manifest), mutate
            owned += RECORD in before["metadata"].get("annotations", {})
            garden.set_overrides({"*": {"cpu": "1"}}, **garden.profile_document["spec"])
            assert blocks(garden.send(garden.manifest)) == blocks(before), seed
    assert owned > 10


def test_replicas_side_by_side_and_a_rollback_replace_no_node(released):
    new_fields = set()
    for seed, twins in plain_histories():
        garden, before = twins.ours, twins.ours.stored
        garden.configure(reservation={"replaceGardenerDefault": True, "mode": "Auto"})
        garden.set_overrides({"*": {"cpu": "1"}}, **garden.profile_document["spec"])
        new_fields |= json.loads(before["metadata"].get("annotations", {}).get(RECORD, "{}")).keys()
        for replica in (released(garden), mutate, released(garden), released(garden), mutate):
            garden.mutate = replica
            assert replaced(before, resized(garden)) == set(), seed
    assert {"pools", "refreshes", "rollout"} <= new_fields
