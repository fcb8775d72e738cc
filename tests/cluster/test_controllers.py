"""Gardener's own controllers write Shoots through the webhook. Only gardenlet is a stand-in."""

import json
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from dev import gardener, gardenlet
from dev.control_plane import NAMESPACE, SHOOTS
from dev.generate import render_chart
from dev.process import wait_for
from dev.webhook import COMMAND, Webhook
from tests.support.gardener import replaced
from tests.support.objects import (
    LARGE,
    RECORD,
    REFRESH,
    ZONES,
    block,
    namespaced_profile,
    pool,
    profile,
    real_shoot,
    reserved,
    workers,
)

pytestmark = pytest.mark.skipif(
    not (gardener.API_SERVER and gardener.CONTROLLER_MANAGER),
    reason="GARDENER_APISERVER and GARDENER_CONTROLLER_MANAGER are not both set",
)

MODES = ("Auto", "Initial", "Withdraw")
CONFIG = {
    "featureGates": {"KubeReservedDefaults": True},
    "scopes": [{"match": {"selector": f"mode={mode}"}, "reservation": {"mode": mode}} for mode in MODES],
}
VERSIONS, PAST = ["1.34.3", "1.33.5", "1.33.4"], "2020-01-01T00:00:00Z"
OLDER_IMAGE, NEWER_IMAGE = ({"image": {"name": "gardenlinux", "version": each}} for each in ("1877.2.0", "1877.3.0"))
OVERRIDDEN = {**LARGE, "memory": "2Gi"}


class Landscape:
    """Only Shoots with the label `seen` reach the webhook, so that others can be older than it."""

    def __init__(self, plane):
        self.plane, self.config = plane, plane.folder / "config.json"
        self.config.write_text(json.dumps(CONFIG))

    def send(self, document, verb="apply"):
        return json.loads(self.plane.kubectl(verb, "-f", "-", "-o=json", stdin=document).stdout)

    def get(self, name):
        return json.loads(self.plane.request("GET", f"{SHOOTS}/{name}")[1])

    def running(self, name, *, older, adopted=None, mode="Initial", **spec):
        """With a profile of its own, the pools `older` from before the webhook, and the pool `adopted` from after."""
        self.send(profile({}, name=name, kubernetes={"versions": [{"version": each} for each in VERSIONS]}))
        manifest = real_shoot(*older, name=name, cloudProfile={"name": name}, **spec)
        wait_for(lambda: self.plane.request("POST", f"{SHOOTS}?dryRun=All", manifest)[0] == 201, "its profile")
        self.send(manifest)
        self.plane.kubectl("label", "shoot", name, "seen=true")
        if adopted:
            self.send(real_shoot(*older, adopted, name=name, cloudProfile={"name": name}, **spec))
        self.plane.kubectl("label", "shoot", name, f"mode={mode}")
        gardenlet.reconcile(self.plane, self.get(name))
        return self.get(name)

    def edit_profile(self, name, expired=()):
        """The override for memory becomes 2Gi, and some versions expire."""
        versions = [{"version": each} | ({"expirationDate": PAST} if each in expired else {}) for each in VERSIONS]
        self.send(profile({"m6i.large": {"memory": "2Gi"}}, name=name, kubernetes={"versions": versions}))
        probe = real_shoot(cloudProfile={"name": name}, metadata={"labels": {"seen": "true"}})
        wait_for(lambda: b'"memory":"2Gi"' in self.plane.request("POST", f"{SHOOTS}?dryRun=All", probe)[1], "the edit")

    def maintained(self, name):
        def done():
            shoot = self.get(name)
            assert shoot["status"].get("lastMaintenance", {}).get("state") != "Failed", shoot["status"]
            return shoot["metadata"]["generation"] > generation and shoot

        generation = self.get(name)["metadata"]["generation"]
        self.plane.kubectl("annotate", "shoot", name, "gardener.cloud/operation=maintain")
        return wait_for(done, "the maintenance")


def updating(versions=False, images=False, **more):
    """Outside its window, so that only the annotation starts a maintenance."""
    begin = datetime.now(UTC) + timedelta(hours=6)
    window = {"begin": f"{begin:%H}0000+0000", "end": f"{begin + timedelta(hours=1):%H}0000+0000"}
    return {"autoUpdate": {"kubernetesVersion": versions, "machineImageVersion": images}, "timeWindow": window, **more}


@pytest.fixture(scope="module")
def landscape(landscape_plane):
    plane, landscape = landscape_plane, Landscape(landscape_plane)
    plane.start_controllers(gardener.CONTROLLER_MANAGER)
    flags = f"--kubeconfig={plane.kubeconfig}", f"--config={landscape.config}", *plane.certificates.flags
    with Webhook(plane.folder, *flags).ready() as webhook:
        plane.register(webhook.port, plane.certificates.ca, label="seen")
        probe = real_shoot(metadata={"labels": {"seen": "true"}})
        wait_for(lambda: RECORD.encode() in plane.request("POST", f"{SHOOTS}?dryRun=All", probe)[1], "the webhook")
        yield landscape


@pytest.mark.parametrize(
    ("mode", "older", "adopted"), [("Auto", OVERRIDDEN, OVERRIDDEN), ("Initial", None, LARGE), ("Withdraw", None, None)]
)
def test_a_maintenance_that_moves_the_image(landscape, mode, older, adopted):
    name, pools = f"image-{mode.lower()}", [pool("older", machine=OLDER_IMAGE), pool("current")]
    before = landscape.running(
        name, older=pools, adopted=pool("adopted", machine=OLDER_IMAGE), mode=mode, maintenance=updating(images=True)
    )
    landscape.edit_profile(name)
    after = landscape.maintained(name)
    assert [reserved(after, each) for each in ("older", "adopted", "current")] == [older, adopted, None]
    assert replaced(before, after) == {"older", "adopted"}


@pytest.mark.parametrize("mode", MODES)
def test_a_maintenance_that_moves_only_a_patch_version(landscape, mode):
    name, spec = f"patch-{mode.lower()}", {"kubernetes": {"version": "1.33.4"}, "maintenance": updating(versions=True)}
    before = landscape.running(name, older=[pool("older")], adopted=pool("adopted"), mode=mode, **spec)
    landscape.edit_profile(name)
    after = landscape.maintained(name)
    assert (after["spec"]["kubernetes"]["version"], reserved(after, "adopted")) == ("1.33.5", LARGE)
    assert workers(after) == workers(before)


def test_a_forced_upgrade_of_a_shoot_that_breaks_our_rules(landscape):
    broken = [pool("a", minimum=0, zones=ZONES), pool("b", "r6i.4xlarge", minimum=0, ha="maybe")]
    landscape.running("forced", older=broken, kubernetes={"version": "1.33.5"}, maintenance=updating())
    landscape.edit_profile("forced", expired=["1.33.5", "1.33.4"])
    after = landscape.maintained("forced")
    assert (after["spec"]["kubernetes"]["version"], block(after, "b")) == ("1.34.3", None)
    as_new = real_shoot(*broken, metadata={"labels": {"seen": "true"}})
    assert "[system-pool]" in landscape.plane.kubectl("create", "-f", "-", stdin=as_new, check=False).stderr


def test_a_confined_shoot_gets_a_refresh_with_its_maintenance(landscape):
    maintenance = updating(images=True, confineSpecUpdateRollout=True)
    before = landscape.running("confined", older=[pool(machine=OLDER_IMAGE)], maintenance=maintenance)
    landscape.plane.kubectl("annotate", "shoot", "confined", f"{REFRESH}=all")
    waiting = landscape.get("confined")
    assert (reserved(waiting), waiting["metadata"]["generation"]) == (LARGE, before["metadata"]["generation"])
    landscape.edit_profile("confined")
    after = landscape.maintained("confined")
    assert (reserved(after), after["metadata"]["generation"]) == (LARGE, before["metadata"]["generation"] + 1)


@pytest.mark.parametrize(
    ("mode", "edit"), [("Initial", {"type": "r6i.4xlarge", "machine": OLDER_IMAGE}), ("Auto", {"machine": NEWER_IMAGE})]
)
def test_an_edit_that_is_taken_back_before_the_maintenance_and_after_it(landscape, mode, edit):
    def sent(**changes):
        pools = (pool(each, **changes) for each in ("older", "adopted"))
        stored = landscape.send(real_shoot(*pools, name=name, cloudProfile={"name": name}, maintenance=confined))
        return [reserved(stored, each) for each in ("older", "adopted")]

    name, confined = f"undo-{mode.lower()}", updating(confineSpecUpdateRollout=True)
    older, adopted = (pool(each, machine=OLDER_IMAGE) for each in ("older", "adopted"))
    landscape.running(name, older=[older], adopted=adopted, mode=mode, maintenance=confined)
    before = landscape.maintained(name)
    landscape.edit_profile(name)

    assert not {str(each) for each in sent(**edit)} & {"None", str(LARGE)}
    assert sent(machine=OLDER_IMAGE) == [None, LARGE]
    after = landscape.maintained(name)
    assert (workers(after), after["metadata"]["generation"]) == (workers(before), before["metadata"]["generation"] + 1)

    sent(**edit)
    landscape.maintained(name)
    assert sent(machine=OLDER_IMAGE) == [OVERRIDDEN, OVERRIDDEN]


def test_a_hibernation_schedule(landscape):
    spec = {"hibernation": {"schedules": [{"start": "* * * * *"}]}, "maintenance": updating()}
    before = landscape.running("asleep", older=[pool(minimum=0, zones=ZONES)], adopted=pool("b"), mode="Auto", **spec)
    landscape.edit_profile("asleep")
    wait_for(lambda: landscape.get("asleep")["spec"]["hibernation"].get("enabled"), "the next minute", seconds=90)
    after = landscape.get("asleep")
    assert (workers(after), reserved(after, "b")) == (workers(before), LARGE)


def test_a_namespaced_profile_from_its_creation_to_its_first_shoot(landscape):
    custom = {"name": "custom", "cpu": "4", "gpu": "0", "memory": "16Gi", "usable": True}
    own = namespaced_profile({"custom": {"cpu": "1"}}, machineTypes=[custom])
    own["metadata"]["labels"] = {"seen": "true"}
    landscape.send(own)
    manifest = real_shoot(
        *(pool(type="custom"), pool("gpu", "g5.2xlarge")),
        name="tenant",
        metadata={"labels": {"seen": "true"}},
        cloudProfile={"kind": own["kind"], "name": "own"},
        maintenance=updating(),
    )

    def created():
        status, body = landscape.plane.request("POST", SHOOTS, manifest)
        assert b"admission webhook" not in body, "Gardener took it, so the profile was reconciled"
        return status == 201 and json.loads(body)

    stored = wait_for(created, "the profile to be reconciled")
    assert reserved(stored) == {"cpu": "1", "memory": "2791728742", "pid": "20k"}
    assert reserved(stored, "gpu")["memory"] == "5Gi"


def test_the_rollout_goes_in_and_out_with_only_the_charts_rights(landscape, programs):
    programs("helm")
    plane, where = landscape.plane, ["-n", "shoot-admission"]
    before = landscape.running("fleet", older=[pool()], maintenance=updating())
    plane.kubectl("label", "shoot", "fleet", "wave=1")
    plane.kubectl("create", "namespace", "shoot-admission")
    rendered = render_chart("--set=rollout.enabled=true,rollout.apply=true", "-s", "templates/rollout.yaml")
    plane.kubectl("apply", *where, "-f", "-", stdin=rendered)
    token = plane.kubectl("create", "token", *where, "shoot-admission-rollout").stdout.strip()
    flags = [f"--kubeconfig={plane.write_kubeconfig('rollout', {'token': token})}", f"--config={landscape.config}"]
    flags += ["--accept-risk=unknown"]
    flags += ["--apply", "--ignore-windows", "--lease-namespace=shoot-admission", "-n", NAMESPACE, "-l", "wave=1"]

    for verb, expected in (([], LARGE), (["--withdraw"], None)):
        done = subprocess.run([*COMMAND, "rollout", *flags, *verb, "-o", "json"], capture_output=True, text=True)
        assert [each["state"] for each in json.loads(done.stdout)["shoots"]] == ["started"], done.stdout + done.stderr
        stored = landscape.get("fleet")
        assert reserved(stored) == expected
        gardenlet.reconcile(plane, stored)
    assert stored["spec"] == before["spec"]
