"""What `findings:` does with each kind of finding."""

import itertools

import pytest

from gatewright.policies import PolicyError, Session

ONE, OTHER = "a1" * 12, "b2" * 12


def done(home, policy, tool, kind="injection", fingerprint=ONE, **arguments):
    mark = (kind, fingerprint)
    handling = policy.treat(policy.reduce(home.call(tool, arguments)), Session(), [mark]).get(mark)
    return handling and handling.done


def test_the_defaults(home):
    policy, kinds = home.load("balanced"), ("injection", "hidden", "unscanned", "secret", "personal")
    assert [done(home, policy, "get", kind) for kind in kinds] == ["warn", "warn", "warn", "redact", None]


def test_the_strictest_entry_that_matches_wins_in_any_order(home):
    entries = [
        "{injection: pass}",
        "{when: {server: web}, injection: redact}",
        "{when: {tool: web/raw}, injection: block}",
    ]
    for order in itertools.permutations(entries):
        policy = home.policy(f"findings: [{', '.join(order)}]")
        assert [done(home, policy, t) for t in ("get", "web/get", "web/raw")] == ["pass", "redact", "block"]


def test_an_unknown_match_tightens_and_never_loosens(home):
    policy = home.policy("findings: [{when: {args: {site: wiki}}, injection: pass, secret: block}]")
    assert (done(home, policy, "get"), done(home, policy, "get", "secret")) == ("warn", "block")
    assert done(home, policy, "get", site="wiki") == "pass"


def test_an_exemption_fits_one_text_from_one_place(home):
    policy = home.policy(f"findings: [{{injection: block}}, {{when: {{path: ~/work/docs}}, exempt: {ONE}}}]")
    assert done(home, policy, "read_file", path="docs/a.md") == "exempt"
    assert done(home, policy, "read_file", path="notes.txt") == "block"
    assert done(home, policy, "read_file", fingerprint=OTHER, path="docs/a.md") == "block"


def test_only_what_is_added_to_an_observing_policy_is_enforced(home):
    assert done(home, home.policy("mode: observe\nfindings: [{injection: block}]"), "get") == "pass"
    policy = home.policy("extends: observe\nfindings: [{secret: redact}]")
    assert (done(home, policy, "get"), done(home, policy, "get", "secret")) == ("pass", "redact")


def test_an_unscanned_session_raises_the_flag(home):
    policy = home.policy("default: allow\nrules: [{id: blind, deny: {flag: unscanned}}]")
    action = policy.reduce(home.call("get", {}))
    sessions = (Session(), Session(labels=frozenset({"unscanned"})))
    assert [policy.decide(action, session).verdict for session in sessions] == ["allow", "deny"]


@pytest.mark.parametrize(
    ("entry", "hint"),
    [
        ("{injection: blok}", "Did you mean 'block'"),
        ("{secrets: block}", "Did you mean 'secret'"),
        ("{when: {tool: a}}", "says nothing"),
        (f"{{exempt: {ONE}}}", "needs `when`"),
        ("{when: {tool: a}, exempt: all}", "24 hex digits"),
    ],
)
def test_a_mistake_is_reported_with_its_line(home, entry, hint):
    with pytest.raises(PolicyError, match=rf"policy.yaml:3: .*{hint}"):
        home.policy(f"findings:\n  - {entry}")
