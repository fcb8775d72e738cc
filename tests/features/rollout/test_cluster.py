"""The rollout beside an installation: its configuration, its account, its Lease, and the webhook that it writes to."""

import json
import signal
import subprocess

import yaml

from dev.control_plane import NAMESPACE, SHOOTS
from dev.generate import render_chart
from dev.process import LOOPBACK, Process, fetch, free_port, wait_for
from dev.webhook import COMMAND
from tests.features.rollout.fleet import LEASE, older
from tests.support.objects import block, pool
from tests.support.viewer import Front


def test_it_writes_nothing_where_the_webhook_would_differ_from_the_preview(fleet, tmp_path):
    fleet.store([older("s")])
    (other := tmp_path / "other.yaml").write_text("reservation: {formula: aks, replaceGardenerDefault: true}")
    before = fleet.shoots()
    assert "use the deployed configuration" in fleet.rollout("--apply", f"--config={other}", status=1)["s"]["reason"]
    fleet.plane.kubectl("label", "shoot/s", "seen-")
    assert "did not take the request" in fleet.rollout("--apply", status=1)["s"]["reason"]
    assert fleet.shoots()["s"]["spec"] == before["s"]["spec"]


def test_the_deployed_configuration_and_a_stored_shoot(fleet):
    fleet.store([older("s")])
    fleet.plane.kubectl("create", "configmap", "deployed", f"--from-file=config.yaml={fleet.config}")
    flags = [fleet.flags[0], f"--config-map={NAMESPACE}/deployed"]

    def run(*args):
        return subprocess.run([*COMMAND, *args, *flags], check=True, capture_output=True, text=True)

    audit = json.loads(run("audit", "-o", "json").stdout)
    assert (audit["configuration"], audit["summary"]["missingMemoryBytes"] > 0) == (
        f"ConfigMap {NAMESPACE}/deployed",
        True,
    )
    explained = run("explain", f"{NAMESPACE}/s")
    assert f"configuration: ConfigMap {NAMESPACE}/deployed" in explained.stdout
    assert "memory    1Gi" in explained.stdout


def test_the_charts_rollout_runs_with_its_own_account(fleet, programs):
    programs("helm")
    fleet.store([older("s")])
    rendered = render_chart(
        "--set=rollout.enabled=true,rollout.apply=true,rollout.every=1s", "-s", "templates/rollout.yaml"
    )
    fleet.plane.kubectl("apply", "-n", "shoot-admission", "-f", "-", stdin=rendered)
    token = fleet.plane.kubectl("create", "token", "-n", "shoot-admission", "shoot-admission-rollout").stdout.strip()
    [*_, deployment] = yaml.safe_load_all(rendered)
    port, kubeconfig = free_port(), fleet.plane.write_kubeconfig("rollout", {"token": token})
    local = [*fleet.more, fleet.flags[1], f"--kubeconfig={kubeconfig}", f"--host={LOOPBACK}", f"--metrics-port={port}"]
    command = [*COMMAND, *deployment["spec"]["template"]["spec"]["containers"][0]["args"], *local]
    with Process(command, fleet.plane.folder / "rollout.log") as running:

        def until(*lines):
            for line in lines:
                running.wait_until(lambda line=line: line.encode() in fetch(port, "GET", "/metrics")[1], line)

        until('rollout_shoots{state="rolling"} 1.0', 'fleet_pools{adoption="adopted"} 1.0', "rolled_pools 0.0")
        fleet.reconcile(healthy=False)
        until("rollout_halted 1.0", "rolled_pools 1.0")
        assert f"shoot-admission rollout --undo {NAMESPACE}/s --apply" in running.log.read_text()
        fleet.run("rollout", f"--undo={NAMESPACE}/s", "--apply")  # While that run keeps the Lease.
        until("rollout_halted 0.0", 'rollout_pools_left{cause="hold"} 1.0')
        assert "error" not in running.log.read_text()
        assert "another rollout is running" in fleet.run("rollout", "--apply", status=2).stderr
        running.popen.terminate()
        assert running.popen.wait(20) == 0


def test_the_lease_is_beside_the_deployed_configuration(fleet):
    fleet.plane.kubectl("create", "-n", "default", "configmap", "deployed", f"--from-file=config.yaml={fleet.config}")
    subprocess.run([*COMMAND, "rollout", "--apply", fleet.flags[0], "--config-map=default/deployed"], check=True)
    fleet.plane.kubectl("get", "-n", "default", LEASE[-1])

    fleet.plane.kubectl("create", "serviceaccount", "member")
    token = fleet.plane.kubectl("create", "token", "member").stdout.strip()
    refused = fleet.run(
        "rollout", "--apply", f"--kubeconfig={fleet.plane.write_kubeconfig('m', {'token': token})}", status=2
    )
    assert "give --config-map or --lease-namespace" in refused.stderr


def test_a_withdrawal_is_refused_where_the_mode_would_undo_it(fleet, tmp_path):
    fleet.store([older("auto"), older("other")])
    fleet.rollout("--apply")
    fleet.reconcile()
    fleet.plane.kubectl("label", "shoot/auto", "mode=auto")
    config = tmp_path / "config.yaml"
    for mode in ("Auto", "Recreate"):
        config.write_text(f"reservation: {{mode: {mode}}}")
        assert (
            "to Withdraw first" in fleet.run("rollout", "--withdraw", "--apply", f"--config={config}", status=2).stderr
        )
    config.write_text("scopes: [{match: {selector: mode=auto}, reservation: {mode: Auto}}]")
    assert fleet.states("--withdraw", "--apply", f"--config={config}") == {"auto": "waiting", "other": "started"}


def test_a_signal_during_a_pass_ends_it_quietly(fleet):
    """There is more than a page, so the next one is being read."""

    def holder():
        return fleet.plane.kubectl("get", *LEASE, "-o=jsonpath={.spec.holderIdentity}", check=False).stdout

    for index in range(260):
        assert fleet.plane.request("POST", SHOOTS, older(f"s{index}"))[0] == 201
    for attempt, stop in enumerate([signal.SIGTERM, signal.SIGTERM, signal.SIGINT]):
        log = fleet.plane.folder / f"stopped-{attempt}.log"
        command = ["sh", "-c", 'exec "$@" >/dev/null', "rollout", *COMMAND, "rollout", "--apply", "--every=1s"]
        with Process([*command, *fleet.flags, *fleet.more], log) as running:
            wait_for(holder, "the Lease")
            running.popen.send_signal(stop)
            assert (running.popen.wait(20), log.read_text(), holder()) == (0, "", "")


def test_nor_does_it_withdraw_where_only_the_webhook_knows_that_mode(fleet, tmp_path):
    fleet.store([older("s")])
    fleet.rollout("--apply")
    fleet.reconcile()
    fleet.plane.kubectl("label", "shoot/s", "deployed-mode=Recreate")
    (stale := tmp_path / "config.yaml").write_text("reservation: {mode: Withdraw}")
    line = fleet.rollout("--withdraw", "--apply", f"--config={stale}", status=1)["s"]
    assert (line["state"], "mode Recreate would take" in line["reason"]) == ("waiting", True)


def test_only_an_operator_withdraws_to_below_a_floor_that_denies(fleet):
    fleet.store([older("s", pool("large"), pool("small", "t3.small"))])
    fleet.plane.kubectl("label", "shoot/s", "floor=1")
    fleet.rollout("--apply")
    fleet.reconcile()
    fleet.plane.kubectl("create", "serviceaccount", "helper")
    fleet.plane.kubectl(
        "create", "clusterrolebinding", "h", "--clusterrole=cluster-admin", f"--serviceaccount={NAMESPACE}:helper"
    )
    kubeconfig = fleet.plane.write_kubeconfig(
        "helper", {"token": fleet.plane.kubectl("create", "token", "helper").stdout.strip()}
    )
    line = fleet.rollout("--withdraw", "--apply", f"--kubeconfig={kubeconfig}")["s"]
    assert (line["state"], line["pools"]) == ("started", ["small"])
    assert 'pool "large": it would have less memory reserved than reservation-low allows' in line["reason"]
    fleet.reconcile()
    assert fleet.rollout("--withdraw", "--apply")["s"]["pools"] == ["large"]
    assert block(fleet.shoots()["s"], "large") is None


def test_the_write_is_compared_too(fleet):
    """The profile changes between the dry run and the write."""

    def edit_the_profile(method, path):
        if "dryRun" in path:
            fleet.override({"m6i.large": {"memory": "2Gi"}})
        return True

    fleet.store([older("s", pool(), pool("b", "m6i.xlarge"))])
    with Front(fleet.plane, None) as front:
        front.after = edit_the_profile
        line = fleet.rollout("--apply", f"--kubeconfig={front.kubeconfig}", status=1)["s"]
    fleet.override({})
    assert (line["state"], 'gave pool "a" memory 2Gi, not 1.8Gi' in line["reason"]) == ("rolling", True)
    assert fleet.summary["inFlight"] == {"shoots": 1, "nodes": 6}


def test_a_profile_that_it_may_not_read_costs_only_its_shoots(fleet):
    fleet.store([older("a"), older("b")])
    fleet.plane.kubectl("create", "clusterrole", "shoots", "--verb=get,list", "--resource=shoots")
    fleet.plane.kubectl("create", "clusterrolebinding", "shoots", "--clusterrole=shoots", "--user=reader")
    wait_for(lambda: fleet.plane.kubectl("get", "shoots", "--as=reader", check=False).returncode == 0, "the role")
    assert json.loads(fleet.run("audit", "-o", "json", "--as=reader", status=2).stdout)["summary"]["shoots"] == 2
    assert [each["causes"] for each in fleet.rollout("--as=reader", status=1).values()] == [{"a": "rights"}] * 2
