"""Finds and masks credentials, and finds personal numbers.

A *rule* has a short *cue*, and runs only on text that holds it (`rules`). Rules know a secret by its prefix
(`providers`), its place (`logins`), its name (`assignments`) or its format (`private_keys`, `personal`).
`values` rules out placeholders and examples. Start at `search`.
"""

from gatewright.detectors.secrets.fields import is_secret_field
from gatewright.detectors.secrets.search import find_secrets, mask

__all__ = ["find_secrets", "is_secret_field", "mask"]
