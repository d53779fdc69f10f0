"""Secrets in structured data, where a field's name is known for certain."""

import re

from gatewright.detectors.secrets.assignments import is_generated
from gatewright.detectors.secrets.names import Role, describes_value, role_of
from gatewright.detectors.secrets.samples import is_sample
from gatewright.detectors.secrets.values import is_placeholder, looks_random

_SCHEMES = ("bearer", "basic", "token")
_PUBLIC = re.compile(r"PUBLIC|PUBLISHABLE")
_HINT = re.compile(r"(?i)(?:key|salt|pepper|seed|signing|licen[sc]e|_pat|_pw|sk)_*$")
_CHOSEN = re.compile(r"(?i)(?:^|_)(?:salt|pepper|pw|pass|pwd)_*$")
_KEY_LIKE = re.compile(r"(?=.*[a-z])(?=.*[A-Z])(?=.*[0-9])[\w+/-]{32,512}=*")


def is_secret_field(name: str, value: str) -> bool:
    """Whether the whole of `value` is a secret, given the field or header that holds it."""
    role = role_of(name)
    if role is None:
        return False
    scheme, _, rest = value.strip().partition(" ")
    credential = rest if scheme.lower() in _SCHEMES else value
    if role is Role.KEY and not is_generated(credential):
        return False
    return not is_placeholder(credential.strip())


def is_secret_name(name: str) -> bool:
    """Whether a variable or an argument of this name holds a secret, whatever its value."""
    return role_of(name) in (Role.PASSWORD, Role.CREDENTIAL, Role.TOKEN)


def is_secret_setting(name: str, value: str) -> bool:
    """For a line of an env file or a variable, where a secret is likelier than in other text."""
    if _PUBLIC.search(name) or is_sample(value) or value.startswith(("/", "./", "~/")) or "://" in value:
        return False
    if value.isdigit() and role_of(name) is not Role.PASSWORD:
        return False
    if is_secret_field(name, value) or (_HINT.search(name) and looks_random(value)):
        return True
    if _CHOSEN.search(name):
        return len(value) >= 6 and not is_placeholder(value)
    return bool(_KEY_LIKE.fullmatch(value)) and is_generated(value) and not describes_value(name)
