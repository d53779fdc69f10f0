"""Text in, findings with spans out: planted orders, hidden text, secrets and personal numbers."""

from importlib import import_module
from typing import TYPE_CHECKING

from detectors.finding import Channel, Finding, Report
from detectors.injection.classifier import Classifier, ClassifierError
from detectors.scanner import Scanner
from detectors.secrets import is_secret_field, mask

if TYPE_CHECKING:
    from detectors.injection.custom import CustomClassifier
    from detectors.injection.remote import RemoteClassifier
    from detectors.serving.service import ClassifierService

__all__ = [
    "Channel",
    "Classifier",
    "ClassifierError",
    "ClassifierService",
    "CustomClassifier",
    "Finding",
    "RemoteClassifier",
    "Report",
    "Scanner",
    "is_secret_field",
    "mask",
]

# Most gateways use none of these, and each brings imports that would slow their start.
_LAZY = {
    "ClassifierService": "detectors.serving.service",
    "CustomClassifier": "detectors.injection.custom",
    "RemoteClassifier": "detectors.injection.remote",
}

if not TYPE_CHECKING:  # or a misspelt name would pass the type checker

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_LAZY[name]), name)
