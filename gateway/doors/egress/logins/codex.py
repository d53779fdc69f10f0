"""How Codex finds its model and its credential."""

import tomllib
from pathlib import Path

from gatewright.errors import UsageError
from gatewright.gateway.doors.egress.logins.access import (
    NO_REFRESH_TOKEN,
    Invocation,
    ModelAccess,
    is_secret_header,
    unsupported,
)
from gatewright.gateway.doors.egress.logins.documents import (
    Table,
    merged,
    read_env_file,
    read_toml,
    strings,
    table,
)
from gatewright.gateway.doors.egress.model import stores
from gatewright.gateway.doors.egress.model.apis import INFERENCE, Credential, Login, Store

API = "https://api.openai.com/v1"
CHATGPT = "https://chatgpt.com/backend-api"
TELEMETRY = "https://ab.chatgpt.com"
ANNOUNCEMENTS = "https://raw.githubusercontent.com/openai/codex/main/announcement_tip.toml"
TOKEN_URL = "https://auth.openai.com/oauth/token"

CHATGPT_ROUTES = (
    r"POST /codex/responses(/compact)?",
    r"GET /codex/models",
    r"GET /(wham|api/codex)/(usage|accounts/check|settings/user|config/(requirements|bundle))",
)
_LOCAL = {"ollama": "http://localhost:11434/v1", "lmstudio": "http://localhost:1234/v1"}
_INSTEAD = "a ChatGPT login, or a provider with `env_key`"


def find(access: ModelAccess, user: Invocation) -> None:
    folder = user.folder("CODEX_HOME", ".codex")
    config = _config(user, folder)
    variables = {**user.environ, **read_env_file(folder / ".env")}
    access.hidden = (folder / "auth.json", folder / ".env", folder / ".credentials.json")
    access.arguments = ("-c", "features.enable_request_compression=false")  # the door cannot read zstd
    for closed in (TELEMETRY, ANNOUNCEMENTS):
        access.add_api(closed, routes=())  # so that nobody is asked about it
    providers = table(config, "model_providers")
    literals = {name: _literal_keys(access, name, table(each)) for name, each in providers.items()}

    name = _provider_name(user, config)
    provider = table(providers, name)
    if "aws" in provider or "bedrock" in name:
        raise unsupported("Amazon Bedrock", _INSTEAD)
    if "auth" in provider or "gateway_oauth" in provider:
        raise unsupported(f"the login of Codex's provider {name}", _INSTEAD)
    if name in _LOCAL and not provider:
        access.pass_on(variables, "CODEX_OSS_BASE_URL")
        root = (variables.get("CODEX_OSS_BASE_URL") or _LOCAL[name]).rstrip("/").removesuffix("/v1")
        access.add_api(root, routes=(*INFERENCE, "GET /api/(tags|version)"))
        return
    if name != "openai" and not provider:
        raise UsageError(f"Codex's settings choose the provider {name}, but do not define it")

    credentials = [*literals.get(name, []), *_variable_keys(access, provider, variables)]
    url = provider.get("base_url") if provider else config.get("openai_base_url")
    if not provider or (provider.get("requires_openai_auth") and "env_key" not in provider):
        credentials += access.hold_variables(variables, "CODEX_API_KEY")
        credentials += _stored_login(access, config, folder, variables)
        if not credentials:
            raise UsageError(
                "Codex is not logged in, or keeps its login in the keyring. Run: "
                "codex -c cli_auth_credentials_store=file login"
            )
    access.add_api(str(url or API), credentials)


def _config(user: Invocation, folder: Path) -> Table:
    config = merged(read_toml(Path("/etc/codex/config.toml")), read_toml(folder / "config.toml"))
    for profile in user.values_of("-p", "--profile")[-1:] or filter(None, [config.get("profile")]):
        config = merged(config, table(config, "profiles", profile))
        config = merged(config, read_toml(folder / f"{profile}.config.toml"))
    for override in user.values_of("-c", "--config"):
        try:
            config = merged(config, tomllib.loads(override))
        except tomllib.TOMLDecodeError:  # Codex then takes the value for a string
            path, _, text = override.partition("=")
            *outer, last = path.strip().split(".")
            change: Table = {last: text.strip()}
            for name in reversed(outer):
                change = {name: change}
            config = merged(config, change)
    return config


def _provider_name(user: Invocation, config: Table) -> str:
    if "--oss" in user.arguments:
        return [str(config.get("oss_provider", "ollama")), *user.values_of("--local-provider")][-1]
    return str(config.get("model_provider", "openai"))


def _literal_keys(access: ModelAccess, name: str, provider: Table) -> list[Credential]:
    credentials = access.hold_headers(name, table(provider, "http_headers"))
    if provider.get("experimental_bearer_token"):
        credentials.append(access.hold(f"{name} token", str(provider["experimental_bearer_token"])))
    return credentials


def _variable_keys(access: ModelAccess, provider: Table, variables: dict[str, str]) -> list[Credential]:
    credentials = []
    if "env_key" in provider:
        credentials = access.hold_variables(variables, str(provider["env_key"]))
        if not credentials:
            raise UsageError(f"Codex's provider takes its key from {provider['env_key']}, which is not set")
    for header, name in strings(provider, "env_http_headers").items():
        if not is_secret_header(header):
            access.pass_on(variables, name)
        elif variables.get(name):
            credentials.append(access.hold(name, variables[name], header))
            access.env[name] = credentials[-1].placeholder
    return credentials


def _stored_login(
    access: ModelAccess, config: Table, folder: Path, variables: dict[str, str]
) -> list[Credential]:
    file = folder / "auth.json"
    store = Store(str(file))
    stored = stores.read(store)
    tokens = table(stored, "tokens")
    access.arguments += ("-c", "cli_auth_credentials_store=file")
    has_key = bool(stored.get("OPENAI_API_KEY"))
    if has_key and not (tokens and stored.get("auth_mode") == "chatgpt"):
        credential = access.hold("codex key", str(stored["OPENAI_API_KEY"]))
        access.stand_in(file, {"auth_mode": "apikey", "OPENAI_API_KEY": credential.placeholder})
        return [credential]
    if not tokens.get("access_token"):
        return []
    token_url = variables.get("CODEX_REFRESH_TOKEN_URL_OVERRIDE") or TOKEN_URL
    credential = access.hold_login(Login("codex", store, token_url))
    # Codex reads the plan from the ID token. Without its signature, that proves nothing to anyone.
    claims = str(tokens.get("id_token", "")).rpartition(".")[0]
    inside = {
        "id_token": f"{claims}.unsigned",
        "access_token": credential.placeholder,
        "refresh_token": NO_REFRESH_TOKEN,
        "account_id": tokens.get("account_id"),
    }
    access.stand_in(file, {"auth_mode": "chatgpt", "tokens": inside, "last_refresh": "2100-01-01T00:00:00Z"})
    access.arguments += ("-c", "features.apps=false")  # ChatGPT's connectors act outside the sandbox
    access.add_api(str(config.get("chatgpt_base_url") or CHATGPT), [credential], CHATGPT_ROUTES)
    return [credential]
