import json
import re
from xml.etree import ElementTree

import pytest
import yaml
from click.testing import CliRunner

from tests.support.garden import Garden, fields_of
from tests.support.gardener import clone
from tests.support.objects import (
    EXAMPLES,
    LARGE,
    OVERRIDES,
    PROFILE_FILE,
    REFRESH,
    STATIC,
    A,
    B,
    namespaced_profile,
    pool,
    profile,
    reserved,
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
            f"plan -o {output} --config {write('defaults.yaml', '')}",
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


OPERATION, LATER = "gardener.cloud/operation", "maintenance.gardener.cloud/operation"
CONFINED = {"confineSpecUpdateRollout": True, "timeWindow": {"begin": "220000+0000", "end": "230000+0000"}}
WINDOW = "in the maintenance window, 22:00 to 23:00 UTC"


@pytest.mark.parametrize(
    ("annotations", "when", "a", "b"),
    [
        ({OPERATION: "reconcile"}, "now", "resize", "keep"),
        ({OPERATION: "rollout-workers=b"}, "now", "resize", "replace"),
        ({OPERATION: "rotate-ca-start-without-workers-rollout"}, "now", "resize", "keep"),
        ({OPERATION: "maintain"}, "now", "may-replace", "may-replace"),
        ({OPERATION: "retry"}, WINDOW, "resize", "keep"),
        ({OPERATION: "force-in-place-update"}, WINDOW, "resize", "keep"),
        ({LATER: "rotate-credentials-start"}, WINDOW, "replace", "replace"),
        ({LATER: "reconcile; rollout-workers=b"}, WINDOW, "resize", "replace"),
        ({LATER: "rotate-ssh-keypair"}, WINDOW, "resize", "keep"),
    ],
)
def test_an_operation_on_a_confined_shoot(plan, annotations, when, a, b):
    new = manifest(worker(maximum=5), worker("b"), maintenance=CONFINED, annotations=annotations)
    result = plan(new, manifest(worker(), worker("b"), maintenance=CONFINED))
    [found] = result.data["shoots"]
    assert (found["takesEffect"], actions(result)) == (when, {"a": a, "b": b})
    assert any("earlier changes that wait" in each for each in found["notes"]) == (when == "now")


def test_a_maintenance_operation_waits_and_the_rest_does_not(plan, run):
    window, later = {"timeWindow": CONFINED["timeWindow"]}, {LATER: "rotate-ca-start"}
    for new, when in ((worker(), WINDOW), (worker(maximum=5), "now")):
        result = plan(manifest(new, maintenance=window, annotations=later), manifest(maintenance=window))
        [found] = result.data["shoots"]
        assert (found["takesEffect"], actions(result)) == (when, {"a": "replace"})
        assert found["pools"][0]["reasons"][0] == "a credentials rotation starts in the next maintenance window"
    assert "nodes are replaced" in run("check new.yaml --old old.yaml").stdout


@pytest.mark.parametrize("key", [OPERATION, LATER])
def test_an_operation_that_stays_in_git_may_act_again(plan, key):
    both = manifest(worker(), worker("b"), annotations={key: "rollout-workers=b"})
    assert actions(plan(both, both, "--fail-on-disruption", status=3)) == {"a": "keep", "b": "may-replace"}
    assert actions(plan(both, dump(manifest(worker(), worker("b")), last=both))) == {"a": "keep", "b": "replace"}


def test_a_reconcile_that_stays_in_git_is_a_change(plan):
    both = manifest(maintenance=CONFINED, annotations={OPERATION: "reconcile"})
    [found] = plan(both, both).data["shoots"]
    assert (found["action"], found["takesEffect"]) == ("update", "now")


def test_a_shoot_that_stays_as_it_is_is_not_refused_for_its_profile(plan, write):
    stored, lowered = manifest(worker(minimum=3)), write("p.yaml", profile(limits={"maxNodesTotal": 2}))
    assert plan(stored, stored, profiles=lowered).data["shoots"][0]["action"] == "unchanged"
    assert denials(plan(manifest(worker(minimum=3, maximum=4)), stored, profiles=lowered, status=1)) == [
        "gardener-capacity"
    ]


@pytest.mark.parametrize("old", [manifest(worker(kubernetes={"version": 1.33})), manifest(annotations=["a"])])
def test_a_change_can_repair_a_field_of_the_wrong_type(plan, old):
    assert plan(manifest(worker(kubernetes={"version": "1.33.5"})), old).data["shoots"][0]["allowed"]


def test_gardeners_defaults_in_a_shoot_that_was_sent_whole_are_no_change(plan):
    stored = dump(manifest(worker(), worker("b", kubelet={"cpuManagerPolicy": "static"}), purpose="evaluation"))
    stored["metadata"]["managedFields"] = [{"operation": "Update", "fieldsV1": fields_of(stored)}]
    result = plan(manifest(worker(maximum=9), worker("b")), stored)
    assert (actions(result), result.data["shoots"][0]["unjudged"]) == ({"a": "resize", "b": "replace"}, [])


@pytest.mark.parametrize(
    ("edit", "path"),
    [
        ({"apiVersion": "core.gardener.cloud/v1alpha1"}, "apiVersion"),
        (manifest(metadata={"resourceVersion": "6"}), "metadata.resourceVersion"),
        (manifest(metadata={"finalizers": ["a b"]}), "metadata.finalizers"),
    ],
)
def test_a_shoot_with_an_unjudged_path_is_not_unchanged(plan, edit, path):
    text = plan(manifest() | edit, dump(manifest(), last=manifest()), output="text").stdout
    assert (f"only the server can judge {path}\n" in text, "1 update" in text) == (True, True)


def test_a_wrong_type_replaces_no_pool(plan):
    assert actions(plan(manifest(worker(maximum="3")), manifest(), status=1)) == {}


def test_a_denied_profile_is_no_denied_shoot(plan):
    text = plan(yaml.safe_dump_all([manifest(), profile("{")]), manifest(), status=1, output="text").stdout
    assert text.endswith("Shoots: 1 unchanged. Pools: no change. Profiles: 1 denied.\n")


IDENTITY = {"zoned": True, "identity": {"name": "one", "resourceGroup": "rg"}, "networks": {"workers": "10.0.0.0/16"}}


@pytest.mark.parametrize(
    ("provider", "edit", "action"),
    [
        ("azure", {"identity": {"name": "two", "resourceGroup": "rg"}}, "replace"),
        ("azure", {"identity": {"name": "one", "resourceGroup": "other"}}, "replace"),
        ("azure", {"identity": None}, "replace"),
        ("azure", {"identity": {**IDENTITY["identity"], "acrAccess": True}}, "keep"),
        ("azure", {"networks": {"zones": [{"name": 1}]}}, "may-replace"),
        ("gcp", {"networks": {}}, "keep"),
        ("metal", {"networks": {}}, "may-replace"),
    ],
)
def test_the_infrastructure_can_replace_nodes(plan, write, provider, edit, action):
    new, old = (
        manifest(provider={"type": provider, "infrastructureConfig": IDENTITY | each, "workers": [worker()]})
        for each in (edit, {})
    )
    assert actions(plan(new, old, profiles=write("p.yaml", profile(type=provider)))) == {"a": action}


@pytest.mark.parametrize(
    ("old", "new", "action", "why"),
    [
        (manifest(), manifest(worker(kubelet={"maxPods": 60})), "may-replace", "is not adopted"),
        (manifest(worker(kubelet={"maxPods": 60})), manifest(), "may-replace", "is not adopted"),
        (manifest(), manifest(kubelet={"kubeReserved": {"memory": "1932735283"}}), "may-replace", "is not adopted"),
        (
            manifest(worker(kubelet={"maxPods": 60})),
            manifest(worker(kubelet={"maxPods": 60}), kubelet={"kubeReserved": {"cpu": "1"}}),
            "may-replace",
            "is adopted",
        ),
        (manifest(), manifest(kubelet={"kubeReserved": {"cpu": "1"}}), "replace", "kubeReserved.cpu"),
        (manifest(), manifest(kubelet={"registryBurst": 9}), "keep", ""),
    ],
)
def test_a_manifest_does_not_show_whether_a_pool_is_adopted(plan, old, new, action, why):
    [found] = plan(new, old).data["shoots"][0]["pools"]
    assert (found["action"], why in "".join(found["reasons"])) == (action, True)


@pytest.mark.parametrize("replace", [False, True])
def test_a_user_who_asks_for_1gi_gets_it(plan, write, replace):
    flags = "--config", write("c.yaml", {"reservation": {"replaceGardenerDefault": replace}})
    old, new = (manifest(kubelet={"kubeReserved": {"memory": each}}) for each in ("2Gi", "1Gi"))
    for stored in (old, dump(old, last=old), None):
        [found] = plan(new, stored, *flags).data["shoots"][0]["pools"]
        assert found["allocatable"]["after"]["memoryBytes"] == 7945689497 - (1024 + 100) * 2**20


def test_a_value_that_server_side_apply_drops_is_the_stamp_again(plan):
    garden = Garden("server-side", gardener_defaults=True, stamp=True)
    stored = dump(garden.send(manifest(kubelet={"kubeReserved": {"memory": "2Gi"}})))
    assert "kubeReserved.memory changes from 2Gi to 1.8Gi" in plan(manifest(), stored, output="text").stdout


def test_a_deleted_manifest_is_a_disruption_and_a_shoot_that_only_a_dump_has_is_none(plan):
    other, flag = manifest(name="t"), "--fail-on-disruption"
    result = plan("", other, flag, status=3)
    assert (actions(result), result.data["summary"]["disruptive"]) == ({"a": "remove"}, True)
    assert "garden-demo/t: absent" in plan("", other, flag, output="junit", status=3).stderr
    plan("", manifest(provider={"type": "aws"}), flag, status=3)
    assert actions(plan("", dump(other), flag)) == {}


TAINTED = worker(taints=[{"key": "a", "effect": "NoSchedul"}], kubelet={"podPidsLimit": 10, "maxPods": 9})
POOL_0 = "spec.provider.workers[0]"


@pytest.mark.parametrize("stored", [manifest(), dump(manifest(), last=manifest())])
@pytest.mark.parametrize(
    ("new", "paths"),
    [
        (manifest(worker(type="r6i.4xlarge", machine=OLDER_IMAGE, minimum=2, maximum=9)), []),
        (manifest(annotations={REFRESH: "all"}), []),
        (manifest(worker(), worker("b", zones=[B])), []),
        (manifest(TAINTED), [f"{POOL_0}.taints", f"{POOL_0}.kubernetes.kubelet.podPidsLimit"]),
        (manifest(kubelet={"podPidsLimit": 10}), ["spec.kubernetes.kubelet.podPidsLimit"]),
        (manifest(worker(frobnicate=1)), [f"{POOL_0}.frobnicate"]),
        (manifest(version="1.34.3", purpose="fun"), ["spec.purpose", "spec.kubernetes.version"]),
    ],
)
def test_what_only_the_server_can_judge(plan, stored, new, paths):
    assert plan(new, stored).data["shoots"][0]["unjudged"] == paths
    for output in ("text", "markdown", "sarif"):
        lines = [line for line in plan(new, stored, output=output).output.splitlines() if "only the server" in line]
        assert [all(path in line for path in paths) for line in lines] == [True] * bool(paths)


@pytest.mark.parametrize(
    "relaxed",
    [
        {"rules": {"machine-type-unknown": "warn"}},
        {"featureGates": {"WorkerPoolValidation": False}},
        {"exceptions": [{"rules": ["machine-type-unknown"]}]},
        {"scopes": [{"match": {}, "rules": {"machine-type-unknown": "off"}}]},
    ],
)
def test_relaxing_a_rule_does_not_relax_gardener(plan, write, relaxed):
    for name, paths in (("m6i.lrage", [f"{POOL_0}.machine.type"]), ("m6i.xlarge", [])):
        result = plan(manifest(worker(type=name)), manifest(), "--config", write("c.yaml", relaxed))
        assert result.data["shoots"][0]["unjudged"] == paths


def test_the_old_names_end_with_1_34(plan):
    def named(version, **more):
        return manifest(version=version, cloudProfile=None, cloudProfileName="example", **more)

    def found(result):
        findings = result.data["shoots"][0]["findings"]
        return [(each["action"], each["field"]) for each in findings if each["rule"] == "gardener-retired-field"]

    binding, name = {"secretBindingName": "account"}, "spec.cloudProfileName"
    upgrade = plan(named("1.34.3", **binding), named("1.33.5", **binding), status=1)
    assert found(upgrade) == [("deny", "spec.secretBindingName"), ("warn", name)]
    assert found(plan(named("1.33.5", **binding), None)) == []
    again = manifest(version="1.34.3", cloudProfileName="example")
    assert found(plan(again, again, status=1)) == found(plan(again, None, status=1)) == [("deny", name)]


def test_a_machine_types_own_field_counts_only_where_a_server_has_kept_it(run, write):
    document = profile()
    document["spec"]["machineTypes"][2]["kubeReserved"] = {"memory": "3Gi"}
    files = write("s.yaml", manifest()), write("p.yaml", document)
    assert "memory=3Gi (override)" in run("check", *files, profiles=None).stdout

    on_shoot, on_profile = run("check --gardener -o json", *files, profiles=None, status=1).data["results"]
    assert reserved(on_shoot["object"]) == LARGE
    assert [(each["action"], each["field"]) for each in (*on_shoot["findings"], *on_profile["findings"])] == [
        ("warn", f"{POOL_0}.machine.type"),
        ("deny", "spec.machineTypes[2].kubeReserved"),
    ]
    assert OVERRIDES in on_profile["findings"][0]["message"]
    assert "[gardener-unknown-field]" in run("check --gardener s.yaml", profiles="p.yaml").stdout

    document["metadata"]["resourceVersion"] = "7"
    assert "memory=3Gi (override)" in run("check --gardener s.yaml", profiles=write("p.yaml", document)).stdout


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
        (manifest(worker(maxSurg=2)), "unknown-field"),
        (manifest(worker(kubelet={"evictionSoft": {"memoryAvailble": "1Gi"}})), "unknown-field"),
        (manifest(kubelet={"podPIDsLimit": 200}), "unknown-field"),
        (manifest(annotations={OPERATION: "rollout-workers=b"}), "operation"),
        (manifest(annotations={LATER: "rotate-rollout-workers=a,b"}), "operation"),
        (manifest(worker(machineControllerManager={"autoPreserveFailedMachineMax": 3})), "capacity"),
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
        (old | {"metadata": old["metadata"] | {"annotations": {OPERATION: "rollout-workers=*"}}}, old),
        (old | {"spec": old["spec"] | {"systemComponents": {"nodeLocalDNS": {"enabled": True}}}}, old),
        (in_place(volume=VOLUME | {"size": "60Gi"}), old),
    ):
        assert denials(plan(new, stored, profiles=profiles, status=1)) == ["gardener-in-place"]

    manual, static = {"updateStrategy": "ManualInPlaceUpdate"}, {"cpuManagerPolicy": "static"}
    text = plan(
        manifest(worker(**manual), kubelet=static), manifest(worker(**manual)), profiles=profiles, output="text"
    )
    assert "each node waits until you label it" in text.stdout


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


@pytest.mark.parametrize(("generation", "action", "status"), [(1, "keep", 0), (2, "replace", 3)])
def test_an_edit_that_is_taken_back_before_the_window_replaces_nothing(plan, generation, action, status):
    garden, confined = Garden(gardener_defaults=True, stamp=True), {"confineSpecUpdateRollout": True}
    garden.send(running := manifest(worker(machine=OLDER_IMAGE), maintenance=confined))
    garden.act()
    stored = dump(garden.send(manifest(worker(type="r6i.4xlarge", machine=OLDER_IMAGE), maintenance=confined)))
    stored["metadata"]["generation"] = generation
    assert actions(plan(running, stored, "--fail-on-disruption", status=status)) == {"a": action}


def test_no_gate_rests_on_the_defaults(run, write):
    files = write("s.yaml", manifest()), "--old", "s.yaml", "--feature-gates=KubeReservedDefaults=true"
    assert "shoot-admission config" in run("plan --fail-on-disruption", *files, status=2).stderr


def test_a_manifest_need_not_name_the_profile_that_the_stored_shoot_keeps(run, write):
    manifest = shoot(pool(maximum=5))
    del manifest["spec"]["cloudProfile"]
    stored = write("stored.yaml", shoot(metadata={"uid": "1"}))
    [found] = run("plan -o json", write("new.yaml", manifest), "--old", stored, status=None).data["shoots"]
    assert [each["rule"] for each in found["findings"] if each["action"] == "deny"] == []
