import json
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from click.testing import CliRunner

from dev import ROOT
from tests.support.gardener import clone
from tests.support.objects import (
    EXAMPLES,
    PROFILE_FILE,
    REFRESH,
    STATIC,
    A,
    B,
    namespaced_profile,
    pool,
    profile,
    shoot,
)
from webhook.cli.main import cli

VOLUME = {"type": "gp3", "size": "50Gi"}
OLDER_IMAGE = {"image": {"name": "gardenlinux", "version": "1877.2.0"}}


def worker(name="a", **more):
    return pool(name, **{"volume": VOLUME, **more})


def manifest(*pools, version="1.33.5", **more):
    return shoot(*(pools or [worker()]), kubernetes={"version": version}, **more)


def dump(document, last=None):
    stored = clone(document)
    stored["metadata"] |= {"uid": "1", "resourceVersion": "7"}
    stored["spec"]["kubernetes"].setdefault("kubelet", {}).setdefault("kubeReserved", STATIC)
    if last:
        stored["metadata"]["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": json.dumps(last)}
    return stored


@pytest.fixture
def plan(run, write):
    def plan(new, old, *args, status=0, output="json", **more):
        return run(
            f"plan -o {output}",
            write("new.yaml", new),
            "--old",
            write("old.yaml", old or ""),
            *args,
            status=status,
            **more,
        )

    return plan


def actions(result):
    return {each["name"]: each["action"] for each in result.data["shoots"][0]["pools"]}


def denials(result):
    return [each["rule"] for each in result.data["shoots"][0]["findings"] if each["action"] == "deny"]


def test_each_action_of_a_pool(plan):
    old = manifest(*map(worker, ("kept", "gone", "larger", "fewer", "maybe")))
    new = manifest(
        worker("kept"),
        worker("larger", type="r6i.4xlarge"),
        worker("fewer", maximum=1),
        worker("maybe", providerConfig={"a": 1}),
        worker("new"),
    )
    result = plan(new, old, "--fail-on-disruption", "--prices", EXAMPLES / "prices.json", status=3)
    assert actions(result) == {
        "kept": "keep",
        "larger": "replace",
        "fewer": "resize",
        "maybe": "may-replace",
        "new": "add",
        "gone": "remove",
    }
    _, larger, fewer, *_ = result.data["shoots"][0]["pools"]
    assert fewer["nodes"] == {"before": {"minimum": 1, "maximum": 3}, "after": {"minimum": 1, "maximum": 1}}
    assert "takes up to 2 nodes away" in fewer["reasons"][0]
    assert larger["monthlyCost"]["after"] == {"minimum": 803, "maximum": 2409}
    assert (
        plan(new, old, output="text")
        .stdout.splitlines()[-1]
        .startswith("Plan: Shoots: 1 update. Pools: 1 add, 1 remove")
    )
    assert "pool-replaced" in plan(new, old, output="sarif").stdout
    assert "nodes are replaced" in ElementTree.fromstring(plan(new, old, output="junit").stdout).findtext(
        ".//system-out"
    )


@pytest.mark.parametrize("old", [manifest(), dump(manifest()), dump(manifest(), last=manifest())])
def test_an_older_shoot_is_unchanged(plan, old):
    assert plan(manifest(), old, "--fail-on-disruption").data["shoots"][0]["action"] == "unchanged"


def test_the_stamp_comes_back_only_where_the_plugin_is_on(plan):
    old = manifest(kubelet={"kubeReserved": STATIC})
    assert actions(plan(manifest(), old)) == {"a": "keep"}
    assert actions(plan(manifest(), old, "--no-gardener-stamp")) == {"a": "replace"}


def test_apply_keeps_what_others_wrote_and_removes_what_the_manifest_drops(plan):
    eviction = {"evictionHard": {"memoryAvailable": "1Gi"}}
    stored = manifest(worker(kubelet=eviction), worker("b", kubelet=eviction), worker("by-hand"))
    last = manifest(worker(), worker("b", kubelet=eviction))
    result = plan(manifest(worker(), worker("b")), dump(stored, last))
    assert actions(result) == {"a": "keep", "b": "replace", "by-hand": "keep"}


def test_a_refresh_is_known_from_a_dump_and_not_from_a_manifest(plan, write):
    old, flags = (
        manifest(worker(), worker("b")),
        ["--config", write("c.yaml", "reservation: {replaceGardenerDefault: true}")],
    )
    new = manifest(worker(), worker("b"), annotations={REFRESH: "b@1"})
    assert actions(plan(new, old, *flags, "--fail-on-disruption", status=3)) == {"a": "keep", "b": "may-replace"}
    assert actions(plan(new, dump(old, old), *flags)) == {"a": "keep", "b": "replace"}


def test_when_it_takes_effect(plan):
    window = {"confineSpecUpdateRollout": True, "timeWindow": {"begin": "220000+0100", "end": "230000+0100"}}
    old = manifest(maintenance=window)
    assert (
        "window, 21:00 to 22:00 UTC" in plan(manifest(worker(maximum=5), maintenance=window), old, output="text").stdout
    )
    [asleep] = plan(manifest(maintenance=window, hibernation={"enabled": True}), old).data["shoots"]
    assert (asleep["takesEffect"], asleep["pools"][0]["nodes"]["after"]["maximum"]) == ("now", 0)


def test_created_and_absent(plan):
    assert [each["action"] for each in plan(manifest(), manifest(name="t")).data["shoots"]] == ["create", "absent"]
    assert plan(manifest(), None).data["summary"]["shoots"]["create"] == 1
    assert plan("", manifest()).data["shoots"][0]["action"] == "absent"
    assert plan("a: [", manifest(), status=2).data["shoots"] == []


ZONES = {"networks": {"zones": [{"name": A}]}}


@pytest.mark.parametrize(
    ("new", "rule"),
    [
        (manifest(version="1.99"), "version-unknown"),
        (manifest(version="1.32.9"), "version-downgrade"),
        (manifest(worker(kubernetes={"version": "1.34.3"})), "version-skew"),
        (manifest(worker(machine={"image": {"name": "gardenlinx"}})), "image-unknown"),
        (manifest(worker(machine={"image": {"name": "gardenlinux", "version": "1"}})), "image-version"),
        (manifest(worker(volume=VOLUME | {"type": "gp9"})), "volume-type"),
        (manifest(worker(volume=VOLUME | {"size": "50G"})), "volume-unit"),
        (manifest(worker(), pool("b")), "aws-volume"),
        (manifest(worker(maxSurge=0)), "surge"),
        (manifest(worker(updateStrategy="AutoInPlaceUpdate")), "in-place"),
        (manifest(kubelet={"maxPods": 300}), "max-pods"),
        (
            manifest(provider={"type": "aws", "infrastructureConfig": ZONES, "workers": [worker(zones=[A, B])]}),
            "aws-zone",
        ),
    ],
)
def test_gardeners_checks_run_in_plan_and_on_request_in_check(plan, run, new, rule):
    assert denials(plan(new, manifest(), status=1)) == [f"gardener-{rule}"]
    assert f"[gardener-{rule}]" in run("check --gardener new.yaml --old old.yaml", status=1).stdout
    assert "[gardener-" not in run("check new.yaml --old old.yaml").stdout


def test_in_place_pools(plan, write):
    offer = profile()
    for each in offer["spec"]["machineImages"][0]["versions"]:
        each["inPlaceUpdates"] = {"supported": True, "minVersionForUpdate": "1877.2.0"}
    profiles = write("profile.yaml", offer)

    def in_place(**more):
        return manifest(worker(updateStrategy="AutoInPlaceUpdate", **more))

    old, newer = in_place(machine=OLDER_IMAGE), in_place(machine={"image": {"name": "gardenlinux", "version": "1877"}})
    assert actions(plan(newer, old, "--fail-on-disruption", profiles=profiles)) == {"a": "update-in-place"}
    for new, stored in (
        (old, newer),
        (in_place(type="m6i.xlarge"), old),
        (in_place(volume=VOLUME | {"size": "60Gi"}), old),
    ):
        assert denials(plan(new, stored, profiles=profiles, status=1)) == ["gardener-in-place"]


def test_a_namespaced_profile_extends_a_version(plan, write):
    expired = profile(kubernetes={"versions": [{"version": "1.33.5", "expirationDate": "2020-01-01T00:00:00Z"}]})
    own = namespaced_profile(kubernetes={"versions": [{"version": "1.33.5", "expirationDate": "2999-01-01T00:00:00Z"}]})
    profiles = write("profiles.yaml", yaml.safe_dump_all([expired, own]))
    assert denials(plan(manifest(), None, profiles=profiles, status=1)) == ["gardener-version-expired"]
    plan(manifest(worker(maximum=9)), manifest(), profiles=profiles)
    plan(manifest(cloudProfile={"kind": "NamespacedCloudProfile", "name": "own"}), None, profiles=profiles)


def test_a_tenants_text_stays_text_in_markdown(plan):
    hostile = "x`|\\|@all\n<img src=x>[a](b)"
    text = plan(manifest(worker(hostile), name=hostile), None, output="markdown", status=1).stdout
    assert not re.search(r"@all|<img|\]\(", re.sub("`[^`\n]*`", "", text))
    assert {len(re.findall(r"(?<!\\)\|", line)) for line in text.splitlines() if line.startswith("|")} == {6}


@pytest.mark.parametrize(
    "bad", [{"workers": [None, 3]}, {"workers": {"a": 1}}, {"workers": [{"name": [], "machine": None}]}, None]
)
def test_a_malformed_shoot_on_either_side_is_no_crash(run, write, bad):
    write("bad.yaml", manifest(provider=bad))
    write("good.yaml", manifest())

    for new, old in (("bad.yaml", "good.yaml"), ("good.yaml", "bad.yaml"), ("bad.yaml", "bad.yaml")):
        result = CliRunner().invoke(
            cli, ["plan", new, "--old", old, f"--profiles={PROFILE_FILE}"], catch_exceptions=False
        )
        assert "Plan:" in result.stdout


@pytest.fixture
def repository(write, programs, monkeypatch):
    folders = [Path(programs("kubectl")["kubectl"]).parent, Path(sys.executable).parent, os.environ["PATH"]]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    write("profiles/example.yaml", profile())
    write("admission.yaml", "{}")
    write("shoots/base/shoot.yaml", manifest())
    write("shoots/base/kustomization.yaml", {"resources": ["shoot.yaml"]})
    write("shoots/prod/kustomization.yaml", {"resources": ["../base"], "patches": [{"path": "shoot-patch.yaml"}]})
    write("shoots/chart/Chart.yaml", {"name": "chart"})
    write("shoots/chart/templates/shoot.yaml", "kind: {{ .Values.kind }}")

    def patch(version):
        head = {key: manifest()[key] for key in ("apiVersion", "kind", "metadata")}
        write("shoots/prod/shoot-patch.yaml", head | {"spec": {"kubernetes": {"version": version}}})

    patch("1.33.5")
    return patch


def test_a_repository_as_it_is(repository, run, write):
    repository("1.99.0")
    result = run("plan -o json shoots --old", write("empty.yaml", ""), status=1)
    [found] = result.data["shoots"]
    assert (found["file"], denials(result)) == ("shoots/base/shoot.yaml", ["gardener-version-unknown"])
    assert "helm template" in result.stderr
    assert "helm template" in run("check shoots/chart", status=2).stderr
    assert "1 Shoot" in run("check --changed shoots/prod/shoot-patch.yaml shoots/chart/templates/shoot.yaml").stdout
    assert "rendered.yaml:" in run("check - --stdin-filename rendered.yaml", stdin=json.dumps(manifest())).stdout


@pytest.mark.parametrize("recipe", ["github-actions", "gitlab-ci"])
@pytest.mark.parametrize(
    ("version", "status", "says"), [("1.33.5", 0, ""), ("1.34.3", 3, "replace"), ("1.99.0", 1, "gardener-version")]
)
def test_the_ci_recipes(repository, tmp_path_factory, recipe, version, status, says):
    git = "git -c user.name=CI -c user.email=ci@example.org -c commit.gpgsign=false"
    subprocess.run(f"git init -q && git add . && {git} commit -qm base", shell=True, check=True)
    repository(version)
    content, temporary = yaml.safe_load((ROOT / f"docs/ci/{recipe}.yaml").read_text()), tmp_path_factory.mktemp("ci")
    if recipe == "gitlab-ci":
        steps, report = content["plan"]["script"], Path("plan.xml")
    else:
        steps, report = [each["run"] for each in content["jobs"]["plan"]["steps"][3:]], temporary / "summary"
    environment = dict.fromkeys(("BASE", "CI_MERGE_REQUEST_DIFF_BASE_SHA"), "HEAD")
    environment |= {"RUNNER_TEMP": str(temporary), "TMPDIR": str(temporary), "GITHUB_STEP_SUMMARY": str(report)}
    done = subprocess.run(
        ["bash", "-ec", "\n".join(steps)], env=os.environ | environment, capture_output=True, text=True
    )
    assert (done.returncode, says in report.read_text()) == (status, True), done.stderr


def test_the_workflow_passes_actionlint(programs):
    done = subprocess.run(
        [programs("actionlint")["actionlint"], ROOT / "docs/ci/github-actions.yaml"], capture_output=True
    )
    assert done.returncode == 0, done.stdout
