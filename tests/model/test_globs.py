from fnmatch import fnmatchcase

from hypothesis import given, settings
from hypothesis import strategies as st

from webhook.model.globs import Globs


@settings(max_examples=1500)
@given(
    st.lists(st.text("ab*?[]!^\\", max_size=7) | st.text("abc*[]-", max_size=7), min_size=1, max_size=3),
    st.text("abc[]!-é\n", max_size=5),
)
def test_globs_match_as_fnmatch_does(patterns, name):
    globs = Globs(patterns)
    state = globs.matching(name)
    assert [bool(state & end) for end in globs.ends] == [fnmatchcase(name, each) for each in patterns]
