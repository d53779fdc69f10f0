"""Finding each client's model and credential, and keeping a subscription's login alive."""

import json
import platform
from concurrent.futures import ThreadPoolExecutor

import pytest

from gatewright.errors import UsageError
from gatewright.gateway.doors.egress.logins import model_access
from gatewright.gateway.doors.egress.model.apis import Helper, Key, Login
from gatewright.gateway.doors.egress.model.renewal import current_token
from support import logins

REAL = "made-up-key-of-the-model-0123456789"
GATEWAY = "http://localhost:4000/v1"
CODEX = f'model_provider = "own"\n[model_providers.own]\nbase_url = "{GATEWAY}"\n'


def opencode(**options):
    return json.dumps({"model": "own/m", "provider": {"own": {"options": {"baseURL": GATEWAY, **options}}}})


@pytest.fixture
def find(user, monkeypatch):
    monkeypatch.setenv("GATEWRIGHT_HOME", str(user.state))
    monkeypatch.setattr(platform, "system", lambda: "Linux")

    def access(client, env=None, files=None, arguments=()):
        for name, text in (files or {}).items():
            user.write(name, text)
        return model_access(client, env or {}, user.home, user.work, arguments)

    return access


def sources(access):
    return [credential.source for api in access.apis for credential in api.credentials]


@pytest.mark.parametrize(
    ("client", "env", "files", "url"),
    [
        ("claude", {"ANTHROPIC_API_KEY": REAL}, {}, "https://api.anthropic.com"),
        ("claude", {}, {".claude.json": json.dumps({"primaryApiKey": REAL})}, "https://api.anthropic.com"),
        (
            "claude",
            {"ANTHROPIC_BASE_URL": GATEWAY},
            {".claude/settings.json": "\ufeff" + json.dumps({"env": {"ANTHROPIC_AUTH_TOKEN": REAL}})},
            GATEWAY,
        ),
        (
            "claude",
            {
                "ANTHROPIC_API_KEY": "none",
                "ANTHROPIC_CUSTOM_HEADERS": f"Team: a\nGateway-Auth: Bearer {REAL}",
            },
            {},
            "https://api.anthropic.com",
        ),
        (
            "codex",
            {},
            {".codex/auth.json": json.dumps({"OPENAI_API_KEY": REAL})},
            "https://api.openai.com/v1",
        ),
        ("codex", {"OWN": REAL}, {".codex/config.toml": CODEX + 'env_key = "OWN"'}, GATEWAY),
        ("codex", {}, {".codex/config.toml": CODEX + f'experimental_bearer_token = "{REAL}"'}, GATEWAY),
        (
            "gemini",
            {},
            {".gemini/.env": f'export GEMINI_API_KEY="{REAL}" # mine\r\n'},
            "https://generativelanguage.googleapis.com",
        ),
        ("opencode", {"GROQ_API_KEY": REAL}, {}, "https://api.groq.com/openai/v1"),
        ("opencode", {}, {".config/opencode/opencode.jsonc": "// mine\n" + opencode(apiKey=REAL)}, GATEWAY),
        (
            "opencode",
            {"OWN": REAL},
            {".config/opencode/opencode.json": opencode(apiKey="{env:OWN}")},
            GATEWAY,
        ),
        (
            "opencode",
            {},
            {".config/opencode/opencode.json": opencode(apiKey="{file:~/key}"), "key": REAL + "\n"},
            GATEWAY,
        ),
        (
            "opencode",
            {},
            {logins.FILES["opencode"]: json.dumps({"xai": {"type": "api", "key": REAL}})},
            "https://api.x.ai/v1",
        ),
    ],
)
def test_a_key_goes_to_the_door_and_its_placeholder_inside(find, client, env, files, url):
    access = find(client, env, files)
    (api,) = [api for api in access.apis if Key(REAL) in (each.source for each in api.credentials)]
    (credential,) = [each for each in api.credentials if each.source == Key(REAL)]
    inside = str([access.env, access.files, [access.mask(text.encode()) for text in files.values()]])
    assert api.url == url
    assert credential.placeholder in inside
    assert REAL not in inside + repr(access.apis)


def test_a_key_that_claude_code_was_told_to_use_stays_approved(find):
    access = find("claude", {"ANTHROPIC_API_KEY": REAL})
    state = json.dumps({"approved": [REAL[-20:]], "key": REAL}).encode()
    assert json.loads(access.mask(state))["approved"] == [access.env["ANTHROPIC_API_KEY"][-20:]]


def test_codex_follows_its_arguments(find):
    files = {".codex/config.toml": CODEX.replace('model_provider = "own"', "")}
    access = find("codex", files=files, arguments=["exec", "-c", "model_provider=own"])
    assert [(api.url, api.credentials) for api in access.apis if api.routes] == [(GATEWAY, ())]


def test_a_project_chooses_neither_the_helper_nor_the_address(user, find):
    settings = user.work / ".claude/settings.json"
    settings.parent.mkdir()
    settings.write_text('{"apiKeyHelper": "theirs"}')
    access = find("claude", files={".claude/settings.json": '{"apiKeyHelper": "mine"}'})
    assert sources(access) == [Helper(("/bin/sh", "-c", "mine"), str(user.home), 300)]
    settings.write_text('{"env": {"ANTHROPIC_BASE_URL": "https://elsewhere.example"}}')
    with pytest.raises(UsageError, match="may not choose"):
        find("claude")


@pytest.mark.parametrize(
    ("client", "env", "files", "words"),
    [
        ("claude", {}, {}, "not logged in"),
        ("claude", {"CLAUDE_CODE_USE_BEDROCK": "1"}, {}, "Bedrock"),
        ("claude", {"ANTHROPIC_API_KEY": REAL, "ANTHROPIC_BASE_URL": "host:80"}, {}, "base URL"),
        ("claude", {}, {logins.FILES["claude"]: "{"}, "damaged"),
        ("codex", {}, {}, "not logged in"),
        ("codex", {}, {".codex/config.toml": CODEX + 'env_key = "OWN"'}, "OWN"),
        ("gemini", {}, {}, "GEMINI_API_KEY"),
        ("gemini", {"GOOGLE_GENAI_USE_VERTEXAI": "true"}, {}, "vertex"),
        ("opencode", {"OPENCODE_CONFIG_CONTENT": '{"model": "amazon-bedrock/m"}'}, {}, "bedrock"),
        ("opencode", {"OPENCODE_CONFIG_CONTENT": '{"model": "rare/m"}'}, {}, "baseURL"),
    ],
)
def test_what_cannot_work_is_refused_by_name(find, client, env, files, words):
    with pytest.raises(UsageError, match=words):
        find(client, env, files)


@pytest.fixture(params=logins.FILES)
def subscriber(request, user, find, site, monkeypatch):
    """Logs in, and gives the login, its access token, and the one that the site will hand out."""
    renewed = logins.issue_tokens(site, monkeypatch)
    program = user.write("bundle/gemini", "")
    program.chmod(0o700)
    user.write("bundle/chunk.js", 'var OAUTH_CLIENT_ID = "id";\nvar OAUTH_CLIENT_SECRET = "public";')

    def log_in(seconds):
        stored = logins.log_in(user, request.param, seconds)
        access = find(request.param, {"PATH": str(program.parent)})
        for secret in (stored, logins.REFRESH, "of-something-else"):
            assert secret not in str([access.env, access.files])
        return next(each for each in sources(access) if isinstance(each, Login)), stored, renewed

    return log_in


def test_doors_renew_an_expired_login_once_and_write_it_back(user, subscriber, site):
    login, _, renewed = subscriber(seconds=-1)
    with ThreadPoolExecutor(4) as pool:
        assert {token.value for token in pool.map(current_token, [login] * 4)} == {renewed}
    (request,) = site.seen
    file = user.home / logins.FILES[login.client]
    assert logins.REFRESH.encode() in request.body
    assert all(text in file.read_text() for text in (renewed, "next-refresh-token", "of-something-else"))
    assert file.stat().st_mode & 0o77 == 0


def test_a_good_login_is_renewed_only_when_rejected_and_a_failure_loses_nothing(user, subscriber, site):
    login, stored, _ = subscriber(seconds=3600)
    file = user.home / logins.FILES[login.client]
    before = file.read_bytes()
    assert (current_token(login).value, site.seen) == (stored, [])
    site.status = lambda _: 400
    with pytest.raises(UsageError, match="not renewed"):
        current_token(login, rejected=stored)
    assert file.read_bytes() == before


def test_on_macos_the_login_stays_in_the_keychain(user, find, site, monkeypatch):
    renewed = logins.issue_tokens(site, monkeypatch)
    logins.log_in(user, "claude", seconds=-1)
    item = (user.home / logins.FILES["claude"]).rename(user.root / "item")
    script = f'#!/bin/sh\nif [ "$1" = -i ]; then cat >{item}.typed; else cat {item}; fi\n'
    security = user.write("bin/security", script)
    security.chmod(0o700)
    monkeypatch.setenv("PATH", str(security.parent), prepend=":")
    monkeypatch.setattr(platform, "system", lambda: "Darwin")
    (login,) = set(sources(find("claude", {"USER": "ada"})))
    assert current_token(login).value == renewed
    typed = item.with_suffix(".typed").read_text()
    assert '"ada" "-s" "Claude Code-credentials"' in typed
    assert renewed.encode().hex() in typed
