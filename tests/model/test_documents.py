import pytest

from webhook.model.errors import InputError
from webhook.model.markup.documents import read_documents

AS_KUBECTL_READS = """
bools: [y, N, yes, Off, on, "y", tRue]
numbers: [1e3, 0x10, 010, 0o10, 08, 1_000, 3.0, .5, -1, +1]
strings: [1:30, 2027-01-31, 1.2.3, 0x, 1e, =, !!str 1]
nothing: [~, null]
1: integer key
base: &base {a: 1, b: 1}
merged: {a: 0, <<: [*base, {b: 2, c: 2}], c: 3}
"""


def values(text):
    return [document.value for document in read_documents(text)]


def test_scalars_and_merges():
    assert values(AS_KUBECTL_READS) == [
        {
            "bools": [True, False, True, False, True, "y", "tRue"],
            "numbers": [1000, 16, 8, 8, 8, 1000, 3, 0.5, -1, 1],
            "strings": ["1:30", "2027-01-31", "1.2.3", "0x", "1e", "=", "1"],
            "nothing": [None, None],
            "1": "integer key",
            "base": {"a": 1, "b": 1},
            "merged": {"a": 1, "b": 1, "c": 3},
        }
    ]


@pytest.mark.parametrize(
    "text",
    [
        "---\n---\na: 1\n---\n# nothing\n---\n{b: 2}\n...\n",
        '{"a":\t1.0}\n{"b": 2}',
        "{a: 1}\n---\nb: 2",
        '{"a": 1}\n---\n{"b": 2}',
    ],
)
def test_streams(text):
    assert values(text) == [{"a": 1}, {"b": 2}]


@pytest.mark.parametrize(
    "text", ["x: 0\na:\n- 0\n- b/c.d: 1\n", '{"x": "\\ud83d\\ude00",\n\t"a": [\n0,\n{"b/c.d": 1}]}']
)
def test_lines(text):
    [document] = read_documents(text)
    assert [document.line_of(path) for path in ("", "a", "a[0]", "a[1][b/c.d]", "a[7].x")] == [1, 2, 3, 4, 2]


BOMB = "a0: &a0 [lol]\n" + "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("text", "line", "says"),
    [
        ("a: 1\nb: 2\na: 3\n", 3, 'duplicate key "a", first given on line 1'),
        ('{"a": 1,\n"a": 2}', 2, 'duplicate key "a"'),
        ("a: 1\nb: {{ .Values.b }}\n", 2, "unrendered template"),
        ("a: 1\n{{- if .x }}\nb: 2\n{{- end }}\n", 2, "unrendered template"),
        ("a:\n\tb: 1\n", 2, "indent with spaces"),
        ("```yaml\na: 1\n", 1, "at column 1$"),
        ('{"a": NaN}\n{"a": 1}', 1, "a number is out of range"),
        ("a: [1\nb: 2\n", 2, "invalid YAML"),
        ("a: 1\nb: \x1b\n", 2, "control characters"),
        ("a: &a [*a]\n", 1, "no finished anchor"),
        ("a: .inf\n", 1, "no JSON form"),
        ('{"a": 1}\n{"b": }', 2, "invalid JSON"),
        (BOMB, 8, "aliases expand"),
        ("[" * 100_000, 1, "nest"),
        ("a: " + "[" * 100 + "]" * 100, 1, "more than 100 levels deep"),
        ("a: " + "[" * 100_000, 1, "nest"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_have_a_line(text, line, says):
    with pytest.raises(InputError, match=says) as caught:
        values(text)
    assert caught.value.line == line
