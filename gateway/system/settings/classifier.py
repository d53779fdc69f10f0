"""Which injection model the gateway uses."""

import os

from gatewright import detectors
from gatewright.detectors import Classifier, ClassifierError, Scanner
from gatewright.errors import UsageError
from gatewright.gateway.system import diagnostics


def configured_scanner(model: str | None = None) -> Scanner:
    return Scanner(configured_classifier(model), on_error=_log_failed_detector)


def _log_failed_detector(error: Exception) -> None:
    diagnostics.log_internal_error("a detector failed", error)


def configured_classifier(model: str | None = None) -> Classifier | None:
    """Returns the classifier named by URL, Hugging Face name or folder. None means the bundled model."""
    source = model or os.environ.get("GATEWRIGHT_CLASSIFIER", "").strip()
    if not source:
        return None
    try:
        if "://" in source:
            return detectors.RemoteClassifier(source)
        return detectors.CustomClassifier(source, os.environ.get("GATEWRIGHT_CLASSIFIER_LABEL", "").strip())
    except ClassifierError as error:
        raise UsageError(str(error)) from None
