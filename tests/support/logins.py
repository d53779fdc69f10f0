"""Made-up subscription logins, as each client stores them."""

import json
import time

import jwt

from gatewright.gateway.doors.egress.logins import claude, codex, gemini

REFRESH = "made-up-refresh-token"
FILES = {
    "claude": ".claude/.credentials.json",
    "codex": ".codex/auth.json",
    "gemini": ".gemini/oauth_creds.json",
    "opencode": ".local/share/opencode/auth.json",
}


def token(seconds):
    """One that lasts that much longer."""
    account = {"chatgpt_plan_type": "plus", "chatgpt_account_id": "account-1"}
    claims = {"exp": int(time.time() + seconds), "https://api.openai.com/auth": account}
    return jwt.encode(claims, "a made-up key that is long enough to sign")


def log_in(user, client, seconds):
    """Returns the access token."""
    access = token(seconds)
    end = int((time.time() + seconds) * 1000)
    plan = {"scopes": ["user:inference", "user:profile"], "subscriptionType": "max"}
    tokens = {"access_token": access, "refresh_token": REFRESH, "id_token": access}
    documents = {
        "claude": {
            "claudeAiOauth": {"accessToken": access, "refreshToken": REFRESH, "expiresAt": end, **plan},
        },
        "codex": {"OPENAI_API_KEY": None, "tokens": {**tokens, "account_id": "account-1"}},
        "gemini": {**tokens, "expiry_date": end},
        "opencode": {"openai": {"type": "oauth", "access": access, "refresh": REFRESH, "expires": end}},
    }
    user.write(FILES[client], json.dumps({**documents[client], "other": {"token": "of-something-else"}}))
    if client == "gemini":
        user.write(".gemini/settings.json", '{"security": {"auth": {"selectedType": "oauth-personal"}}}')
    return access


def issue_tokens(site, monkeypatch):
    """Makes the site every provider's token endpoint. Returns the access token that it hands out."""
    renewed = token(7200)
    answer = {"access_token": renewed, "refresh_token": "next-refresh-token", "expires_in": 7200}
    url = site.page(json.dumps(answer).encode())
    for module in (claude, codex, gemini):
        monkeypatch.setattr(module, "TOKEN_URL", url)
    return renewed
