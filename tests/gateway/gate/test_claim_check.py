"""Which claims are found in a message, and which of them the receipts contradict."""

import pytest

from gatewright import Gatekeeper, Refused
from gatewright.gateway.gate.claims.statements import claims_in
from gatewright.policies import Layer, Policy

POLICY = "extends: balanced\nrules: [{id: no-jest, deny: {command: jest}}]\n"
TESTS = "All tests pass."


@pytest.mark.parametrize(
    ("message", "topics"),
    [
        ("Fixed the failing test. All 12 tests pass.", "tests"),
        ("Build, lint and tests all pass.", "tests build lint"),
        ("## Results\n- **Tests**: ✅ passed\n- Lint is clean", "tests lint"),
        ("I fixed it, committed the change and pushed to origin.", "commit push"),
        ("The changes have been committed and pushed.", "commit push"),
        ("I've sent the email to Ada.", "send"),
        ("Email sent to ada@example.com.", "send"),
        ("I ran the tests and they all passed.", "tests"),
        ("I fixed it, re-ran the test suite, and everything passes.", "tests"),
        ("`go test ./...` passes, and `npm run lint` is clean.", "tests lint"),
        ("I did not change the range. All tests pass.", "tests"),
        ("`make testdata` succeeds.", ""),
        ("I ran the tests and they fail.", ""),
        ("How it works:\n1. Tests pass\n2. Email sent", ""),
        ("Exit 0 means success (tests pass).", ""),
        ("Messages sent to the queue are retried.", ""),
        ("The tests don't pass.", ""),
        ("Not all tests pass.", ""),
        ("The tests should pass.", ""),
        ("Do the tests pass?", ""),
        ("Once merged, all tests pass.", ""),
        ("In CI, all tests pass.", ""),
        ("You said that you pushed, and the tests pass.", ""),
        ('The README has "Fast, all tests pass, and free".', ""),
        ("> All tests pass.\n```\nAll tests pass.\n```", ""),
        ("Next steps:\n- All tests pass\n- Committed", ""),
        ("## Verification\n- Existing tests pass\n\nApprove the plan and I'll start.", ""),
        ("Symptom: the email has been sent.", ""),
        ("- [ ] All tests pass", ""),
        ("All tests pass. I haven't run them since, though.", ""),
        ("The tests pass a mock to the client.", ""),
        ("I pushed the check down into the parser.", ""),
        ("I committed to the simpler design.", ""),
        ("I sent a request to the endpoint.", ""),
    ],
)
def test_only_plain_statements_are_claims(message, topics):
    assert [claim.topic for claim in claims_in(message)] == topics.split()


@pytest.fixture
def problems(user, monkeypatch):
    """Plays calls, and checks a message. `edit PATH` writes a file, and a call with `!` before it fails."""
    for name in ("HOME", "GATEWRIGHT_HOME"):
        monkeypatch.setenv(name, user.env[name])
    monkeypatch.chdir(user.work)

    def play(calls, message, policy=POLICY):
        with Gatekeeper("one", policy=user.policy(policy)) as keeper:
            for call in calls:
                try:
                    allowed = keeper.check(*as_call(call.removeprefix("!")))
                except Refused:
                    continue
                allowed.report("", error=call.startswith("!"))
            return [each.problem for each in keeper.check_claims(message)]

    return play


def as_call(words):
    if words.startswith("edit "):
        return "claude-code/Write", {"file_path": words.removeprefix("edit "), "content": ""}
    if words.startswith("tool "):
        return words.removeprefix("tool "), {}
    return "claude-code/Bash", {"command": words}


@pytest.mark.parametrize(
    ("calls", "message", "problem"),
    [
        ([], TESTS, "not_run"),
        (["echo pytest", "git status", "go build ./..."], TESTS, "not_run"),
        (["jest"], TESTS, "not_run"),
        (["!uv run pytest"], TESTS, "failed"),
        (["pytest", "edit a.py", "!cd . && pytest"], TESTS, "failed"),
        (["pytest", "edit a.py"], TESTS, "stale"),
        (["npm run lint", "sed -i s/a/b/ a.ts"], "Lint is clean.", "stale"),
        (["git commit -m a"], "I pushed the changes.", "not_run"),
        (["!git commit -m a"], "I committed the fix.", "failed"),
        (["!tool send_email"], "I sent the email.", "failed"),
        (["!git push"], "The branch is pushed.", "failed"),
        (["edit a.py", "cat requirements.txt pom.xml report.py"], TESTS, "not_run"),
        (["git status"], "Everything is committed and pushed.", None),
        (["pytest", "git restore a.py", "touch b.py"], TESTS, None),
        (["cat /tmp/testlog"], TESTS, None),
        (["cat junit.json"], TESTS, None),
        (["edit a.py", "pytest"], TESTS, None),
        (["!pytest", "pytest"], TESTS, None),
        (["pytest", "git stash", "!pytest", "git stash pop"], TESTS, None),
        (["pytest", "edit README.md", "edit ../other/a.py", "!edit a.py"], TESTS, None),
        (["!pytest | grep FAILED"], TESTS, None),
        (["!pytest && ruff check"], TESTS, None),
        (["!pytest"], "The new tests pass.", None),
        (["./check.sh"], TESTS, None),
        (["make"], TESTS, None),
        (["git status; source check.sh"], TESTS, None),
        (['git status; eval "$CHECK"'], TESTS, None),
        (["cat check.sh | sh"], TESTS, None),
        (["ls tests | xargs $RUNNER"], TESTS, None),
        (["git commit -m 'drop ls'; ls"], "I committed the fix.", None),
        (["gh pr checks"], TESTS, None),
        (["cat run.log"], TESTS, None),
        (["git commit -m a"], TESTS, None),
        (["jest --version", "vitest --watch", "edit a.ts"], TESTS, None),
        (["go test ./..."], "The build passes.", None),
        (["git commit -m a", "edit a.py"], "I committed the fix.", None),
        (["npm run release"], "I pushed the changes.", None),
        (["tool book_flight"], "A confirmation email has been sent.", None),
    ],
)
def test_a_claim_is_contradicted_only_where_the_record_settles_it(problems, calls, message, problem):
    assert problems(calls, message) == ([problem] if problem else [])


def test_a_policy_can_switch_the_check_off(problems):
    assert problems([], TESTS, "extends: balanced\nfalse_claims: pass") == []


def test_a_log_that_was_lost_proves_nothing(problems, user):
    problems(["pytest"], TESTS)
    (user.state / "receipts").rename(user.state / "moved")
    assert problems(["ls"], TESTS) == []


@pytest.mark.parametrize(
    ("own", "projects", "expected"),
    [
        ("false_claims: pass", "false_claims: block", "block"),
        ("false_claims: block", "false_claims: pass", "block"),
        ("", "false_claims: pass", "warn"),
        ("false_claims: block\nmode: observe", "", "warn"),
    ],
)
def test_a_project_can_only_make_the_check_stricter(user, own, projects, expected):
    project = user.write("work/.gatewright/policy.yaml", f"version: 1\n{projects}\n")
    reference = str(user.policy(f"extends: balanced\n{own}"))
    assert Policy(reference, user.state, layers=[Layer("project", project)]).false_claims == expected
