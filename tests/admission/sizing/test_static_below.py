import pytest

from tests.support.garden import CLIENTS, Garden
from tests.support.objects import (
    LARGE,
    RECORD,
    REFRESH,
    STATIC,
    block,
    judge,
    namespaced_profile,
    pool,
    reserved,
    shoot,
)
from webhook.model.profile_reader import read_profile

BELOW = {"staticBelow": "32Gi"}
DENY = {"rules": {"reservation-low": "deny"}}


def garden_of(client="put", **reservation):
    return Garden(client, gardener_defaults=True, stamp=True, reservation=BELOW | reservation, **DENY)


def test_a_smaller_machine_gets_nothing_and_no_finding():
    garden = garden_of()
    assert garden.offer(shoot(pool(type="m6i.xlarge")))
    assert (block(garden.stored), "annotations" in garden.stored["metadata"]) == (None, False)
    assert judge(shoot(pool(kubelet={"kubeReserved": {"memory": "100Mi"}})), reservation=BELOW) == []


def test_a_machine_of_just_that_size_is_not_below():
    assert reserved(garden_of(staticBelow="8Gi").send(shoot())) == LARGE


@pytest.mark.parametrize("override", [{"memory": "3Gi"}, {"pid": "40k"}])
def test_an_override_still_applies(override):
    (garden := garden_of()).set_overrides({"m6i.*": override})
    assert garden.offer(shoot())
    assert reserved(garden.stored) == STATIC | override


@pytest.mark.parametrize("client", CLIENTS)
def test_it_follows_the_machine_type(client):
    garden = garden_of(client)
    for machine, memory in (("m6i.large", None), ("r6i.4xlarge", "10007273794"), ("m6i.large", None)):
        assert garden.offer(shoot(pool(type=machine))), garden.warnings
        assert (block(garden.stored) and reserved(garden.stored)["memory"]) == memory
    assert RECORD not in garden.stored["metadata"].get("annotations", {})


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("mode", ["Initial", "Auto", "Recreate"])
def test_setting_it_replaces_no_node(client, mode, run, write):
    garden = Garden(client)
    garden.send(shoot())
    garden.configure(reservation=BELOW | {"mode": mode})
    assert reserved(garden.send(shoot(pool(maximum=9), annotations={REFRESH: "a"}))) == LARGE
    assert "below reservation.staticBelow" in garden.warnings[0]
    flags = write("s.yaml", garden.stored), "--config", write("c.yaml", {"reservation": BELOW})
    assert run("audit -o json", *flags).data["results"][0]["pools"][0]["adoption"] == "adopted"


def test_nor_with_an_override_for_another_key():
    (garden := Garden()).set_overrides({"m6i.*": {"pid": "40k"}})
    garden.send(shoot())
    garden.configure(reservation=BELOW | {"mode": "Recreate"})
    assert reserved(garden.send(shoot(pool(maximum=9)))) == LARGE | {"pid": "40k"}


def test_an_override_with_a_typo_is_named():
    (garden := garden_of()).set_overrides({"m6i.*": {"memroy": "3Gi"}})
    assert (block(garden.send(shoot())), "skipped an unreadable override" in garden.warnings[0]) == (None, True)


def test_a_project_cannot_describe_its_way_below_it():
    garden = garden_of()
    shrunk = namespaced_profile(machineTypes=[{"name": "r6i.4xlarge", "cpu": "16", "gpu": "0", "memory": "31Gi"}])
    garden.profile = read_profile(shrunk).merged_with(garden.profile)
    assert reserved(garden.send(shoot(pool(type="r6i.4xlarge"))))["memory"] == "10007273794"
