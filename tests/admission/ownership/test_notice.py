"""`migration`: a date before which nothing is adopted unasked, and a notice until a pool is."""

import pytest

from tests.support.garden import CLIENTS, Garden
from tests.support.objects import HOLD, LARGE, REFRESH, ROLLOUT, STATIC, TODAY, block, pool, reserved, shoot

CONTACT = "https://example.com/migration"
AHEAD = {"notBefore": "2027-02-01", "contact": CONTACT}


def older(manifest=None, client="put", **settings):
    garden = Garden(client, on=False)
    garden.send(manifest or shoot())
    garden.configure(**{"migration": AHEAD, **settings})
    return garden


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("mode", ["Auto", "Recreate"])
@pytest.mark.parametrize(("date", "expected"), [("2027-02-01", None), (str(TODAY), LARGE)])
def test_the_modes_adopt_no_stored_pool_before_the_date(client, mode, date, expected):
    garden = older(
        shoot(kubernetes={"version": "1.33.5"}), client, reservation={"mode": mode}, migration={"notBefore": date}
    )
    stored = garden.send(shoot(pool(), pool("new"), kubernetes={"version": "1.34.3"}))
    assert (reserved(stored), reserved(stored, "new")) == (expected, LARGE)
    assert len(garden.warnings) == (expected is None)


def test_nor_does_a_rollouts_request_but_an_owners_does():
    garden = older()
    assert block(garden.send(shoot(annotations={ROLLOUT: "refresh=a@1"}))) is None
    assert reserved(garden.send(shoot(annotations={REFRESH: "a"}))) == LARGE
    assert CONTACT not in str(garden.warnings)


def test_a_scope_has_its_own_date():
    scopes = [{"match": {"purposes": ["evaluation"]}, "migration": {"notBefore": "2027-01-01"}}]
    garden = older(scopes=scopes)
    garden.send(shoot(pool(maximum=9)))
    assert (garden.warnings[0].startswith("from 2027-01-01, "), garden.warnings[0].endswith(CONTACT)) == (True, True)


def test_one_notice_says_it_all_and_its_advice_works():
    pools = [pool("all"), pool("big", "r6i.4xlarge"), pool("held", annotations={HOLD: "true"})]
    pools.append(pool("own", kubelet={"kubeReserved": STATIC}))
    garden = older(shoot(*pools))
    garden.send(shoot(*pools, pool("new")))
    assert garden.warnings == [
        'from 2027-02-01, the nodes of pool "all" and 1 more get replaced, and pods lose up to 13% of their memory; '
        f"annotate {REFRESH}=pool/all,big to go now, or {HOLD}=true; see {CONTACT}"
    ]
    stored = garden.send(shoot(*pools, annotations={REFRESH: "pool/all,big"}))
    assert (reserved(stored, "all"), block(stored, "held"), len(garden.warnings)) == (LARGE, None, 2)


@pytest.mark.parametrize(
    ("manifest", "settings"),
    [
        (shoot(), {"migration": {}}),
        (shoot(), {"on": False}),
        (shoot(), {"selector": "tier=canary"}),
        (shoot(), {"reservation": {"staticBelow": "32Gi"}}),
        (shoot(kubelet={"kubeReserved": {"memory": "2Gi"}}), {}),
        (shoot(annotations={HOLD: "true"}), {}),
    ],
)
def test_no_notice_where_nothing_will_happen(manifest, settings):
    garden = older(manifest, **settings)
    garden.send(manifest)
    assert garden.warnings == []
