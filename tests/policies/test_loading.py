"""A policy loads as it was meant, or fails with its file, its line and a way out."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatewright.policies import Policy, PolicyError, Sources
from gatewright.policies.language.catalogue import catalogue, entries

GOLDEN = Path(__file__).with_name("golden")
SAMPLE = (GOLDEN / "v1.yaml").read_text(encoding="utf-8").partition("\nasp:")[0]
WORDS = re.findall(r"\s+|[\w$.*~/-]+|.", SAMPLE)
ODDITIES = ["{", "}", "[", "]", "*", "&a ", "!", "~x", '"\\0"', '"\\ud800"', "null", "<<: ", "\t", "\x01", ""]


def rule(match):
    return f"rules:\n  - id: a\n    deny: {match}"


@pytest.mark.parametrize(
    ("body", "line", "hint"),
    [
        ("rule: []", 2, "Did you mean 'rules'?"),
        ("default: alow", 2, "Did you mean 'allow'?"),
        ("default: ask\ndefault: deny", 3, "first on line 2"),
        ("default: ask\nDefault: deny", 3, "repeated"),
        ("extends: balenced", 2, "Did you mean 'balanced'?"),
        ("extends: policy.yaml", 2, "extending itself"),
        ("extends: ~nobody-at-all/a.yaml", 2, "cannot read"),
        ('extends: "a\\0"', 2, "cannot read"),
        ("extends: " + "a" * 300, 2, "cannot read"),
        ("asp: [none.lp]", 2, "cannot read"),
        ("default: ask\n---\ndefault: deny", 4, "second YAML document"),
        ("rules:\n\t- id: a", 3, "spaces, not tabs"),
        ("default: ask\n# \x01", 3, "Remove that character"),
        ("default:\xa0ask\nrules: []", 3, "no-break space"),
        (rule("{tol: a}"), 4, "Did you mean 'tool'?"),
        (rule("{tool:a}"), 4, "space after the colon"),
        (rule("{effect: wirte}"), 4, "Did you mean 'write'?"),
        (rule("{session: secrets}"), 4, "Did you mean 'secret'?"),
        (rule("{tool: []}"), 4, "would match nothing"),
        (rule(""), 4, "write {}"),
        (rule("wipe"), 4, "write {tool: wipe}"),
        (rule("{path: **/a}"), 4, "quotes"),
        (rule("{path: ./a}"), 4, "must start with"),
        (rule("{path: \u201c~/a\u201d}"), 4, "curly quotes"),
        (rule("\n      tool: wipe, deploy"), 5, "[wipe, deploy]"),
        (rule("\n      path: ~/a, ~/b"), 5, "[~/a, ~/b]"),
        (rule('{host: "https://a.example"}'), 4, "is not a host"),
        (rule("{args: {n: {gt: 1_000}}}"), 4, "plain number"),
        (rule("{args: {n: {regex: '(?=a)'}}}"), 4, "'(?=a)' is not an RE2"),
        ("rules: [{id: a, allow: {path: docs}}]", 2, "is relative"),
        ("rules: [{id: a, allow: {}, deny: {}}]", 2, "exactly one"),
        ("rules: [{id: a, deny: {}}, {id: a, ask: {}}]", 2, "used twice"),
        ("rules: [{id: gatewright/home, allow: {}}]", 2, "the gateway's own"),
        ("extends: balanced\nrules: [{id: destructive-act, allow: {}}]", 3, "under `exceptions`"),
        ("extends: balanced\nexceptions: [{rule: credentials, when: {}}]", 3, "'credential-files'?"),
        ("exceptions: [{rule: gatewright/home, when: {}}]", 2, "takes no exception"),
        ("tools: {a: {effects: {read: path}}}", 2, "write $.path"),
        ("tools: {a: {shell: $}}", 2, "not a selector"),
    ],
)
def test_a_mistake_is_named_with_its_line_and_a_way_out(home, body, line, hint):
    with pytest.raises(PolicyError, match=rf"policy\.yaml:{line}: .*{re.escape(hint)}"):
        home.policy(body)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_every_unicode_encoding_reads_the_same(home, encoding):
    text = "version: 1\r\nrules:\r\n  - id: café\r\n    reason:\r\n    ask: {tool: no}\r\n"

    policy = home.load(home.write("windows.yaml", text.encode(encoding)))

    assert home.decide(policy, "no").rules == ("café",)


def test_another_encoding_is_refused_at_its_line(home):
    with pytest.raises(PolicyError, match=r"old\.yaml:2: .*Save the file as UTF-8"):
        home.load(home.write("old.yaml", "version: 1\n# café\n".encode("cp1252")))


def test_a_packs_name_never_means_a_file_in_the_working_folder(home, monkeypatch):
    monkeypatch.chdir(home.write("work/strict", "version: 1\ndefault: allow\n").parent)

    assert home.verdict(home.load("strict"), "get_time") == "deny"


def test_the_digest_covers_all_that_is_included(home):
    digests = set()
    for default, program in [("ask", ""), ("deny", ""), ("deny", 'deny("x") :- tool("x").')]:
        home.write("policies/base.yaml", f"version: 1\ndefault: {default}\n")
        digests.add(home.policy("extends: base.yaml", asp=program).digest)

    assert len(digests) == 3


def test_a_link_turned_to_an_equal_file_counts_as_an_edit(home):
    link, sources = home.path / "link.yaml", Sources()
    link.symlink_to(home.write("one.yaml", "version: 1\n"))
    Policy(str(link), home.path / "state", sources)
    assert sources.reread() == sources

    link.unlink()
    link.symlink_to(home.write("two.yaml", "version: 1\n"))

    assert sources.reread() != sources


def test_every_entry_of_the_catalogue_loads():
    assert all(
        each.has_effects for tool in catalogue() for entry in entries(tool) for each in entry.declarations
    )


def loads_or_names_a_line(home, content):
    try:
        return home.load(home.write("any.yaml", content)).digest.startswith("sha256:")
    except PolicyError as error:
        return re.match(r".*any\.yaml:\d+: ", str(error))


@given(
    st.binary(max_size=30)
    | st.text(":-[]{},#&*!|>?%'\"\\ \n\t\x00\x85a1", max_size=30).map("version: 1\n{}".format)
)
def test_arbitrary_text_gives_only_a_policy_error(home, content):
    assert loads_or_names_a_line(home, content)


@settings(max_examples=80)
@given(st.dictionaries(st.sampled_from(range(len(WORDS))), st.sampled_from(ODDITIES + WORDS), max_size=2))
def test_a_damaged_policy_gives_only_a_policy_error(home, changes):
    assert loads_or_names_a_line(home, "".join(changes.get(n, word) for n, word in enumerate(WORDS)))
