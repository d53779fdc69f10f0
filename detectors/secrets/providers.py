"""Finds API tokens by their provider's prefix. A new provider is one more row."""

from collections.abc import Callable, Iterator

from msgspec import Struct

from gatewright.detectors.finding import Finding
from gatewright.detectors.secrets.checksums import has_base62_crc, has_hex_crc, has_jose_header
from gatewright.detectors.secrets.rules import spans
from gatewright.detectors.secrets.values import is_example

# The last character of an escape (\n, \u0022, %20, a terminal colour) is not part of the next word.
_WORD_START = r"(?:^|[^A-Za-z0-9]|\\[bfnrt]|(?:%|%25|\\x|\\u..)[[:xdigit:]]{2}|\[[0-9;]*m)"

_ALNUM = "[A-Za-z0-9]"
_BASE64 = "[A-Za-z0-9+/]"
_HEX = "[0-9a-fA-F]"
_URLSAFE = "[A-Za-z0-9_-]"


class Token(Struct, frozen=True):
    name: str
    cue: str  # the prefix
    body: str
    alone: bool = False  # the prefix turns up by chance in words and base64, so both ends must be clear
    check: Callable[[str], bool] | None = None  # only raises the score: providers change their formats

    def scan(self, text: str, data: bytes) -> Iterator[Finding]:
        pattern = f"{_WORD_START if self.alone else ''}((?:{self.cue})(?:{self.body}))"
        for start, end in spans(pattern, data, 1 if self.alone else 0):
            token = text[start:end]
            if not (self.alone and data[end : end + 1].isalnum()) and not is_example(token):
                yield Finding(
                    "secret", self.name, start, end, 1.0 if self.check and self.check(token) else 0.9
                )


TOKENS = (
    Token("gatewright-token", "gwt_", f"{_ALNUM}{{43,}}"),
    # Source hosts and package registries
    Token("github-token", "gh[pousr]_", f"{_ALNUM}{{36,}}", check=has_base62_crc),
    Token("github-token", "github_pat_", f"{_ALNUM}{{22}}_{_ALNUM}{{59,}}|[A-Za-z0-9_]{{82}}"),
    Token(
        "gitlab-token",
        "gl(?:pat|dt|rt|cbt|ptt|ft|ffct|imt|oas|soat|agent)-|GR1348941",
        rf"{_URLSAFE}{{20,}}(?:(?:\.[0-9a-z]{{2}})?\.[0-9a-z]{{9}})?",
    ),
    Token("atlassian-token", "AT[AC]TT3", "[A-Za-z0-9_=-]{100,}"),
    Token("npm-token", "npm_", f"{_ALNUM}{{36,}}", check=has_base62_crc),
    Token("pypi-token", "pypi-AgE", f"{_URLSAFE}{{50,}}"),
    Token("rubygems-key", "rubygems_", f"{_HEX}{{48,}}"),
    Token("docker-token", "dckr_[po]at_", f"{_URLSAFE}{{27,}}"),
    Token("artifactory-key", "AKCp", f"{_ALNUM}{{69}}", alone=True),
    # Clouds and infrastructure
    Token("aws-access-key", "AKIA|ASIA|ABIA|ACCA", "[A-Z0-9]{16}", alone=True),
    Token("aws-bedrock-key", "ABSKQmVk|bedrock-api-key-", f"{_BASE64}{{100,}}=*"),
    Token("google-api-key", "AIza", f"{_URLSAFE}{{35}}", alone=True),
    Token("google-oauth-token", r"ya29\.", rf"(?:[a-z]\.)?{_URLSAFE}{{30,}}"),
    Token("google-client-secret", "GOCSPX-", f"{_URLSAFE}{{28,}}"),
    Token("alibaba-access-key", "LTAI", f"{_ALNUM}{{20}}", alone=True),
    Token("digitalocean-token", "do[opr]_v1_", f"{_HEX}{{64,}}"),
    Token("heroku-key", "HRKU-", f"{_URLSAFE}{{36,}}"),
    Token("fly-token", "fm[12][ar]?_", f"{_BASE64}{{100,}}=*"),
    Token("databricks-token", "dapi", f"{_HEX}{{32}}(?:-[0-9])?", alone=True),
    Token("planetscale-token", "pscale_(?:tkn|pw|oauth)_", f"{_URLSAFE}{{32,}}"),
    Token("supabase-token", "sbp_|sb_secret_", f"{_URLSAFE}{{31,}}", alone=True),
    Token("tailscale-key", "tskey-", f"[a-z]+-{_ALNUM}{{6,}}-{_ALNUM}{{20,}}"),
    Token("pulumi-token", "pul-", f"{_HEX}{{40}}", alone=True),
    Token("vault-token", r"hv[sbr]\.", f"{_URLSAFE}{{24,}}", alone=True),
    Token("doppler-token", r"dp\.(?:pt|st|sa|ct)\.", rf"(?:[a-z0-9_-]{{2,35}}\.)?{_ALNUM}{{40,}}"),
    Token("1password-token", "ops_eyJ", "[A-Za-z0-9+/_-]{200,}=*"),
    Token("grafana-token", "glsa_", f"{_ALNUM}{{32}}_{_HEX}{{8}}", check=has_hex_crc),
    Token("grafana-token", "glc_eyJ", f"{_BASE64}{{29,}}=*"),
    Token("sentry-token", "sntry[su]_", "[A-Za-z0-9+/=_]{64,}"),
    # Models
    Token("anthropic-key", "sk-ant-", f"{_URLSAFE}{{32,}}"),
    Token("openai-key", "sk-(?:proj|svcacct|admin)-", f"{_URLSAFE}{{32,}}"),
    Token("openai-key", f"sk-{_ALNUM}{{16}}", f"{_ALNUM}{{16,}}", alone=True),
    Token("openrouter-key", "sk-or-v1-", f"{_HEX}{{64,}}"),
    Token("huggingface-token", "hf_|api_org_", f"{_ALNUM}{{34,40}}", alone=True),
    Token("groq-key", "gsk_", f"{_ALNUM}{{52}}", alone=True),
    Token("xai-key", "xai-", f"{_ALNUM}{{80}}", alone=True),
    Token("perplexity-key", "pplx-", f"{_ALNUM}{{48,}}"),
    Token("replicate-token", "r8_", f"{_ALNUM}{{37}}", alone=True),
    # Payments, messages and workspaces
    Token("stripe-key", "[sr]k_(?:live|test|prod)_", f"{_ALNUM}{{20,}}", alone=True),
    Token("stripe-webhook-secret", "whsec_", f"{_BASE64}{{32,}}=*"),
    Token("square-token", "sq0(?:atp|csp)-", f"{_URLSAFE}{{22,}}"),
    Token("shopify-token", "shp(?:at|ca|pa|ss)_", f"{_HEX}{{32,}}"),
    Token("slack-token", r"(?:xoxe\.)?xox[abeoprs]-|xapp-", "[0-9][A-Za-z0-9-]{20,}"),
    Token("slack-webhook", r"hooks\.slack\.com/", "(?:services|workflows|triggers)/[A-Za-z0-9/]{40,}"),
    Token("discord-webhook", r"discord(?:app)?\.com/api/webhooks/", f"[0-9]{{17,20}}/{_URLSAFE}{{60,}}"),
    Token("telegram-token", "[0-9]{8,10}:AA", f"{_URLSAFE}{{32,}}"),
    Token("sendgrid-key", r"SG\.", rf"{_URLSAFE}{{22}}\.{_URLSAFE}{{43}}"),
    Token("brevo-key", "xkeysib-", f"{_HEX}{{64}}-{_ALNUM}{{16}}"),
    Token("linear-key", "lin_api_", f"{_ALNUM}{{40,}}"),
    Token("notion-token", "ntn_", f"{_ALNUM}{{46,}}"),
    Token("postman-key", "PMAK-", f"{_HEX}{{24}}-{_HEX}{{34}}"),
    # Formats that belong to no provider. A JWT has three parts, or five when it is encrypted.
    Token(
        "jwt",
        "eyJ",
        rf"{_URLSAFE}{{12,}}\.{_URLSAFE}*\.{_URLSAFE}{{16,}}(?:\.{_URLSAFE}+\.{_URLSAFE}{{16,}})?",
        check=has_jose_header,
    ),
    Token("private-key", "AGE-SECRET-KEY-1", "[A-Z0-9]{58}"),
    Token(  # a PEM key in base64 once more, as Kubernetes keeps them: RSA, EC, PKCS #8 or OpenSSH
        "private-key",
        "LS0tLS1CRUdJTiB",
        f"(?:SU0EgUFJJVkFU|FQyBQUklWQVRF|QUklWQVRF|PUEVOU1NIIFBS){_BASE64}{{40,}}=*",
    ),
)
