import json
import re
import shutil
import subprocess

import pytest
import yaml

from dev import ROOT, chart
from dev.generate import CHART, PLACEHOLDER_IMAGE, render_chart, values_schema
from dev.webhook import Webhook
from tests.support.chart import NAME, Helm, mount_config
from tests.support.objects import PROFILE_FILE
from webhook import __version__
from webhook.inputs.settings import load_config
from webhook.model.config import Config

RUNTIME = "--set=topology=runtime,garden.kubeconfigSecret=generic-token-kubeconfig,garden.tokenSecret=access"
ROLLOUT = "--set=rollout.enabled=true,rollout.apply=true,vpa.enabled=true"
EVERYTHING = "--set=certificates.mode=cert-manager,certificates.clientCASecret=callers,"
EVERYTHING += (
    "monitoring.dashboard=true,monitoring.prometheusOperator=true,networkPolicy.from[0].ipBlock.cidr=10.0.0.0/28"
)
SCRAPED = "networking.resources.gardener.cloud/from-all-garden-scrape-targets-allowed-ports"


@pytest.fixture(autouse=True)
def _helm(programs):
    programs("helm")


def objects(*args):
    """Those in kube-public have the same names as others."""
    found = (each for each in yaml.safe_load_all(render_chart(*args)) if each)
    prefixed = (("published " * (each["metadata"].get("namespace") == "kube-public"), each) for each in found)
    return {(prefix + each["kind"], each["metadata"]["name"]): each for prefix, each in prefixed}


def one(kind, *args):
    return objects(*args)[kind, "shoot-admission"]


def test_kustomize_installs_the_charts_defaults(plane):
    built = list(yaml.safe_load_all(plane.kubectl("kustomize", ROOT / "manifests").stdout))
    kept = list(yaml.safe_load_all((ROOT / "manifests/policy.yaml").read_text()))
    assert not any("Policy" in each["kind"] for each in built), "`kubectl delete -k` would take it along"
    assert {
        (each["kind"], each["metadata"]["name"]): each for each in built + kept if each["kind"] != "Namespace"
    } == objects("--set=publishConfig=false")
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == __version__


@pytest.mark.parametrize("values", ["--set=topology=single", RUNTIME, "--set=topology=garden", EVERYTHING, ROLLOUT])
def test_it_renders_the_same_twice_and_is_accepted(plane, values):
    assert render_chart(values) == render_chart(values)
    plane.kubectl("apply", "-f", ROOT / "manifests/namespace.yaml")
    for each in objects(values).values():
        if each["apiVersion"] not in ("cert-manager.io/v1", "monitoring.coreos.com/v1", "autoscaling.k8s.io/v1"):
            assert plane.kubectl("create", "--dry-run=server", "--validate=strict", "-f", "-", stdin=each).stderr == ""
        if each["kind"] == "Deployment":  # The namespace enforces the restricted standard, but only on pods.
            pod = {
                "apiVersion": "v1",
                "kind": "Pod",
                "metadata": each["metadata"],
                "spec": each["spec"]["template"]["spec"],
            }
            plane.kubectl("create", "--dry-run=server", "-f", "-", stdin=pod)


def test_rbac_has_no_wildcard_and_writes_only_to_named_objects():
    cluster_wide, namespaced = (one(kind)["rules"] for kind in ("ClusterRole", "Role"))
    assert "*" not in json.dumps(cluster_wide + namespaced)
    assert "secrets" not in json.dumps(cluster_wide)
    extension = "--set=gardener.virtualCluster.serviceAccount.name=a,gardener.virtualCluster.serviceAccount.namespace=b"
    rules = (rule for each in objects(ROLLOUT, extension).values() for rule in each.get("rules", ()))
    open_writes = [
        each for each in rules if "resourceNames" not in each and {*each["verbs"]} - {"get", "list", "watch"}
    ]
    assert [(*each["resources"], *each["verbs"]) for each in open_writes] == [
        ("shoots", "get", "list", "patch"),
        ("shoots/viewerkubeconfig", "create"),
        ("events", "create"),
    ]


def test_the_network_policy_admits_the_named_peers():
    policy = one("NetworkPolicy", EVERYTHING)["spec"]
    assert policy["podSelector"] == one("Deployment")["spec"]["selector"]
    assert policy["ingress"][0] == {"ports": [{"port": 9443}], "from": [{"ipBlock": {"cidr": "10.0.0.0/28"}}]}
    assert ("NetworkPolicy", "shoot-admission") not in objects() | objects(EVERYTHING, RUNTIME)


def test_a_bad_upgrade_leaves_the_old_pods_their_configuration(plane, programs, tmp_path):
    def template():
        return json.loads(plane.kubectl("get", "-n", NAME, "deployment", NAME, "-o=json").stdout)["spec"]["template"]

    def start(template):
        return Webhook(
            tmp_path, mount_config(template, tmp_path), f"--profiles={PROFILE_FILE}", *plane.certificates.flags
        )

    helm = Helm(programs("helm")["helm"], plane)
    helm.install("--set=config.selector=tier=a")
    old = template()
    helm.install("--set=config.selector=tier in (a")
    with start(template()) as new:
        assert new.popen.wait(60) == 2
    with start(old) as restarted:
        assert restarted.ready().status("/healthz") == 200
    assert "tier in (a" in plane.kubectl("get", "-n", NAME, "configmap", NAME, "-o=yaml").stdout
    helm.run("uninstall", NAME)


def test_kustomize_gives_the_pods_an_edited_configuration(plane, tmp_path):
    edited = shutil.copytree(ROOT / "manifests", tmp_path / "manifests") / "config.yaml"
    edited.write_text(edited.read_text().replace("KubeReservedDefaults: false", "KubeReservedDefaults: true"))
    built = {each["kind"]: each for each in yaml.safe_load_all(plane.kubectl("kustomize", edited.parent).stdout)}
    mount_config(built["Deployment"]["spec"]["template"], tmp_path)
    assert "KubeReservedDefaults: true" in (tmp_path / "config.yaml").read_text()


def test_values_become_the_configuration_and_restart_the_pods(tmp_path):
    (tmp_path / "values.yaml").write_text(
        "config:\n  reservation: {mode: Off}\n  exceptions: [{rules: [ha-zones], expires: 2027-03-31}]"
    )
    (tmp_path / "eni").write_text('{"instanceType":"x","defaultMaxENIs":3,"ipv4AddressesPerInterface":6}\n')
    changes = [
        f"--values={tmp_path / 'values.yaml'}",
        f"--set-file=eniLimits={tmp_path / 'eni'}",
        "--set=featureGates.MaxPodsDefaults=true",
    ]
    mount_config(one("Deployment", *changes)["spec"]["template"], tmp_path)
    assert all((tmp_path / name).read_text() == text for name, text in one("ConfigMap", *changes)["data"].items())
    config = load_config(str(tmp_path / "config.yaml"), [], offline=False)
    assert (config.reservation.mode, str(config.exceptions[0].expires), list(config.max_pods.eni_limits)) == (
        "Off",
        "2027-03-31",
        ["x"],
    )
    assert config.feature_gates.max_pods_defaults
    templates = {
        json.dumps(one("Deployment", *change)["spec"]["template"]) for change in ([], *([each] for each in changes))
    }
    assert len(templates) == 4


@pytest.mark.parametrize(
    "values",
    ["replica=3", "featureGates.Nope=true", "config.rules.ha-zones=maybe", "topology=runtime", "image.repository="],
)
def test_bad_values_are_refused(values):
    with pytest.raises(subprocess.CalledProcessError):
        render_chart(f"--set={values}")


def test_a_configuration_that_no_pod_template_holds_is_refused(tmp_path):
    (tmp_path / "eni").write_text("x" * 250_001)
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        render_chart(f"--set-file=eniLimits={tmp_path / 'eni'}")
    assert "250,000 bytes" in refusal.value.stderr


def test_it_renders_with_the_values_of_the_release_before():
    new = "networkPolicy publishConfig webhook.annotations affinity hostNetwork ports"
    new += " extraEnv extraVolumes extraVolumeMounts"
    assert render_chart(f"--set={'=null,'.join(new.split())}=null") == render_chart()


def test_gardeners_two_clusters():
    garden, runtime = objects("--set=topology=garden"), objects(RUNTIME)
    assert garden.keys() & runtime.keys() == {("ConfigMap", "shoot-admission")}
    assert garden.keys() | runtime.keys() == objects().keys()
    for hook in garden["MutatingWebhookConfiguration", "shoot-admission"]["webhooks"]:
        assert hook["clientConfig"] == {"url": "https://shoot-admission.shoot-admission.svc/mutate"}
    pod = runtime["Deployment", "shoot-admission"]["spec"]["template"]
    assert "--tls-san=shoot-admission.shoot-admission.svc" in pod["spec"]["containers"][0]["args"]
    assert (
        pod["metadata"]["labels"]["networking.resources.gardener.cloud/to-virtual-garden-kube-apiserver-tcp-443"]
        == "allowed"
    )


def test_the_alerts_fire(programs):
    promtool = programs("promtool")["promtool"]
    for args in (
        ["check", "rules", CHART / "files/alerts.yaml"],
        ["test", "rules", ROOT / "tests/fixtures/alerts-test.yaml"],
    ):
        done = subprocess.run([promtool, *args], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_the_values_schema_follows_the_configuration():
    assert (CHART / "values.schema.json").read_text() == values_schema()
    render_chart("--set=config.scopes[0].match.providers={azure},config.scopes[0].rules.ha-zones=Off")
    with pytest.raises(subprocess.CalledProcessError):
        render_chart("--set=config.scopes[0].match.provider={azure}")


def test_the_packaged_chart_renders_the_same(programs, tmp_path):
    assert chart.main(str(tmp_path)) == 0
    flags = ["--namespace=shoot-admission", "--kube-version=1.34.0"]
    command = [programs("helm")["helm"], "template", "shoot-admission", *tmp_path.glob("*.tgz"), *flags]
    assert "image.repository is required" in subprocess.run(command, capture_output=True, text=True).stderr
    assert subprocess.check_output([*command, PLACEHOLDER_IMAGE], text=True) == render_chart()


def test_the_rollout_is_no_endpoint_of_the_webhook_and_writes_only_if_asked():
    rendered = objects("--set=rollout.enabled=true")
    pod = rendered["Deployment", "shoot-admission-rollout"]["spec"]["template"]
    assert not rendered["Service", "shoot-admission"]["spec"]["selector"].items() <= pod["metadata"]["labels"].items()
    assert "--apply" not in pod["spec"]["containers"][0]["args"]
    assert "patch" not in json.dumps(rendered["ClusterRole", "shoot-admission-rollout"])


@pytest.mark.parametrize("values", [[], ["--set=config.operators.users={ada},config.operators.groups={ops}"]])
def test_the_rollouts_account_is_an_operator(values):
    operators = Config.read(yaml.safe_load(one("ConfigMap", ROLLOUT, *values)["data"]["config.yaml"])).operators
    assert operators.users == (*["ada"] * len(values), "system:serviceaccount:shoot-admission:shoot-admission-rollout")
    assert operators.groups == (("ops",) if values else ("system:masters",))


def test_the_gardens_prometheus_reaches_both_and_there_is_one_rollout():
    rendered = objects(RUNTIME, ROLLOUT, "--set=rollout.kubeconfigSecret=k,monitoring.prometheusOperator=true")
    for kind in ("PodMonitor", "PrometheusRule"):
        assert rendered[kind, NAME]["metadata"]["labels"]["prometheus"] == "garden"
        assert "prometheus" not in one(kind, EVERYTHING)["metadata"]["labels"]
    for name in (NAME, f"{NAME}-rollout"):
        service, pod = rendered["Service", name], rendered["Deployment", name]["spec"]["template"]
        [allowed] = json.loads(service["metadata"]["annotations"][SCRAPED])
        assert service["spec"]["selector"].items() <= pod["metadata"]["labels"].items()
        assert {"name": "metrics", "containerPort": allowed["port"]} in pod["spec"]["containers"][0]["ports"]
    assert "high-availability" not in json.dumps(rendered["Deployment", f"{NAME}-rollout"])


def test_what_operators_ask_of_every_chart(plane):
    term = {"matchExpressions": [{"key": "a", "operator": "Exists"}]}
    values = {
        "affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}},
        "tolerations": [{"operator": "Exists"}],
        "extraEnv": [{"name": "NO_PROXY", "value": "a: b"}],
        "extraVolumes": [{"name": "more", "emptyDir": {}}],
        "extraVolumeMounts": [{"name": "more", "mountPath": "/more"}],
        "hostNetwork": True,
        "ports": {"https": 19443, "metrics": 18080},
        "webhook": {"annotations": {"a": "b"}},
    }
    rendered = objects(f"--set-json={json.dumps(values)}", ROLLOUT, EVERYTHING)
    plane.kubectl("apply", "-f", ROOT / "manifests/namespace.yaml")
    for name in (f"{NAME}-rollout", NAME):
        plane.kubectl("create", "--dry-run=server", "-f", "-", stdin=rendered["Deployment", name])
        pod = rendered["Deployment", name]["spec"]["template"]["spec"]
        [container] = pod["containers"]
        assert [pod["affinity"], pod["tolerations"], container["env"]] == list(values.values())[:3]
        assert values["extraVolumes"][0] in pod["volumes"]
        assert values["extraVolumeMounts"][0] in container["volumeMounts"]
        assert pod.get("hostNetwork", False) is (name == NAME)
    assert (pod["dnsPolicy"], "--port=19443" in container["args"]) == ("ClusterFirstWithHostNet", True)
    assert not re.search(
        r"\b(9443|8080)\b", json.dumps([rendered[each, NAME] for each in ("Deployment", "Service", "NetworkPolicy")])
    )
    for kind in ("Mutating", "Validating"):
        assert rendered[f"{kind}WebhookConfiguration", NAME]["metadata"]["annotations"].keys() == {
            "a",
            "cert-manager.io/inject-ca-from",
        }
