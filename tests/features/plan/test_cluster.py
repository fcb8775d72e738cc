"""`plan` against a cluster says what the same client then does."""

import json

import pytest
import yaml
from click.testing import CliRunner

from dev.control_plane import NAMESPACE
from dev.webhook import Webhook
from tests.support import gardener
from tests.support.kubectl import VERBS, RealShoot
from tests.support.objects import namespaced_profile, pool, workers
from tests.support.objects import real_shoot as shoot
from tests.support.recorded import needs_gardener
from webhook.cli.main import cli

VOLUME = {"volume": {"type": "gp3", "size": "50Gi"}}


@pytest.fixture(scope="module")
def cluster(landscape_plane):
    plane = landscape_plane
    flags = f"--kubeconfig={plane.kubeconfig}", "--feature-gates=KubeReservedDefaults=true"
    with Webhook(plane.folder, *flags, *plane.certificates.flags).ready() as webhook:
        plane.register(webhook.port, plane.certificates.ca)
        plane.wait_for_webhooks()
        yield plane


def plan(plane, *documents, flags=(), status=0, kubeconfig=None):
    words = ["plan", "-", "-o", "json", f"--kubeconfig={kubeconfig or plane.kubeconfig}", *map(str, flags)]
    done = CliRunner().invoke(cli, words, input=json.dumps(documents), catch_exceptions=False)
    assert done.exit_code == status, done.stderr + done.stdout
    return json.loads(done.stdout)["shoots"][0] if status < 2 else done.stderr


@pytest.mark.parametrize("client", VERBS)
def test_the_plan_is_what_happens(cluster, client):
    own = {"evictionHard": {"memoryAvailable": "200Mi"}}
    old = shoot(pool(**VOLUME), pool("b", kubelet=own, **VOLUME), pool("c", **VOLUME), name=client)
    new = shoot(pool(maximum=5, **VOLUME), pool("b", **VOLUME), name=client)
    assert plan(cluster, old)["action"] == "create"
    subject = RealShoot(cluster, client, client)
    assert subject.offer(old), subject.warnings
    before = subject.stored
    assert plan(cluster, old)["action"] == "unchanged"
    planned = {each["name"]: each["action"] for each in plan(cluster, new)["pools"]}
    assert planned == {"a": "resize", "b": "replace", "c": "remove"}
    assert (
        cluster.kubectl("get", "shoot", client, "-o=jsonpath={.metadata.resourceVersion}").stdout
        == before["metadata"]["resourceVersion"]
    )
    assert subject.offer(new), subject.warnings
    assert (gardener.replaced(before, subject.stored), list(workers(subject.stored))) == ({"b"}, ["a", "b"])


def test_a_denial_keeps_its_rule_and_its_field(cluster):
    denied = shoot(pool(ha="true", minimum=3, **VOLUME))
    del denied["metadata"]["namespace"]
    found = plan(cluster, denied, status=1)
    assert found["namespace"] == NAMESPACE
    assert ("ha-zones", "spec.provider.workers[0].zones") in [
        (each["rule"], each["field"]) for each in found["findings"]
    ]


def test_a_missing_profile_is_a_denial(cluster):
    [finding] = plan(cluster, shoot(pool(**VOLUME), cloudProfile={"name": "none"}), status=1)["findings"]
    assert (finding["action"], '"none"' in finding["message"]) == ("deny", True)


@needs_gardener
def test_the_server_judges_what_the_model_leaves_to_it(cluster):
    assert RealShoot(cluster, "apply", "judged").offer(shoot(pool(**VOLUME)))
    for mistake, says in (({"taints": [{"key": "a", "effect": "No"}]}, '"No"'), ({"nonsense": 1}, "unknown field")):
        manifest = shoot(pool(**VOLUME, **mistake), name="judged")
        modelled, real = plan(cluster, manifest, flags=["--dry-run=client"]), plan(cluster, manifest, status=1)
        assert (modelled["unjudged"], real["unjudged"]) == ([f"spec.provider.workers[0].{next(iter(mistake))}"], [])
        assert says in real["findings"][0]["message"]


def test_a_reader_can_plan_on_the_client(cluster):
    resources = "--resource=shoots,cloudprofiles"
    cluster.kubectl("create", "clusterrole", "reader", "--verb=get", resources)
    cluster.kubectl("create", "serviceaccount", "reader")
    cluster.kubectl(
        "create", "clusterrolebinding", "reader", "--clusterrole=reader", f"--serviceaccount={NAMESPACE}:reader"
    )
    reader = cluster.write_kubeconfig("reader", {"token": cluster.kubectl("create", "token", "reader").stdout.strip()})
    assert "--dry-run client" in plan(cluster, shoot(pool(**VOLUME)), status=2, kubeconfig=reader)
    assert plan(cluster, shoot(pool(**VOLUME)), flags=["--dry-run=client"], kubeconfig=reader)["action"] == "create"


def test_a_namespaced_profile_in_git_finds_its_parent(cluster):
    own = namespaced_profile(machineTypes=[{"name": "custom", "cpu": "4", "memory": "16Gi"}])
    user = shoot(pool(type="custom", **VOLUME), pool("b", **VOLUME), cloudProfile={"kind": own["kind"], "name": "own"})
    assert plan(cluster, own, user, flags=["--dry-run=client"])["allowed"]


@pytest.mark.parametrize("client", VERBS)
def test_the_patch_of_explain_keep_replaces_no_node_and_makes_the_values_the_owners(cluster, client, run):
    """Here, since it needs the same cluster. One pool is adopted, and the other only inherits."""
    name, kubelet = f"k-{client[:4]}", {"maxPods": 60, "evictionHard": {"memoryAvailable": "200Mi"}}
    subject, flags = RealShoot(cluster, client, name), [f"--kubeconfig={cluster.kubeconfig}"]
    manifest = shoot(pool(**VOLUME), pool("b", **VOLUME), name=name, kubelet=kubelet)
    assert subject.offer(manifest), subject.warnings
    assert subject.annotate("shoot-admission/rollout", "withdraw=b@1")
    before = subject.stored
    patch = run(f"explain {NAMESPACE}/{name} --keep", *flags, profiles=None).stdout
    assert ("--server-side" in patch, "view-last-applied" in patch) == (client != "apply", client == "apply")
    if client == "apply":
        for name_of_pool, pinned in workers(yaml.safe_load(patch)).items():
            workers(manifest)[name_of_pool].update(pinned)
        done = cluster.kubectl("apply", "-f", "-", stdin=manifest)
    else:
        done = cluster.kubectl("apply", "--server-side", "--field-manager=keep", "-f", "-", stdin=patch)
    assert ("replaced" in done.stderr, "denied" in done.stderr) == (False, False)
    assert subject.annotate("shoot-admission/rollout", "refresh=all@2")
    assert gardener.replaced(before, subject.stored) == set()
    pools = run(f"explain {NAMESPACE}/{name} -o json", *flags, profiles=None).data["results"][0]["pools"]
    assert pools[0]["adoption"] == "user-set"
    assert pools[1]["adoption"] == "user-set" if cluster.gardener else pools[1]["hold"]["by"] == "pool"
