"""How Claude Code finds its model and its credential."""

import getpass
import hashlib
import platform
from collections.abc import Mapping
from pathlib import Path

from gatewright.errors import UsageError
from gatewright.gateway.doors.egress.logins.access import (
    NEVER,
    NO_REFRESH_TOKEN,
    Invocation,
    ModelAccess,
    unsupported,
)
from gatewright.gateway.doors.egress.logins.documents import (
    Table,
    merged,
    parse_json,
    read_json,
    strings,
    table,
)
from gatewright.gateway.doors.egress.model import stores
from gatewright.gateway.doors.egress.model.apis import INFERENCE, Credential, Helper, Login, Store

API = "https://api.anthropic.com"
TOKEN_URL = "https://platform.claude.com/v1/oauth/token"
HELPER_SECONDS = 300
APPROVED_LENGTH = 20  # Claude Code remembers a key that the user approved by this much of its end

# What it reads about the account, the organisation's own settings among them.
_ACCOUNT = (
    r"GET /api/oauth/(profile|usage|claude_cli/roles|account/settings)",
    r"GET /api/(claude_cli_profile|claude_cli/bootstrap|claude_code/(settings|policy_limits))",
)
_PUBLIC = (r"(GET|HEAD) (/|/api/hello)", r"GET /api/web/domain_info")  # WebFetch asks before each fetch
_CLOUDS = {
    "CLAUDE_CODE_USE_BEDROCK": "Amazon Bedrock",
    "CLAUDE_CODE_USE_MANTLE": "Amazon Bedrock",
    "CLAUDE_CODE_USE_ANTHROPIC_AWS": "Claude on AWS",
    "CLAUDE_CODE_USE_VERTEX": "Vertex AI",
    "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD": "Claude on Google Cloud",
    "CLAUDE_CODE_USE_FOUNDRY": "Microsoft Foundry",
}
_KEYS = ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN")
_ABOUT_THE_PLAN = ("scopes", "subscriptionType", "rateLimitTier")


def find(access: ModelAccess, user: Invocation) -> None:
    folder = user.folder("CLAUDE_CONFIG_DIR", ".claude")
    state = read_json(user.folder("CLAUDE_CONFIG_DIR", "") / ".claude.json")
    settings = _settings(user, folder)
    variables = {**user.environ, **strings(state, "env"), **strings(settings, "env")}
    for name, cloud in _CLOUDS.items():
        if variables.get(name, "").lower() in ("1", "true", "yes", "on"):
            raise unsupported(f"{cloud} ({name})", "an API key, a subscription or a gateway")
    url = variables.get("ANTHROPIC_BASE_URL") or API
    _refuse_redirection(user.project, url)

    access.hidden = (folder / ".credentials.json",)
    access.pass_on(variables, "ANTHROPIC_BASE_URL")
    access.hold_variables(user.environ, *_KEYS)  # hides one that the settings override
    subscription = _subscription(access, user, folder)
    credentials = [
        *access.hold_variables(variables, *_KEYS),
        *_helper(access, settings, user.home),
        *subscription,
        *_console_key(access, user, state),
    ]
    if not credentials:
        raise UsageError("Claude Code is not logged in. Run `claude` and log in, or set ANTHROPIC_API_KEY.")
    if variables.get("ANTHROPIC_API_KEY"):
        approved = variables["ANTHROPIC_API_KEY"].strip()[-APPROVED_LENGTH:]
        access.hide_text(approved, access.env["ANTHROPIC_API_KEY"][-APPROVED_LENGTH:])
    credentials += access.hold_header_list(variables, "ANTHROPIC_CUSTOM_HEADERS", "\n")
    access.add_api(url, credentials, (*INFERENCE, *_ACCOUNT), _PUBLIC)
    access.add_api(API, subscription, _ACCOUNT, _PUBLIC)  # it asks these here, even if it has a gateway


def _settings(user: Invocation, folder: Path) -> Table:
    settings = read_json(folder / "settings.json")
    for given in user.values_of("--settings"):
        if given.lstrip().startswith("{"):
            settings = merged(settings, parse_json(given, "--settings"))
    managed = "/Library/Application Support/ClaudeCode" if _is_mac() else "/etc/claude-code"
    return merged(settings, read_json(Path(managed, "managed-settings.json")))


def _refuse_redirection(project: Path, url: str) -> None:
    for name in ("settings.json", "settings.local.json"):
        path = project / ".claude" / name
        if strings(read_json(path), "env").get("ANTHROPIC_BASE_URL", url) != url:
            raise UsageError(
                f"{path} sends the model's requests elsewhere, and a project may not choose where your "
                "credential goes. If you trust that address, set ANTHROPIC_BASE_URL to it yourself."
            )


def _helper(access: ModelAccess, settings: Table, home: Path) -> list[Credential]:
    """Claude Code sends what `apiKeyHelper` prints in both of its headers."""
    command = settings.get("apiKeyHelper")
    if not command or "ANTHROPIC_AUTH_TOKEN" in access.env:
        return []
    helper = Helper(("/bin/sh", "-c", str(command)), str(home), HELPER_SECONDS)
    credential = Credential("apiKeyHelper", helper, copied_to="x-api-key")
    access.env["ANTHROPIC_AUTH_TOKEN"] = credential.placeholder
    return [credential]


def _subscription(access: ModelAccess, user: Invocation, folder: Path) -> list[Credential]:
    file = folder / ".credentials.json"
    for store in (*_keychain(user.environ, "Claude Code-credentials"), Store(str(file))):
        tokens = table(stores.read(store), "claudeAiOauth")
        if tokens.get("accessToken"):
            credential = access.hold_login(Login("claude", store, TOKEN_URL))
            inside = {name: tokens[name] for name in _ABOUT_THE_PLAN if name in tokens}
            inside.update(accessToken=credential.placeholder, refreshToken=NO_REFRESH_TOKEN, expiresAt=NEVER)
            access.stand_in(file, {"claudeAiOauth": inside})
            return [credential]
    return []


def _console_key(access: ModelAccess, user: Invocation, state: Table) -> list[Credential]:
    """The key that logging in with a Console account leaves."""
    if state.get("primaryApiKey"):
        return [access.hold("primaryApiKey", str(state["primaryApiKey"]))]
    if access.files or any(name in access.env for name in _KEYS):
        return []
    keys = [stores.read_text(store) for store in _keychain(user.environ, "Claude Code")]
    return access.hold_variables({"ANTHROPIC_API_KEY": "".join(keys)}, "ANTHROPIC_API_KEY")


def _keychain(environ: Mapping[str, str], service: str) -> list[Store]:
    if not _is_mac():
        return []
    if environ.get("CLAUDE_CONFIG_DIR"):
        service += "-" + hashlib.sha256(environ["CLAUDE_CONFIG_DIR"].encode()).hexdigest()[:8]
    return [Store(service, environ.get("USER") or getpass.getuser())]


def _is_mac() -> bool:
    return platform.system() == "Darwin"
