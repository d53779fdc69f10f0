"""What a person is shown."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.asking import asking_fixture  # noqa: F401
from support.samples import TOKEN

HEADINGS = {
    "Why you are asked:",
    "What it would do:",
    "Allowing it for the session covers:",
    "Its arguments, in the agent's words:",
}


def shown(t, tool: str, arguments: dict) -> str:
    return t.store.approvals.find(t.attempt(tool, **arguments)).subject.question


def test_it_says_what_will_happen_and_why(asking) -> None:
    t = asking()
    assert "Rule check: Releases need a second look." in shown(t, "deploy", {})
    assert shown(t, "save", {"path": "/books/x/../a", "options": {"sync": True}}).split("\n") == [
        'Gatewright: allow "save" on "notes" to write "/books/a"?',
        "Why you are asked:",
        "  Rule ledger.",
        "What it would do:",
        '  write: "/books/a"',
        "Allowing it for the session covers:",
        '  rule ledger, for any call with the path "/books/a"',
        "Its arguments, in the agent's words:",
        '  "path": "/books/x/../a"',
        '  "options.sync": true',
    ]


def test_what_cannot_be_seen_is_spelt_out(asking) -> None:
    question = shown(asking(), "deploy", {"note": '\x1b[2J\r\n\u202e\u3164"' + " " * 80 + "ok"})
    assert question.endswith(r'"note": "\u001b[2J\r\n\u202e\u3164\"\x20{80}ok"')


def test_no_argument_can_start_a_line(asking) -> None:
    t = asking()
    text = st.text() | st.text(st.sampled_from('\n\r\x85\u2028\x1b"\\ a'))

    @given(text, text)
    @settings(max_examples=60, suppress_health_check=[HealthCheck.too_slow])
    def check(key: str, value: str) -> None:
        lines = shown(t, "deploy", {f"k{key}": [value]}).splitlines()
        assert all(line.isprintable() for line in lines)
        assert lines[0].startswith('Gatewright: allow "deploy" on "notes"')
        assert all(line in HEADINGS or line.startswith("  ") for line in lines[1:])
        assert lines[-2] == "Its arguments, in the agent's words:"

    check()


@pytest.mark.parametrize(
    "arguments",
    [{"note": TOKEN}, {TOKEN: 1}, {"note": "x " * 490 + TOKEN + " y" * 2000}, {"path": f"/books/{TOKEN}"}],
    ids=["value", "key", "at-the-cut", "target"],
)
def test_secrets_are_masked(asking, arguments) -> None:
    assert TOKEN[4:16] not in shown(asking(), "erase", {"path": "/books/a", **arguments})


def test_a_password_is_known_by_its_name(asking) -> None:
    assert "tr0ub4dor" not in shown(asking(), "deploy", {"login": {"password": "tr0ub4dor&3xyz"}})


def test_what_is_left_out_is_owned_up_to(asking) -> None:
    arguments = {"padding": list(range(500)), "long": "a" * 9000, "huge": "a" * 70_000, "last": "production"}
    question = shown(asking(), "deploy", arguments)
    assert len(question) < 4000
    for words in ("(7,000 characters NOT SHOWN)", "70,000 characters", "(463 more NOT SHOWN)", "production"):
        assert words in question
