"""Says which service a secret belongs to."""

import re

from gatewright.gateway.gate.secrets.local import Secret

# By the first word of a token's shape, of its variable or of the command that prints it.
_DOMAINS = {
    "github gh": "github.com githubusercontent.com ghcr.io githubcopilot.com ghe.com",
    "gitlab glab": "gitlab.com",
    "atlassian jira": "atlassian.com atlassian.net bitbucket.org",
    "npm": "npmjs.org npmjs.com yarnpkg.com",
    "pypi": "pypi.org",
    "rubygems": "rubygems.org",
    "docker": "docker.com docker.io",
    "aws": "amazonaws.com",
    "azure az": "azure.com azure.net windows.net microsoft.com microsoftonline.com",
    "google gcloud gemini": "googleapis.com google.com gcr.io pkg.dev run.app cloudfunctions.net",
    "alibaba": "aliyuncs.com",
    "digitalocean": "digitalocean.com",
    "heroku": "heroku.com",
    "fly": "fly.io machines.dev",
    "planetscale": "planetscale.com psdb.cloud",
    "supabase": "supabase.com supabase.co",
    "tailscale": "tailscale.com",
    "pulumi": "pulumi.com",
    "doppler": "doppler.com",
    "anthropic claude": "anthropic.com claude.ai",
    "openai": "openai.com chatgpt.com",
    "openrouter": "openrouter.ai",
    "huggingface hf": "huggingface.co hf.co huggingface.cloud",
    "groq": "groq.com",
    "xai": "x.ai",
    "perplexity": "perplexity.ai",
    "replicate": "replicate.com",
    "stripe": "stripe.com",
    "square": "squareup.com squareupsandbox.com",
    "shopify": "shopify.com myshopify.com",
    "slack": "slack.com",
    "discord": "discord.com discordapp.com",
    "telegram": "telegram.org",
    "sendgrid": "sendgrid.com",
    "brevo": "brevo.com",
    "linear": "linear.app",
    "notion": "notion.com",
    "postman": "getpostman.com postman.com",
    "cloudflare cf": "cloudflare.com",
    "datadog dd": "datadoghq.com datadoghq.eu",
}
_BY_WORD = {word: domains.split() for words, domains in _DOMAINS.items() for word in words.split()}
# Anyone can register a domain that is named after one of these.
_NO_SERVICE = frozenset(
    """access admin api app auth client database db jwt key pass password private prod secret service session
    token""".split()  # noqa: SIM905
)
_SELF_HOSTED = frozenset({"gitlab", "glab", "openai"})  # other hosts take tokens of this shape too
_LOGIN_HOST = re.compile(r"(?:auth|oauth2?|login|id|identity|accounts?|sso)\.([\w-]+(?:\.[\w-]+)+)")


def apis_behind(host: str) -> list[str]:
    """Returns the hosts that take the tokens of a login host: `api.acme.com` for `auth.acme.com`."""
    login = _LOGIN_HOST.fullmatch(host)
    if not login:
        return []
    return [f"{prefix}{login[1]}" for prefix in ("", "api.", "app.", "www.")]


def is_own_host(secret: Secret, host: str) -> bool:
    """Whether a host is the secret's own service.

    One that the table lacks is known by its name: `ACME_API_KEY` belongs to `api.acme.com`.
    """
    provider = _provider(secret)
    if provider:
        return any(f".{host}".endswith(f".{domain}") for domain in _BY_WORD[provider])
    labels = host.split(".")
    return len(labels) > 1 and labels[-2] in set(_words(secret.variable)) - _NO_SERVICE


def is_own_server(secret: Secret, server: str) -> bool:
    return _provider(secret) in _words(server)


def has_known_hosts(secret: Secret) -> bool:
    """Whether any host but its own is surely the wrong one."""
    provider = _provider(secret)
    return provider is not None and provider not in _SELF_HOSTED


def _provider(secret: Secret) -> str | None:
    words = [*_words(secret.shape)[:1], *_words(secret.variable)[:2]]
    return next((word for word in words if word in _BY_WORD), None)


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", name.lower())
