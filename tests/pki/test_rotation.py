import json
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.verification import PolicyBuilder, Store

from dev import ROOT
from webhook.pki.rotation import Goal, Step, next_step, take
from webhook.pki.state import is_newer_format, read_state

START = datetime(2027, 1, 1, tzinfo=UTC)
GOAL = Goal(["webhook.example", "127.0.0.1"], timedelta(minutes=10))


@pytest.fixture
def state():
    return take(Step.CREATE, None, GOAL, START)


def verify(serving, bundle, now):
    store = Store(x509.load_pem_x509_certificates(bundle))
    PolicyBuilder().store(store).time(now).build_server_verifier(x509.DNSName(GOAL.hosts[0])).verify(
        serving.certificate, []
    )


def test_for_five_years_callers_one_step_behind_or_ahead_trust_the_certificate(state):
    steps = []
    for now in (START + timedelta(days=day) for day in range(5 * 365)):
        assert state.serving.expires - now > timedelta(days=28)
        if step := next_step(state, GOAL, now):
            # Through the Secret, as another replica would find it after a crash.
            before, state = state, read_state(take(step, state, GOAL, now).to_data())
            verify(before.serving, state.bundle, now)
            verify(state.serving, before.bundle, now)
            steps.append(step)
    assert [step for step in steps if step is not Step.RENEW] == [Step.TRUST_BOTH, Step.SWITCH, Step.DROP_OLD] * 2
    assert state.bundle.count(b"BEGIN") == 1


def test_each_phase_waits_for_the_overlap(state):
    goal, now = Goal(GOAL.hosts, GOAL.overlap, request="1"), START
    for expected in (Step.TRUST_BOTH, Step.SWITCH, Step.DROP_OLD):
        assert next_step(state, goal, now) is expected
        state = take(expected, state, goal, now)
        now += goal.overlap
        assert next_step(state, goal, now - timedelta(seconds=1)) is None
    assert next_step(state, goal, now) is None


def test_replicas_with_different_names_do_not_take_turns(state):
    other = Goal(["other.example"], GOAL.overlap)
    assert next_step(state, other, START) is Step.RENEW
    state = take(Step.RENEW, state, other, START)
    assert [next_step(state, goal, START) for goal in (GOAL, other)] == [None, None]


@pytest.mark.parametrize(("days", "expected"), [(59, None), (60, Step.RENEW), (200, Step.RENEW), (1100, Step.CREATE)])
def test_after_a_long_pause(state, days, expected):
    assert next_step(state, GOAL, START + timedelta(days=days)) is expected


@pytest.mark.parametrize("key", ["format", "ca.crt", "tls.crt", "tls.key", "signer.crt", "signer.key", "since"])
def test_damage_is_noticed(state, key):
    data, foreign = state.to_data(), take(Step.CREATE, None, GOAL, START).to_data()
    assert read_state({**data, key: b"\xff"}) is None
    assert read_state({name: value for name, value in data.items() if name != key}) is None
    assert (read_state({**data, key: foreign[key]}) is None) == (foreign[key] != data[key])


def test_a_newer_format_is_told_from_damage(state):
    assert [is_newer_format({**state.to_data(), "format": value}) for value in (b"1", b"2", b"x")] == [
        False,
        True,
        False,
    ]


def test_secret_format_1_opens_whole():
    """The fixture holds no key: each is derived from the small number in its place."""

    def content(value):
        if isinstance(value, str):
            return value.encode()
        layout = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        return ec.derive_private_key(value, ec.SECP256R1()).private_bytes(*layout)

    phases = json.loads((ROOT / "tests/fixtures/certificate-secret-v1.json").read_text())
    for step, fixture in zip((Step.SWITCH, Step.DROP_OLD), phases, strict=True):
        data = {key: content(value) for key, value in fixture.items()}
        assert read_state(data).to_data() == data
        assert next_step(read_state(data), GOAL, START + timedelta(days=1)) is step


@pytest.mark.parametrize("year", [1, 9999])
def test_an_absurd_time_neither_crashes_nor_stops_a_rotation(state, year):
    rotating = take(Step.TRUST_BOTH, state, GOAL, START).to_data() | {"since": b"%04d-12-31T23:59:59+00:00" % year}
    assert next_step(read_state(rotating), GOAL, START) is Step.SWITCH
