"""Finds and masks credentials, and finds personal numbers.

A *rule* has a short *cue*, and runs only on text that holds it (`rules`). Rules know a secret by its prefix
(`providers`), its place (`logins`), its name (`assignments`) or its format (`private_keys`, `personal`).
`values` rules out placeholders and examples, and `samples` stock passwords. Start at `search`.
"""

from gatewright.detectors.secrets.commands import typed_passwords
from gatewright.detectors.secrets.fields import is_secret_field, is_secret_name, is_secret_setting
from gatewright.detectors.secrets.samples import has_own_shape, is_sample
from gatewright.detectors.secrets.search import find_secrets, mask
from gatewright.detectors.secrets.values import looks_random

__all__ = [
    "find_secrets",
    "has_own_shape",
    "is_sample",
    "is_secret_field",
    "is_secret_name",
    "is_secret_setting",
    "looks_random",
    "mask",
    "typed_passwords",
]
