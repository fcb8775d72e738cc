import pytest

from webhook.gardener.constraints import satisfies

VERSIONS = ["1.32.9", "1.33.0", "1.33.5", "1.34.3"]


@pytest.mark.parametrize(
    ("constraint", "expected"),
    [
        ("", VERSIONS),
        ("*", VERSIONS),
        (">= 1.33", VERSIONS[1:]),
        ("> 1.33", ["1.34.3"]),
        (">1.33.0", VERSIONS[2:]),
        ("< 1.33", ["1.32.9"]),
        ("<= 1.33", VERSIONS[:3]),
        ("1.33.x", VERSIONS[1:3]),
        ("!= v1.33.5", ["1.32.9", "1.33.0", "1.34.3"]),
        (">= 1.33, < 1.34", VERSIONS[1:3]),
        (">= 1.33.0-0 < 1.34", VERSIONS[1:3]),
        ("< 1.33 || >= 1.34", ["1.32.9", "1.34.3"]),
        ("1.32 - 1.33", VERSIONS[:3]),
        ("~1.33.2", ["1.33.5"]),
        ("^1.33.2", VERSIONS[2:]),
    ],
)
def test_ranges(constraint, expected):
    assert [each for each in VERSIONS if satisfies(each, constraint)] == expected
