import html
import json
import re
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.support.objects import STATIC, pool, shoot

HOSTILE = "</script><img src=x onerror=document.title=1><!--"
DRIVER = """<script>
const names = () => [...document.querySelectorAll("#pools tbody tr")].map(row => row.cells[1].textContent);
const seen = {first: names().slice(0, 2), rows: names().length};
document.querySelectorAll("#pools th button")[1].click();
seen.sorted = names()[0];
Object.assign(document.getElementById("filter"), {value: "s9998"}).dispatchEvent(new Event("input"));
Object.assign(seen, {filtered: names(), images: document.images.length});
seen.projects = document.querySelectorAll("#projects tbody tr").length;
seen.figures = document.getElementById("figures").textContent;
seen.bars = document.querySelectorAll("#chart .bar").length;
location.hash = "garden-other";
window.onhashchange();
seen.other = [document.getElementById("figures").textContent, document.querySelectorAll("#worst tbody tr").length];
seen.notice = document.getElementById("notice").textContent;
document.body.replaceChildren(Object.assign(document.createElement("output"), {textContent: JSON.stringify(seen)}));
</script>"""


def older(name, machine="m6i.large", **spec):
    return shoot(pool(type=machine), name=name, kubelet={"kubeReserved": STATIC}, **spec)


@pytest.fixture
def audit(run, write):
    notice = "migration: {notBefore: 2027-02-01, contact: <b>ops</b>}"
    config = write("config.yaml", f"reservation: {{replaceGardenerDefault: true}}\n{notice}")
    return lambda flags, content, **more: run(f"audit --config {config} {flags}", write("fleet", content), **more)


def test_the_page_in_a_browser(audit, programs, tmp_path):
    fleet = [older(f"s{index}") for index in range(9999)] + [
        older(HOSTILE, "r6i.8xlarge", metadata={"namespace": "garden-other"})
    ]
    page = audit("-o html", json.dumps({"kind": "List", "items": fleet})).stdout
    assert not re.search(r"https?://|<link|\bsrc=\"", page)
    # Its content security policy would keep the driver out.
    Path("page.html").write_text(re.sub(r"<meta http-equiv[^>]*>", "", page) + DRIVER)
    offline = ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-background-networking", "--disable-component-update"]
    flags = ["--headless", "--no-sandbox", f"--user-data-dir={tmp_path / 'browser'}", *offline, "--dump-dom"]
    dom = subprocess.run(
        [programs("chromium")["chromium"], *flags, (tmp_path / "page.html").as_uri()], capture_output=True, text=True
    ).stdout
    seen = json.loads(html.unescape(re.search("<output>(.*)</output>", dom)[1]))
    assert (seen["first"][0], seen["sorted"], seen["filtered"]) == (HOSTILE, HOSTILE, ["s9998"])
    assert (seen["rows"], seen["images"], seen["bars"]) == (100, 0, 4)
    assert (seen["projects"], "10,000 of 10,000 pools outstanding" in seen["figures"]) == (2, True)
    assert ("1 of 1 pool outstanding" in seen["other"][0], seen["other"][1]) == (True, 2)
    assert seen["notice"].endswith("the nodes of 1 pool, not before 2027-02-01. See <b>ops</b>")


def test_choices_and_numbers(audit):
    asleep = older("asleep", hibernation={"enabled": True}) | {"status": {"hibernated": True}}
    fleet = yaml.safe_dump_all(
        [older("a", purpose="production"), older("b", metadata={"labels": {"tier": "dev"}}), asleep]
    )
    assert [each["name"] for each in audit("-o json --purpose production", fleet).data["results"]] == ["a"]
    assert [each["name"] for each in audit("-o json -l tier=dev", fleet).data["results"]] == ["b"]
    summary = audit("-o json", fleet).data["summary"]
    assert summary["refresh"]["nodesReplaced"] == {"minimum": 2, "maximum": 6}
    assert summary["missingMemoryBytes"] == 6 * (1932735283 - 2**30)


@pytest.mark.parametrize("dump", [lambda value: json.dumps(value, indent=1), yaml.safe_dump], ids=["json", "yaml"])
def test_a_large_list_is_streamed_to_the_same_result(audit, monkeypatch, dump):
    fleet = dump({"apiVersion": "v1", "items": [older(f"s{index}") for index in range(50)], "kind": "List"})
    whole = audit("-o json", fleet).data
    monkeypatch.setattr("webhook.inputs.manifests._STREAM_FROM_BYTES", 0)
    monkeypatch.setattr("webhook.inputs.encoding._CHUNK", 100)
    assert audit("-o json", fleet).data == whole
    assert "fleet" in audit("", fleet[: len(fleet) // 2] + '\n"[', status=2).stderr


def test_deep_json_is_printed_as_yaml(run, write):
    text = json.dumps(shoot(extra="here")).replace('"here"', "[" * 480 + "]" * 480)
    assert "kubeReserved" in run("check -o yaml", write("deep.json", text)).stdout


def test_scopes_and_reasons_are_shown(run, write):
    exception = {"rules": ["ha-zones"], "reason": "moves in March"}
    config = write("c.yaml", {"scopes": [{"name": "everyone", "match": {}}], "exceptions": [exception]})
    file = write("s.yaml", shoot(pool(ha="true", minimum=3)))
    assert "everyone" in run("explain --config", config, file).stdout
    assert "moves in March" in run("audit --config", config, file).stdout
