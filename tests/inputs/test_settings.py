import re

import pytest

from dev import ROOT
from tests.support.objects import shoot
from webhook.inputs.settings import load_config
from webhook.model.errors import InputError


@pytest.mark.parametrize(
    ("text", "flags", "offline", "expected"),
    [
        ("", [], False, False),
        ("featureGates:\nrules:\n", [], True, True),
        ("featureGates: {KubeReservedDefaults: false}", [], True, False),
        (
            "featureGates: {KubeReservedDefaults: false}",
            ["MaxPodsDefaults=true, KubeReservedDefaults=True"],
            False,
            True,
        ),
        ("", ["KubeReservedDefaults=false"], True, False),
    ],
)
def test_the_flag_beats_the_file_which_beats_the_default(write, text, flags, offline, expected):
    assert load_config(write("c.yaml", text), flags, offline=offline).feature_gates.kube_reserved_defaults is expected


def test_a_bare_off_is_the_word(write):
    loaded = load_config(write("c.yaml", "reservation: {mode: Off}\nrules: {ha-zones: off}"), [])
    assert (loaded.reservation.mode, loaded.rules) == ("Off", {"ha-zones": "off"})


@pytest.mark.parametrize(
    ("text", "flag", "says"),
    [
        ("pools:\n  inferHa: true", "", 'c.yaml:2: pools.inferHa: unknown key "inferHa"; did you mean "inferHA"?'),
        ("reservation: {staticBelow: 32}", "", "reservation.staticBelow: expected a size with its unit, such as 32Gi"),
        ("featureGates: {Nope: true}", "", 'unknown key "Nope"; known keys are KubeReservedDefaults'),
        ("exceptions:\n- rules: [nope]", "", 'c.yaml:2: exceptions[0].rules: unknown rule id "nope"'),
        ("exceptions:\n- {rules: [ha-zones], expires: 31.03.2027}", "", "exceptions[0].expires: expected a valid date"),
        ("exceptions:\n- {rules: [ha-zones], expires: 0}", "", "exceptions[0].expires: "),
        ("reservation: {formula: gek}", "", "expected 'gardener', 'gke'"),
        ("selector: a in b", "", "is no label selector"),
        ("maxPods: {limit: 0}", "", "maxPods.limit: expected greater than 0"),
        ("maxPods: {eniLimitsFile: gone.jsonl}", "", "gone.jsonl: No such file"),
        ("- a", "", "expected a map, got a list"),
        ("{}\n---\n{}", "", "c.yaml:3: expected one document"),
        ("", "KubeReserveDefaults=true", 'unknown gate "KubeReserveDefaults"; did you mean'),
        ("", "MaxPodsDefaults", "write MaxPodsDefaults=true"),
    ],
)
def test_a_mistake_is_named(write, text, flag, says):
    with pytest.raises(InputError) as caught:
        load_config(write("c.yaml", text), [flag])
    assert says in caught.value.located()


def test_eni_limits_are_found_beside_the_configuration(run, write):
    write("etc/eni.jsonl", '{"instanceType": "m6i.large", "defaultMaxENIs": 3, "ipv4AddressesPerInterface": 10}')
    write("etc/c.yaml", {"featureGates": {"MaxPodsDefaults": True}, "maxPods": {"eniLimitsFile": "eni.jsonl"}})
    [explained] = run("explain -o json --config etc/c.yaml", write("s.yaml", shoot())).data["results"][0]["pools"]
    assert (explained["maxPods"], explained["arithmetic"]["maxPods"]) == (29, "3 interfaces x 9 addresses + 2")


def test_the_manual_shows_a_valid_file(write):
    example = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/configuration.md").read_text(), re.DOTALL)[1]
    loaded = load_config(write("c.yaml", example), [])
    assert loaded.model_fields_set == set(type(loaded).model_fields) - {"left_out"}  # That is the chart's.
