"""How OpenCode finds its models and their credentials. It may use several providers in one run."""

import re
from pathlib import Path

from gatewright.errors import UsageError
from gatewright.gateway.doors.egress.logins import codex
from gatewright.gateway.doors.egress.logins.access import (
    NEVER,
    NO_REFRESH_TOKEN,
    Invocation,
    ModelAccess,
    is_secret_header,
    unsupported,
)
from gatewright.gateway.doors.egress.logins.documents import (
    Table,
    merged,
    parse_json,
    read_json,
    read_text,
    strings,
    table,
)
from gatewright.gateway.doors.egress.model import stores
from gatewright.gateway.doors.egress.model.apis import Credential, Key, Login, Store

# Each provider's URL and variables. OpenCode's own list is a cache that the agent could rewrite.
PROVIDERS = {
    "anthropic": ("https://api.anthropic.com", "ANTHROPIC_API_KEY"),
    "cerebras": ("https://api.cerebras.ai/v1", "CEREBRAS_API_KEY"),
    "deepseek": ("https://api.deepseek.com", "DEEPSEEK_API_KEY"),
    "github-copilot": ("https://api.githubcopilot.com",),
    "google": ("https://generativelanguage.googleapis.com", "GOOGLE_GENERATIVE_AI_API_KEY", "GEMINI_API_KEY"),
    "groq": ("https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    "mistral": ("https://api.mistral.ai/v1", "MISTRAL_API_KEY"),
    "openai": (codex.API, "OPENAI_API_KEY"),
    "opencode": ("https://opencode.ai/zen/v1", "OPENCODE_API_KEY"),
    "opencode-go": ("https://opencode.ai/zen/go/v1", "OPENCODE_API_KEY"),
    "openrouter": ("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "togetherai": ("https://api.together.xyz/v1", "TOGETHER_API_KEY"),
    "xai": ("https://api.x.ai/v1", "XAI_API_KEY"),
}
_SIGNED = ("amazon-bedrock", "google-vertex", "google-vertex-anthropic")
_REFERENCE = re.compile(r"\{(env|file):([^}]+)\}")
_FREE_MODELS = Credential("opencode public", Key("public"))


def find(access: ModelAccess, user: Invocation) -> None:
    folder = user.folder("XDG_CONFIG_HOME", ".config") / "opencode"
    file = user.folder("XDG_DATA_HOME", ".local/share") / "opencode/auth.json"
    access.hidden = (file, file.with_name("mcp-auth.json"))
    config = _config(user, folder)
    stored = stores.read(Store(str(file)))
    providers = _Providers(access, user, folder, file)
    for name in dict.fromkeys([*table(config, "provider"), *stored, *PROVIDERS]):
        providers.add(name, table(config, "provider", name), table(stored, name))
    access.stand_in(file, providers.logins)

    model = [str(config.get("model", "")), *user.values_of("-m", "--model")][-1]
    chosen = model.partition("/")[0]
    if chosen in _SIGNED:
        raise unsupported(f"OpenCode's provider {chosen}", "a provider that takes an API key")
    if chosen and chosen not in providers.usable:
        raise UsageError(
            f"OpenCode's provider {chosen} needs an API key, and its address as "
            f"provider.{chosen}.options.baseURL in {folder / 'opencode.json'}."
        )


def _config(user: Invocation, folder: Path) -> Table:
    files = [folder / name for name in ("config.json", "opencode.json", "opencode.jsonc")]
    if user.environ.get("OPENCODE_CONFIG"):
        files.append(Path(user.environ["OPENCODE_CONFIG"]))
    config: Table = {}
    for file in files:
        config = merged(config, read_json(file))
    inline = user.environ.get("OPENCODE_CONFIG_CONTENT", "")
    return merged(config, parse_json(inline, "OPENCODE_CONFIG_CONTENT"))


class _Providers:
    def __init__(self, access: ModelAccess, user: Invocation, folder: Path, file: Path) -> None:
        self._access = access
        self._user = user
        self._folder = folder
        self._file = file
        self.logins: Table = {}  # the inside's auth.json
        self.usable: set[str] = set()

    def add(self, name: str, settings: Table, login: Table) -> None:
        default_url, *variables = PROVIDERS.get(name, ("",))
        options = strings(settings, "options")
        own_url = self._expanded(options.get("baseURL") or settings.get("api") or "")
        credentials = self._hold(f"{name} apiKey", options.get("apiKey", ""))
        for header, value in strings(settings, "options", "headers").items():
            if is_secret_header(header):
                credentials += self._hold(f"{name} {header}", value.removeprefix("Bearer "), header)
        if name in _SIGNED or not (own_url or default_url):
            return
        credentials += self._access.hold_variables(self._user.environ, *variables, *settings.get("env", ()))
        credentials += self._stored(name, login)
        if name == "opencode":
            credentials.append(_FREE_MODELS)
        if credentials or own_url:
            self._access.add_api(own_url or default_url, credentials)
            self.usable.add(name)

    def _expanded(self, text: str) -> str:
        names = [name for kind, name in _REFERENCE.findall(text) if kind == "env"]
        self._access.pass_on(self._user.environ, *names)
        return _REFERENCE.sub(lambda found: self._user.environ.get(found[2], ""), text)

    def _hold(self, name: str, text: str, header: str = "") -> list[Credential]:
        """Keeps a key outside, whether the settings give it, its variable or its file."""
        reference = _REFERENCE.fullmatch(text)
        if not reference:
            return [self._access.hold(name, text, header)] if text else []
        kind, place = reference.groups()
        if kind == "env":
            if not self._user.environ.get(place):
                return []
            credential = self._access.hold(place, self._user.environ[place], header)
            self._access.env[place] = credential.placeholder
            return [credential]
        path = self._user.home / place[2:] if place.startswith("~/") else self._folder / place
        credential = self._access.hold(name, read_text(path), header)
        self._access.files[path] = credential.placeholder.encode()
        self._access.hidden += (path,)
        return [credential]

    def _stored(self, name: str, login: Table) -> list[Credential]:
        if login.get("type") == "api":
            credential = self._access.hold(f"{name} key", str(login.get("key", "")))
            self.logins[name] = {"type": "api", "key": credential.placeholder}
        elif login.get("type") == "oauth" and name == "openai":
            credential = self._access.hold_login(Login("opencode", Store(str(self._file)), codex.TOKEN_URL))
            self._access.add_api(codex.CHATGPT, [credential], codex.CHATGPT_ROUTES)
            self.logins[name] = _oauth(credential.placeholder, NO_REFRESH_TOKEN)
            if "accountId" in login:
                self.logins[name]["accountId"] = login["accountId"]
        elif login.get("type") == "oauth" and name == "github-copilot" and "enterpriseUrl" not in login:
            credential = self._access.hold(f"{name} key", str(login.get("refresh", "")))  # it does not expire
            self.logins[name] = _oauth(credential.placeholder, credential.placeholder)
        else:
            return []
        return [credential]


def _oauth(access_token: str, refresh_token: str) -> Table:
    return {"type": "oauth", "access": access_token, "refresh": refresh_token, "expires": NEVER}
