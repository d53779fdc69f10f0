"""Which injection model the gateway uses."""

import functools
import os

from gatewright import detectors
from gatewright.detectors import Classifier, ClassifierError, Scanner
from gatewright.errors import UsageError
from gatewright.gateway.system import diagnostics, settings
from gatewright.gateway.system.resident.classifier import SharedClassifier


def configured_scanner(model: str | None = None, *, shares_model: bool = False) -> Scanner:
    """A process that `shares_model` has the resident process run the bundled one."""
    classifier = configured_classifier(model)
    if classifier is None:
        is_shared = shares_model and settings.switch("GATEWRIGHT_RESIDENT", default=True)
        classifier = SharedClassifier() if is_shared else bundled_classifier()
    return Scanner(classifier, on_error=_log_failed_detector)


@functools.cache
def bundled_classifier() -> Classifier:
    return detectors.BundledClassifier()


def _log_failed_detector(error: Exception) -> None:
    diagnostics.log_internal_error("a detector failed", error)


def configured_classifier(model: str | None = None) -> Classifier | None:
    """Returns the classifier named by URL, Hugging Face name or folder. None means the bundled model."""
    source = model or os.environ.get("GATEWRIGHT_CLASSIFIER", "").strip()
    if not source:
        return None
    label = os.environ.get("GATEWRIGHT_CLASSIFIER_LABEL", "").strip()
    return _other_classifier(source, label, os.getcwd() if source.startswith(".") else "")


@functools.lru_cache(maxsize=2)
def _other_classifier(source: str, label: str, _folder: str) -> Classifier:
    """The resident process asks for it at every event."""
    try:
        if "://" in source:
            return detectors.RemoteClassifier(source)
        return detectors.CustomClassifier(source, label)
    except ClassifierError as error:
        raise UsageError(str(error)) from None
