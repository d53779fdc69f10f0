"""Globs agree with references that are built on `fnmatch`."""

from fnmatch import fnmatchcase

from hypothesis import given, settings
from hypothesis import strategies as st

from gatewright.policies.matching.globs import escape_glob, name_glob, path_globs
from gatewright.policies.matching.patterns import Patterns

PIECES = st.sampled_from(["a", "b", ".x", "+", "*", "?", "[ab]", "[!a]"])
GLOBS = st.lists(PIECES, min_size=1, max_size=3).map("".join).filter(lambda glob: "**" not in glob)
NAMES = st.lists(st.sampled_from(["a", "b", ".x", "+", "\n", "é"]), min_size=1, max_size=2).map("".join)
PATHS = st.lists(NAMES, min_size=1, max_size=4)


def matches(regexes, text):
    return bool(Patterns((regex, True) for regex in regexes).match(text))


def reference(globs, names):
    if not globs:
        return not names
    if globs[0] == "**":
        return any(reference(globs[1:], names[skip:]) for skip in range(len(names) + 1))
    return bool(names) and fnmatchcase(names[0], globs[0]) and reference(globs[1:], names[1:])


@given(GLOBS, GLOBS, st.lists(NAMES, min_size=5, max_size=10))
def test_a_name_matches_braces_if_it_matches_either_side(one, other, names):
    regex = name_glob(f"{{{one},{other}}}")

    for name in names:
        assert matches([regex], name) == (fnmatchcase(name, one) or fnmatchcase(name, other))


@settings(max_examples=150)
@given(st.lists(GLOBS | st.just("**"), min_size=1, max_size=3), st.lists(PATHS, min_size=3, max_size=8))
def test_a_path_matches_segment_by_segment_and_a_bare_folder_holds_its_contents(segments, paths):
    glob = "/nowhere/" + "/".join(segments)
    regexes = [each.names for each in path_globs(glob, restricts=True)]
    wanted = segments if set(glob) & set("*?[") else [*segments, "**"]

    for names in paths:
        assert matches(regexes, "/nowhere/" + "/".join(names)) == reference(wanted, names)


@given(st.text("a*?[]{},!^\\- ", min_size=1, max_size=8), st.text("a*[{,", max_size=3))
def test_an_escaped_text_matches_only_itself(text, other):
    regex = name_glob(escape_glob(text))

    assert matches([regex], text)
    assert matches([regex], other) == (other == text)
