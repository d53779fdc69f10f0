"""Credentials and personal numbers in text."""

from gatewright.detectors.secrets.fields import is_secret_field
from gatewright.detectors.secrets.search import find_secrets, mask

__all__ = ["find_secrets", "is_secret_field", "mask"]
