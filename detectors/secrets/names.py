"""What the name of a variable, field, header or flag says about its value."""

import re
from enum import Enum, auto
from functools import lru_cache

KEYWORD = "pass|pwd|secret|token|key|credential|auth|cookie|sig"  # every name that has a role holds one


class Role(Enum):
    PASSWORD = auto()  # a person may have chosen it
    CREDENTIAL = auto()  # the name leaves no doubt
    TOKEN = auto()  # usually a credential, sometimes a handle
    KEY = auto()  # only the value can tell


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_PASSWORDS = ("password", "passwd", "passphrase")
_CREDENTIALS = ("secret", "apikey", "secretkey", "accesskey", "privatekey", "credential", "credentials")
_SECRET_KEYS = _set(
    "access account admin api app auth client consumer decryption encryption hmac jwt license master private"
    " secret service session shared signing subscription"
)
_ACCOUNTS = _set("admin database db ftp ldap mail mysql pg postgres proxy redis root smtp sql ssh user")
# Before the keyword, as in has_password, page_token and public_key.
_QUESTIONS = _set("has is require requires show use")
_HANDLES = _set(
    "bos cancel cancellation cls continuation cursor delta eos first idempotency last lock mask max min next"
    " num pad page pagination prev previous progress resume sep start stop sync unk"
)
_INDEXES = _HANDLES | _set(
    "cache dedup foreign host issue object partition primary project pub public publishable row s3 site sort"
    " websocket"
)
# After it, as in token_type and PASSWORD_FILE: the value is about a secret.
_ABOUT = _set(
    "address algorithm alias arn at budget chars class count digest dir enabled endpoint env error expires"
    " expiry field file filename fingerprint format hash header hint id identifier ids index kind label len"
    " length limit message method mode name names param path pattern policy prefix prompt provider re ref"
    " regex required scheme scope sha sha1 sha256 size source status suffix time timeout ttl type types uri"
    " url usage var version"
)
# After it, and changing nothing.
_VARIANTS = _set("again b64 base64 confirm confirmation dev prod production staging value")


def role_of(name: str) -> Role | None:
    return _role_of(name[-64:])


def describes_value(name: str) -> bool:
    """Whether the name ends in a word such as `id`, `path` or `hash`, which says that it holds no secret."""
    return name.rstrip("_").rpartition("_")[2].lower() in _ABOUT


@lru_cache(maxsize=1024)
def _role_of(name: str) -> Role | None:
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+[0-9]*|[A-Z]+(?![a-z])[0-9]*", name)]
    for place in reversed(range(len(words))):
        if words[place] in _ABOUT:
            return None
        before = words[place - 1] if place else ""
        role = _keyword(words[place].rstrip("0123456789"), before)
        if role:
            if before in _QUESTIONS:
                return None
            return role if _VARIANTS.issuperset(words[place + 1 :]) else Role.KEY
    return None


def _keyword(word: str, before: str) -> Role | None:
    if word.endswith(_PASSWORDS) or (word in ("pass", "pwd") and before in _ACCOUNTS):
        return Role.PASSWORD
    if word.endswith(_CREDENTIALS) or (word == "key" and before in _SECRET_KEYS):
        return Role.CREDENTIAL
    if word in ("token", "authtoken", "accesstoken", "apitoken", "authorization", "cookie"):
        return None if before in _HANDLES else Role.TOKEN
    if word == "key":
        return Role.KEY if before and before not in _INDEXES else None
    return Role.KEY if word in ("auth", "pass", "pwd") else None
