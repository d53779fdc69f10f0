import gzip
import random
import re

import pytest

from gatewright.policies import Policy, PolicyError, Sources
from gatewright.policies.rego import cache, compiler
from gatewright.policies.rego.bundle import unpack
from gatewright.policies.rego.strictness import made_strict

PROD = 'deny contains "prod" if startswith(input.arguments.target, "prod")'
BIG = 'ask contains "big" if input.arguments.n > 9'


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ('deny contains "a" if time.now_ns() > 1', "extra.rego:2: time.now_ns is not deterministic"),
        ('\ndeny contains "a" if rand.intn("a", 9) > 1', "extra.rego:3: rand.intn is not deterministic"),
        ("deny contains http.send(input.arguments).body", "http.send is not deterministic"),
        ("deny contains yaml.marshal(input)", "extra.rego:2: embedded Rego has no yaml.marshal"),
        ('\n\ndeny contains "a" if nothing(1)', "extra.rego:4: rego_type_error"),
        ("deny contains if {", "extra.rego:"),
        ("allow := true", "neither `deny` nor `ask`"),
        ('deny if input.tool == "x"', "neither `deny` nor `ask` as a set"),
        ("default deny := false", "`deny` must be a set of strings"),
        ("deny[id] if { id := input.arguments.id }", "`deny` must be a set of strings"),
        ("ask contains 7", "`ask` must be a set of strings"),
    ],
)
def test_faulty_rules_fail_the_load_with_their_place(desk, rules, words):
    with pytest.raises(PolicyError, match=re.escape(words)) as caught:
        desk.embedded(rules)
    assert str(caught.value).startswith(str(desk.path / "extra.rego"))


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ("missing.rego", "cannot read"),
        (".", "List each .rego file"),
        ("'*.rego'", "List each .rego file"),
        ("'http://127.0.0.1:1'", "write {url:"),
        ("{timeout: 1s}", "needs a url"),
        ("{url: 'ftp://127.0.0.1'}", "server's address"),
        ("{url: 'http://a:b@127.0.0.1'}", "no password"),
        ("{url: 'http://127.0.0.1/v1/data/x'}", "before /v1"),
        ("{url: 'http://127.0.0.1', timeout: 0}", "timeout needs"),
        ("{url: 'http://127.0.0.1', token: x}", "token_env"),
    ],
)
def test_a_faulty_entry_fails_the_load(desk, entry, words):
    with pytest.raises(PolicyError, match=rf"policy\.yaml:2: .*{re.escape(words)}"):
        desk.load(f"rego: [{entry}]")


def test_another_package_must_be_in_use(desk):
    desk.write("lib.rego", '# Names\npackage lib.names\nfrozen := {"prod"}\n')
    desk.write("own.rego", f"package gatewright\n{PROD}")
    with pytest.raises(PolicyError, match=r"lib\.rego:2: no other file uses the package lib\.names"):
        desk.load("rego: [own.rego, lib.rego]")
    desk.write(
        "own.rego", "package gatewright\nimport data.lib\ndeny contains t if some t in lib.names.frozen"
    )
    assert desk.rules(desk.load("rego: [own.rego, lib.rego]")) == ["prod"]


def test_a_file_is_the_same_however_it_was_saved(desk):
    identities = set()
    for encoding, newline in [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]:
        desk.write(f"{encoding}.rego", f'package gatewright{newline}deny contains "é"'.encode(encoding))
        policy = desk.load(f"rego: {encoding}.rego")
        assert desk.rules(policy) == ["é"]
        identities.add(policy.loaded.whole.rego[0].identity)
    assert len(identities) == 1


def test_an_edit_is_noticed_and_the_agent_may_not_make_one(desk):
    policy, sources = desk.embedded(PROD), Sources()
    Policy(str(desk.path / "policy.yaml"), desk.home, sources)
    writing = {"path": str(desk.path / "extra.rego"), "content": ""}
    assert desk.decide(policy, writing, "write_file").rules == ("gatewright/policy",)
    assert desk.embedded(BIG).digest != policy.digest
    assert sources.reread() != sources


@pytest.mark.parametrize("entrypoints", [["gatewright"], ["gatewright/deny", "gatewright/ask"]])
def test_a_bundle_needs_no_opa_and_is_as_strict(desk, monkeypatch, entrypoints):
    desk.bundled(
        f"{PROD}\n{BIG}\ndeny contains input.arguments.id if input.arguments.id in data.frozen", *entrypoints
    )
    monkeypatch.setenv("PATH", "")
    policy = desk.load("default: allow\nrego: [b.tar.gz]")
    calls = [{"target": "prod"}, {"id": "prod"}, {"n": 10}, {"target": "dev"}, {"target": ["prod"]}]
    assert [desk.rules(policy, **call) for call in calls] == [["prod"], ["prod"], ["big"], [], "error"]


def test_a_bundle_that_cannot_be_honoured_fails_the_load(desk):
    with pytest.raises(PolicyError, match=r"b\.tar\.gz: time\.now_ns is not deterministic"):
        desk.bundled('deny contains "a" if time.now_ns() > 1')
    with pytest.raises(PolicyError, match="defines `ask`, but has no entry point"):
        desk.bundled(f"{PROD}\n{BIG}", "gatewright/deny")
    whole = (desk.path / "b.tar.gz").read_bytes()
    for archive, words in [(whole[:5000], "not a whole"), (gzip.compress(bytes(33 << 20), 1), "unpacks to")]:
        desk.write("b.tar.gz", archive)
        with pytest.raises(PolicyError, match=words):
            desk.load("rego: [b.tar.gz]")


def test_a_module_that_is_cut_short_is_never_taken_for_whole(desk):
    desk.bundled(PROD)
    wasm, chance = unpack((desk.path / "b.tar.gz").read_bytes()).wasm, random.Random(1)
    for _ in range(100):
        with pytest.raises(ValueError, match=r"cut short|not Wasm|stripped"):
            made_strict(wasm[: chance.randrange(len(wasm) - 200)])


def test_what_was_compiled_outlives_opa_but_not_damage(desk, monkeypatch):
    desk.embedded(PROD)
    folder = desk.home / "rego-cache"
    assert {path.stat().st_mode & 0o077 for path in [desk.home, folder, *folder.iterdir()]} == {0}
    for entry in folder.iterdir():
        entry.write_bytes(entry.read_bytes()[:4000] + bytes(entry.stat().st_size - 4000))
    assert desk.rules(desk.embedded(PROD), target="prod") == ["prod"]

    monkeypatch.setattr(compiler, "_build", None)
    assert desk.rules(desk.embedded(PROD), target="prod") == ["prod"]
    monkeypatch.setenv("PATH", "")
    assert desk.rules(desk.embedded(PROD), target="prod") == ["prod"]
    with pytest.raises(PolicyError, match="brew install opa"):
        desk.embedded(BIG)
    folder.chmod(0o777)
    with pytest.raises(PolicyError, match="brew install opa"):
        desk.embedded(PROD)


def test_the_cache_is_bounded(tmp_path):
    for number in range(cache.MAX_ENTRIES + 5):
        cache.Cache(tmp_path).put(str(number), b"x")
    assert len(list((tmp_path / "rego-cache").iterdir())) == cache.MAX_ENTRIES


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ('deny contains "a" if input.args.n == 1', "2: input has no `args`"),
        ('\nask contains "a" if input["Tool"] == "x"', "Did you mean input.tool?"),
        ('import input.session as s\ndeny contains "a" if "x" in s.label', "mean input.session.labels?"),
        ('deny contains "a" if input.tool in data.blocked', "2: nothing defines data.blocked"),
        ('import data.lib\ndeny contains "a" if lib.is_bad', "3: nothing defines data.lib.is_bad"),
        ('deny contains "a" if input.toll\ntest_a if {\n\tdeny with input as {}\n}', "no `toll`"),
    ],
)
def test_reading_what_can_never_be_there_fails_the_load(desk, rules, words):
    with pytest.raises(PolicyError, match=re.escape(words)):
        desk.embedded(rules)


@pytest.mark.parametrize(
    "rules",
    [
        'deny[id] { input.tool == "deploy"; id := "a" }',
        'import future.keywords.in\ndeny["a"] { input.tool in {"deploy"} }',
        'import rego.v1\ndeny contains "a" if print(input.tool)\ntest_a if time.now_ns() > input.then',
        'big if input.n > 1\ndeny contains "a" if big with input as {"n": 2}',
        'big if data.n > 1\ndeny contains "a" if big with data.n as 2',
        'deny contains "a" if { some key; input[key] == "deploy"; object.get(input, "x", 1) == 1 }',
        'sets["x"].on := true\ndeny contains "a" if { some key; data.gatewright.sets[key].on }',
    ],
)
def test_ordinary_rego_loads(desk, rules):
    assert desk.rules(desk.embedded(rules)) == ["a"]


def test_a_file_of_tests_may_be_listed_but_not_one_of_lost_rules(desk):
    desk.write("own.rego", f"package gatewright\n{PROD}")
    desk.write("own_test.rego", "package gatewright_test\ntest_a if data.gatewright.deny with input as {}")
    assert desk.rules(desk.load("rego: [own.rego, own_test.rego]"), target="prod") == ["prod"]
    desk.write("own_test.rego", f"package gatewright_test\n{BIG}")
    with pytest.raises(PolicyError, match="never be heard"):
        desk.load("rego: [own.rego, own_test.rego]")
