import pytest
from hypothesis import given
from hypothesis import strategies as st

from webhook.model.quantity import Quantity

CANONICAL = {
    "0": "0", "0Gi": "0", "-0": "0", "1024Mi": "1Gi", "1.5Gi": "1536Mi", "0.5": "500m", ".5": "500m", "5.": "5",
    "1000m": "1", "20000": "20k", "1073741824": "1073741824", "1e3": "1e3", "1E4": "10e3",
    "1e0": "1", "12e-1": "1200e-3", "1E": "1E", "0.1Ki": "102400m", "0.5Ki": "512", "1.1Ki": "1126400m",
    "1000Ki": "1000Ki", "0.1n": "1n", "1500u": "1500u",
    "-2048Ki": "-2Mi", "+8Gi": "8Gi", "007000": "7k", "9Ei": "9223372036854775807",
}  # fmt: skip


@pytest.mark.parametrize(("text", "canonical"), CANONICAL.items())
def test_canonical_form(text, canonical):
    assert Quantity.parse(text).text == canonical


@pytest.mark.parametrize(
    "raw", ["", "Gi", "1 Gi", "1GB", "1K", "1ki", "1e", "1e1.5", "1.2.3", "\u0661", "1e101", True, None, [1]]
)
def test_what_is_no_quantity(raw):
    with pytest.raises(ValueError, match=r"quantity|out of range"):
        Quantity.parse(raw)


def test_numbers_and_rounding():
    assert [Quantity.parse(raw).milli for raw in (2, 0.25, 1e-7, "1500u")] == [2000, 250, 1, 2]
    assert Quantity.parse("1024Mi") == Quantity.parse(2**30) != Quantity.parse("1G")


@given(st.integers(0, 2**50) | st.integers(0, 10**9).map(lambda n: n * 1000))
def test_a_written_size_is_stored_as_it_is(size):
    written = Quantity.of_bytes(size)
    assert (written.value, Quantity.parse(written.text).text) == (size, written.text)


@pytest.mark.parametrize("text", ["5" * 62 + "e8", "1000e100", "-" + "7" * 61 + ".7"])
def test_what_could_not_be_read_again_is_refused(text):
    with pytest.raises(ValueError, match="out of range"):
        Quantity.parse(text)
