"""Text in, findings with spans out: planted orders, hidden text, secrets and personal numbers."""

from importlib import import_module
from typing import TYPE_CHECKING

from detectors.finding import Channel, Finding, Report
from detectors.secrets import is_secret_field, mask

if TYPE_CHECKING:
    from detectors.injection.classifier import Classifier, ClassifierError
    from detectors.injection.custom import CustomClassifier
    from detectors.injection.remote import RemoteClassifier
    from detectors.scanner import Scanner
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

# Each of these brings imports that would slow the start of a process that has no use for it.
_LAZY = {
    "Classifier": "detectors.injection.classifier",
    "ClassifierError": "detectors.injection.classifier",
    "ClassifierService": "detectors.serving.service",
    "CustomClassifier": "detectors.injection.custom",
    "RemoteClassifier": "detectors.injection.remote",
    "Scanner": "detectors.scanner",
}

if not TYPE_CHECKING:  # or a misspelt name would pass the type checker

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_LAZY[name]), name)
