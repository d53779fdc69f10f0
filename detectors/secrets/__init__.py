"""Credentials and personal numbers in text."""

from detectors.secrets.fields import is_secret_field
from detectors.secrets.search import find, mask

__all__ = ["find", "is_secret_field", "mask"]
