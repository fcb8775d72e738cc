import pytest

from webhook.model.selector import Selector

LABELS = {"tier": "dev", "example.com/n": "5", "empty": ""}


@pytest.mark.parametrize(
    "text",
    [
        "",
        "tier",
        "!x",
        "tier=dev",
        "tier == dev",
        "x!=1",
        "tier in (dev, canary),!x",
        "x notin (a)",
        "empty=",
        "example.com/n>4",
    ],
)
def test_matches(text):
    assert Selector.parse(text).matches(LABELS)


@pytest.mark.parametrize(
    "text", ["x", "!tier", "tier!=dev", "tier notin (a,dev)", "tier,x", "x=", "example.com/n<5", "tier>1"]
)
def test_does_not_match(text):
    assert not Selector.parse(text).matches(LABELS)


@pytest.mark.parametrize("text", ["tier in dev", "tier,", "=dev", "tier in (a b)", "a b", "n>x", {"tier": "dev"}])
def test_is_refused(text):
    with pytest.raises(ValueError, match=r"selector|expected a string"):
        Selector.parse(text)
