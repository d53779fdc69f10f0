"""Work on one call is bounded: past a limit the call is refused, and large contents are not."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatewright.policies import Session, UndecidableError
from gatewright.policies.actions import arguments, effects, shell
from gatewright.policies.matching import targets

TEXTS = st.lists(
    st.sampled_from([*"/~$\0\ud800\n '\"\\[{@:%=-", "..", "file:", "http://", "a", ".env", "sh -c "]),
    max_size=6,
).map("".join)
NAMES = st.sampled_from(["path", "url", "to", "command", "cwd", "source", "destination", "args", "x"])
VALUES = st.recursive(
    TEXTS | st.none() | st.integers(), lambda v: st.lists(v) | st.dictionaries(TEXTS, v), max_leaves=3
)
TOOLS = st.sampled_from(["read_file", "move_file", "fetch", "send_it", "run", "git_add", "copy", "wipe", ""])


@pytest.fixture(scope="module")
def strict(home):
    return home.load("strict")


@given(TOOLS, st.dictionaries(NAMES, VALUES, max_size=3))
def test_any_arguments_get_a_verdict_and_an_explanation(home, strict, tool, values):
    action = strict.reduce(home.call(tool, values))

    assert "did not run" in strict.explain(action, strict.decide(action, Session()))


@pytest.mark.parametrize(
    ("module", "limit", "tool", "values"),
    [
        (arguments, "MAX_STRINGS", "frob", {"x": ["a b"] * 50}),
        (effects, "MAX_LOOKUPS", "frob", {"x": [f"a{n}" for n in range(50)]}),
        (effects, "MAX_RECIPIENTS_LENGTH", "send_it", {"to": "a" * 50}),
        (shell, "MAX_SCRIPT_LENGTH", "run", {"command": "a" * 50}),
    ],
)
def test_a_call_past_a_limit_is_refused(home, strict, monkeypatch, module, limit, tool, values):
    monkeypatch.setattr(module, limit, 20)

    with pytest.raises(UndecidableError, match="than 20 "):
        home.decide(strict, tool, **values)


def test_contents_do_not_count_towards_the_limits(home, monkeypatch):
    monkeypatch.setattr(arguments, "MAX_STRINGS", 20)
    content = json.dumps([f"a/{n}" for n in range(100)])

    assert home.verdict(home.load("balanced"), "write_file", path="a.json", content=content) == "allow"


def test_folders_too_large_to_search_may_hold_anything(home, monkeypatch):
    policy = home.policy('default: allow\nrules: [{id: keys, deny: {path: "**/*.key"}}]')
    monkeypatch.setattr(targets, "MAX_FILES_SEARCHED", 4)

    assert home.verdict(policy, "delete_all", paths=["site"]) == "allow"
    assert home.verdict(policy, "delete_all", paths=["site", "out"]) == "deny"
