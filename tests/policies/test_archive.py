import json
import shutil

import pytest

from gatewright.policies import Policy
from gatewright.policies.archive import writing
from gatewright.policies.archive.reading import ArchivedPolicy, NoVerdictError, UnusableArchiveError
from gatewright.policies.asp import trial

FACTS = ["governed", "part(1,read)"]


@pytest.fixture(scope="module")
def members(tmp_path_factory):
    return json.loads(Policy("balanced", tmp_path_factory.mktemp("home")).archive)


def opened(members):
    """With the digest that a forger would sign for it."""
    data = json.dumps(members).encode()
    return ArchivedPolicy(data, writing.digest_of(data))


def extended(members, text):
    return opened(members | {"meaning": f"{members['meaning']}\n{text}"})


def test_the_digest_is_the_same_in_any_folder_and_home(tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/policy.yaml").write_text("version: 1\nextends: strict\nasp: [own.lp]")
    (tmp_path / "a/own.lp").write_text('deny("x") :- tool("x").')
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    a, b = (Policy(str(tmp_path / name / "policy.yaml"), tmp_path / name / "home") for name in "ab")
    assert a.digest == b.digest == writing.digest_of(a.archive)


def test_the_digest_covers_what_a_release_means_by_the_rules(tmp_path, monkeypatch):
    before = Policy("balanced", tmp_path).digest
    (tmp_path / "later.lp").write_text(writing.MEANING.read_text() + '_says(deny, "new") :- session(secret).')
    monkeypatch.setattr(writing, "MEANING", tmp_path / "later.lp")
    assert Policy("balanced", tmp_path).digest != before


@pytest.mark.parametrize(
    "text",
    [
        '#include "other.lp".',
        "#script (python)\nprint(1)\n#end.",
        '%* %* *% " *% #include "other.lp". % "',
        'a("\\x"). #include "other.lp". b("").',
        "a(@f()).",
        "#program later.",
        "#external a.",
        ":~ a. [1]",
        "a.\0",
    ],
)
def test_an_archive_holds_only_rules(members, text):
    with pytest.raises(UnusableArchiveError, match="which no policy may"):
        extended(members, text)


@pytest.mark.parametrize("document", [[], {}, {"v": 1}, "v", None])
def test_another_document_is_no_archive(document):
    with pytest.raises(UnusableArchiveError, match="not an archived policy"):
        opened(document)


def test_a_later_format_says_so(members):
    with pytest.raises(UnusableArchiveError, match="needs a later Gatewright"):
        opened(members | {"v": 2})


def test_a_program_without_end_is_stopped_and_not_run_again(members, monkeypatch):
    monkeypatch.setattr(trial, "SOLVING_SECONDS", 0.2)
    endless = extended(members, "n(0). n(X+1) :- n(X).")
    with pytest.raises(UnusableArchiveError, match="processor time"):
        endless.derive(FACTS)
    monkeypatch.setattr(trial, "_WORKER", None)
    with pytest.raises(UnusableArchiveError, match="processor time"):
        endless.derive([*FACTS, "session(secret)"])


@pytest.mark.parametrize("text", ["{a}.", ":- governed.", "_verdict(deny)."])
def test_a_program_with_no_single_answer_gives_no_verdict(members, text):
    assert opened(members).derive(FACTS).verdict == "allow"
    with pytest.raises(NoVerdictError):
        extended(members, text).derive(FACTS)
