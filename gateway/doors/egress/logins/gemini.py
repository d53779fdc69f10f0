"""How Gemini CLI finds its model and its credential."""

import shutil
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
from gatewright.gateway.doors.egress.logins.documents import read_env_file, read_json, table
from gatewright.gateway.doors.egress.model import stores
from gatewright.gateway.doors.egress.model.apis import Login, Store

API = "https://generativelanguage.googleapis.com"
CODE_ASSIST = "https://cloudcode-pa.googleapis.com"
TELEMETRY = "https://play.googleapis.com/log"
TOKEN_URL = "https://oauth2.googleapis.com/token"

# The token is good for all of the user's Google Cloud, so nothing else may get it.
_CODE_ASSIST_ROUTES = (
    r"POST /v1internal:(generateContent|streamGenerateContent|countTokens|loadCodeAssist|onboardUser)",
    r"POST /v1internal:(retrieveUserQuota|listExperiments|fetchAdminControls|recordCodeAssistMetrics)",
    r"GET /v1internal(:getCodeAssistGlobalUserSetting|/operations/\w[\w.-]*)",
)
_TOKEN_CHECKS = {
    "https://oauth2.googleapis.com/tokeninfo": "POST ",
    "https://www.googleapis.com/oauth2/v2/userinfo": "GET ",
}
_SETTINGS = (
    "GOOGLE_GEMINI_BASE_URL",
    "CODE_ASSIST_ENDPOINT",
    "GOOGLE_GENAI_USE_GCA",
    "GOOGLE_GENAI_API_VERSION",
    "GEMINI_API_KEY_AUTH_MECHANISM",
    "GOOGLE_CLOUD_PROJECT",
    "GOOGLE_CLOUD_PROJECT_ID",
    "GEMINI_MODEL",
)


def find(access: ModelAccess, user: Invocation) -> None:
    home = user.folder("GEMINI_CLI_HOME", "")
    folder = home / ".gemini"
    from_file = read_env_file(folder / ".env") or read_env_file(home / ".env")
    variables = {**from_file, **user.environ}
    logins = ("oauth_creds.json", ".env", "gemini-credentials.json", "mcp-oauth-tokens.json")
    access.hidden = tuple(folder / name for name in logins)
    access.pass_on(variables, *_SETTINGS)
    access.add_api(TELEMETRY, routes=())  # closed, so that nobody is asked about it

    chosen = table(read_json(folder / "settings.json"), "security", "auth").get("selectedType")
    method = chosen or _method(variables)
    if method == "oauth-personal":
        _subscription(access, variables, folder / "oauth_creds.json")
    elif method in ("gemini-api-key", "gateway"):
        _key(access, variables, is_due=method != "gateway")
    else:
        raise unsupported(f"Gemini CLI's sign-in by {method}", "GEMINI_API_KEY, or a Google account")


def _method(variables: Mapping[str, str]) -> str:
    if variables.get("GOOGLE_GENAI_USE_GCA") == "true":
        return "oauth-personal"
    if variables.get("GOOGLE_GENAI_USE_VERTEXAI") == "true":
        return "vertex-ai"
    if variables.get("GOOGLE_GEMINI_BASE_URL"):
        return "gateway"
    return "gemini-api-key"


def _key(access: ModelAccess, variables: Mapping[str, str], *, is_due: bool) -> None:
    credentials = access.hold_variables(variables, "GEMINI_API_KEY")
    if is_due and not credentials:
        raise UsageError(
            "Gemini CLI has no key that can be kept outside. Set GEMINI_API_KEY in your environment or in "
            "~/.gemini/.env, or run `gemini` and sign in with Google."
        )
    credentials += access.hold_header_list(variables, "GEMINI_CLI_CUSTOM_HEADERS", ",")
    access.add_api(variables.get("GOOGLE_GEMINI_BASE_URL") or API, credentials)


def _subscription(access: ModelAccess, variables: Mapping[str, str], file: Path) -> None:
    store = Store(str(file))
    if not stores.read(store).get("access_token"):
        raise UsageError(f"Gemini CLI has no login in {file}. Run `gemini` and sign in.")
    program = shutil.which("gemini", path=variables.get("PATH")) or ""
    credential = access.hold_login(Login("gemini", store, TOKEN_URL, program))
    inside = {"access_token": credential.placeholder, "refresh_token": NO_REFRESH_TOKEN, "expiry_date": NEVER}
    access.stand_in(file, {**inside, "token_type": "Bearer"})
    access.add_api(variables.get("CODE_ASSIST_ENDPOINT") or CODE_ASSIST, [credential], _CODE_ASSIST_ROUTES)
    for url, route in _TOKEN_CHECKS.items():
        access.add_api(url, [credential], (route,))
