"""Every kind of file that a person hands over, as people really save it."""

import codecs
import json
import os
import unicodedata
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from jwt.algorithms import OKPAlgorithm

from gatewright.audit import LogError
from gatewright.audit.keys.files import read_key
from gatewright.audit.tree.checkpoint import open_checkpoint
from gatewright.audit.tree.proofs import check_proof
from gatewright.errors import UsageError
from gatewright.gateway.cli.policy.inputs.known_tools import listed
from gatewright.gateway.confinement.profiles import read_profile
from gatewright.gateway.doors.hooks.events import decode
from gatewright.gateway.doors.http.access.issuer_keys import IssuerKeys
from gatewright.gateway.install.clients.servers import read_servers
from gatewright.gateway.storage.checkpoints.destinations import _read_token
from gatewright.gateway.storage.fleet.key_file import configured_keys
from gatewright.gateway.storage.state.postgres.address import configured_url
from gatewright.gateway.system.settings.file import read_file
from gatewright.policies import Call, Policy, PolicyError, Session, Sources
from gatewright.policies.language.loader import load_rulebook

TREE = Path(__file__).parents[1] / "audit" / "tree" / "golden" / "v1"
TRUSTED = {"golden": read_key(TREE / "key.pub")}
JWK = OKPAlgorithm.to_jwk(Ed25519PrivateKey.from_private_bytes(bytes(32)).public_key(), as_dict=True)
REFUSALS = (PolicyError, UsageError, LogError)


def rulebook(path):
    return load_rulebook(str(path), Sources()).whole


def included(key):
    def read(path):
        (policy := path.with_name("including.yaml")).write_text(f"version: 1\n{key}: [{path.name}]\n")
        return [file.text for file in getattr(rulebook(policy), key)]

    return read


def named_by(variable, read):
    def through_the_variable(path):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv(variable, str(path))
            return read()

    return through_the_variable


def tools(path):
    return listed(path, Policy("observe", path.parent))


def jwks(path):
    return [key.key.public_bytes_raw() for key in IssuerKeys("https://issuer.example", str(path))._read()]


def pretty(value):
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


KINDS = {
    "policy.yaml": ("version: 1\n# café\nrules:\n  - id: a\n    deny: {path: /srv/café/**}\n", rulebook),
    "extra.lp": ('% café\ndeny("a") :- tool("café").\n', included("asp")),
    "extra.rego": ('package gatewright\n\ndeny contains "café" if input.tool == "a"\n', included("rego")),
    "profile.yaml": ("read:\n  - /srv/café\nnetwork: [example.com]\n", read_profile),
    "settings.yaml": ("replica: café\nserve:\n  listen: 127.0.0.1:1\n", read_file),
    "servers.json": (pretty({"mcpServers": {"a": {"command": "a", "args": ["café"]}}}), read_servers),
    "config.toml": ('[mcp_servers.a]\ncommand = "a"\nargs = ["café"]\n', read_servers),
    "tools.json": (pretty({"tools": [{"name": "café"}]}), tools),
    "jwks.json": (pretty({"keys": [JWK]}), jwks),
    "fleet.key": ("k" * 44 + "\n", named_by("GATEWRIGHT_KEY_FILE", configured_keys)),
    "database-url": ("postgresql://a:café@db/a\n", named_by("GATEWRIGHT_DATABASE_URL_FILE", configured_url)),
    "token": ("a-token\n", lambda path: _read_token(str(path))),
    "key.pub": ((TREE / "key.pub").read_text(), read_key),
    "key.vkey": ((TREE / "key.vkey").read_text(), read_key),
    "event.json": (pretty({"tool_name": "café"}), lambda path: decode(path.read_bytes())),
    "3.checkpoint": (
        (TREE / "3.checkpoint").read_text("utf-8"),
        lambda path: open_checkpoint(path.read_bytes(), TRUSTED),
    ),
    "5.tlog-proof": (
        (TREE / "5.tlog-proof").read_text("utf-8"),
        lambda path: check_proof(path.read_bytes(), TRUSTED),
    ),
}
SAVED = {
    "with a mark": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "by PowerShell": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16 BE": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "UTF-16 LE, no mark": lambda text: text.encode("utf-16-le"),
    "UTF-16 BE, no mark": lambda text: text.encode("utf-16-be"),
    "no final newline": lambda text: text.rstrip("\n").encode(),
    "Windows-1252": lambda text: text.encode("cp1252"),
}
# TOML forbids a lone CR, and a signed note has one spelling.
FORBIDDEN = {("config.toml", "CR"): "not with CR alone"} | {
    (name, way): cause
    for name in ("3.checkpoint", "5.tlog-proof")
    for way, cause in {
        "CR": "control character",
        "no final newline": "newline",
    }.items()
}


@pytest.fixture
def reading(tmp_path):
    def read(name, content):
        (path := tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        result = KINDS[name][1](path)
        return [file.rstrip("\n") for file in result] if name.startswith("extra") else result

    return read


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("name", KINDS)
def test_it_reads_as_the_clean_file_does_or_the_cause_is_named(name, way, reading):
    text = KINDS[name][0]
    clean = reading(name, text)
    cause = "(?i)UTF-8" if way == "Windows-1252" and not text.isascii() else FORBIDDEN.get((name, way))
    if cause:
        with pytest.raises(REFUSALS, match=cause):
            reading(name, SAVED[way](text))
    else:
        assert reading(name, SAVED[way](text)) == clean


@pytest.mark.parametrize("name", [name for name in KINDS if name[0] not in "35" and name != "event.json"])
def test_a_folder_is_refused(name, tmp_path):
    (folder := tmp_path / name).mkdir()
    with pytest.raises((*REFUSALS, IsADirectoryError), match=r"folder|directory|not a file|no file"):
        KINDS[name][1](folder)


@pytest.mark.parametrize("name", [name for name in KINDS if not name.startswith(("extra", "pro", "set"))])
def test_an_empty_file_is_refused_where_it_has_no_meaning(name, reading):
    with pytest.raises((*REFUSALS, ValueError)):
        reading(name, b"")


def rule(match):
    return f"version: 1\nrules:\n  - id: a\n    deny:\n      {match}\n"


def server(**entry):
    return pretty({"mcpServers": {"a": {"command": "a", **entry}}})


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("policy.yaml", rule("tool: deploy\xa0# for now"), ":5: .*no-break space"),
        ("policy.yaml", rule("tool:\xa0deploy"), "no-break space"),
        ("policy.yaml", rule("tool:\n        -\xa0deploy"), ":6: .*no-break space"),
        ("policy.yaml", rule("tool: deploy\u200b"), "invisible"),
        ("policy.yaml", rule("path: \u202a/srv/a"), "invisible"),
        ("policy.yaml", rule("tool: deploy,"), "ends in a comma"),
        ("policy.yaml", rule("tool: deploy,release"), r"write \[deploy,release\]"),
        ("policy.yaml", rule("tool:\n        deploy\n        release"), r"write \[deploy, release\]"),
        ("policy.yaml", rule("path:\n        ~/a\n        ~/b"), r"write \[~/a, ~/b\]"),
        ("policy.yaml", rule("path: /srv/a // payroll"), "Use #"),
        ("policy.yaml", rule("command: git push \u2013force"), "long dash"),
        ("policy.yaml", rule("args: {env: \u201cprod\u201d}"), "curly quotes"),
        ("policy.yaml", rule("args: {env: {glob: \u2018prod*\u2019}}"), "curly quotes"),
        ("policy.yaml", rule("args: {\u201cenv\u201d: prod}"), "curly quotes"),
        ("policy.yaml", "version: 1\ntools:\n  \u201csh\u201d: {shell: $.line}\n", ":3: .*curly quotes"),
        ("policy.yaml", "version: 1\r\r# café\r".encode("cp1252"), ":3: .*UTF-8"),
        ("profile.yaml", "write: ~\n", r"\[~/\] for your home"),
        ("profile.yaml", "read:\n  - /srv/a,\n  - /srv/b\n", ":2: .*ends in a comma"),
        ("settings.yaml", "session: \u201cours\u201d\n", "curly quotes"),
        ("settings.yaml", "home: /srv/state\xa0# shared\n", "no-break space"),
        ("servers.json", server(Args=["--read-only"]), "Write `args`"),
        ("servers.json", server(disabled="true"), "without quotes"),
        ("servers.json", server(env={"VERSION": 1.1}), "VERSION is a number"),
        ("config.toml", '[mcp_servers.a]\ncommand =\xa0"a"\n', ":2: .*no-break space"),
        ("tools.json", '{"tools": [{"name": "a"}], "tools": [{"name": "b"}]}', "repeated"),
    ],
)
def test_a_slip_that_would_change_the_meaning_is_named(name, text, cause, reading):
    with pytest.raises(REFUSALS, match=cause):
        reading(name, text)


def test_a_reason_and_a_quoted_value_keep_any_punctuation(reading):
    reason = "\u201cProd\u201d \u2013 ask\xa0first,"
    rules = reading("policy.yaml", rule("tool: ['a b,', 'x_{a,b}']") + f"    reason: {reason}\n").rules
    assert rules["a"].reason == reason.replace("\xa0", " ")


@pytest.mark.parametrize(
    ("key", "glob"), [("path", "~/my work/{keys,**/*.pem}"), ("tool", "git_{push,tag{,s}}")]
)
def test_commas_between_braces_need_no_quotes(key, glob, tmp_path):
    found = []
    for value in (glob, f"'{glob}'"):
        (path := tmp_path / "policy.yaml").write_text(
            f"version: 1\nrules:\n- id: a\n  deny:\n    {key}: {value}"
        )
        found.append(rulebook(path).rules)
    assert found[0] == found[1]


@pytest.mark.parametrize("word", ["no", "on", "off", "null", "1.10", "010", "12:30", "1e3", "2026-01-01"])
def test_a_name_that_yaml_would_convert_stays_as_written(word, tmp_path):
    (path := tmp_path / "policy.yaml").write_text(rule(f"tool: [{word}]") + "default: allow\n")
    policy = Policy(str(path), tmp_path / "state")
    decisions = [policy.decide(policy.reduce(Call("tools/call", "s", t)), Session()) for t in (word, "a")]
    assert [decision.verdict for decision in decisions] == ["deny", "allow"]


def test_a_list_of_tools_may_have_comments_and_trailing_commas(reading):
    saved = '// saved today\n{"tools": [{"name": "café",},],}'
    assert reading("tools.json", saved) == reading("tools.json", KINDS["tools.json"][0])


def test_lines_to_scan_may_come_from_powershell(user):
    lines = pretty({"text": "Caf\u00e9\u010a"}).replace("\n", "") + "\n"
    (path := user.home / "lines").write_bytes(SAVED["by PowerShell"](lines * 2))
    with path.open("rb") as stdin:
        done = user.cli("scan", "--jsonl", stdin=stdin)
    assert [json.loads(line)["injection"] for line in done.stdout.splitlines()] == [False, False]


@pytest.mark.parametrize(("form", "locale"), [("NFC", "C"), ("NFD", "C.UTF-8")])
def test_accents_and_spaces_in_the_homes_change_nothing(form, locale, user):
    user.home = user.root / unicodedata.normalize(form, "Zoë O'Neil")
    user.state = user.home / "état [1]"
    user.env |= {"HOME": str(user.home), "GATEWRIGHT_HOME": str(user.state), "LANG": locale}
    policy = user.write("règles à moi.yaml", rule("path: ~/café/**") + "default: allow\n")

    def is_refused(path):
        event = {"hook_event_name": "PreToolUse", "tool_name": "Read", "tool_input": {"file_path": path}}
        done = user.cli("hook", "claude-code", "--policy", policy, input=json.dumps(event))
        assert done.returncode == 0, done.stderr
        return "deny" in done.stdout

    paths = [user.home / unicodedata.normalize(form, "café/a"), user.state / "keys", user.home / "notes"]
    assert [is_refused(os.fspath(path)) for path in paths] == [True, True, False]
    assert user.cli("audit", "verify").returncode == 0
