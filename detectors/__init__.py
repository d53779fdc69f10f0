"""Scans text for prompt injection, hidden text, secrets and personal numbers.

- A `Finding` is a kind and a span, and never holds the text. A `Report` holds one scan's findings.
- `text` undoes escapes and encodings, so that detectors see what a model would read.
- `secrets` matches patterns, and `injection` runs a classifier. Neither decides anything: policies do.

Start at `scanner.Scanner.scan`. `serving` shares a classifier over HTTP, and `training` builds the model.
"""

from typing import TYPE_CHECKING

from gatewright._exports import lazy_exports
from gatewright.detectors.finding import Channel, Finding, FindingKind, Report
from gatewright.detectors.secrets import (
    find_secrets,
    has_own_shape,
    is_sample,
    is_secret_field,
    is_secret_name,
    is_secret_setting,
    looks_random,
    mask,
    typed_passwords,
)

# The rest is imported on first use, which keeps each process small.
if TYPE_CHECKING:
    from gatewright.detectors.injection.bundled import BundledClassifier
    from gatewright.detectors.injection.classifier import Classifier, ClassifierError
    from gatewright.detectors.injection.custom import CustomClassifier
    from gatewright.detectors.injection.remote import RemoteClassifier
    from gatewright.detectors.scanner import Scanner
    from gatewright.detectors.serving.service import ClassifierService
    from gatewright.detectors.text.lookalikes import in_plain_letters
    from gatewright.detectors.text.readings import readings
    from gatewright.detectors.text.view import TextView
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "injection.bundled": "BundledClassifier",
            "injection.classifier": "Classifier ClassifierError",
            "injection.custom": "CustomClassifier",
            "injection.remote": "RemoteClassifier",
            "scanner": "Scanner",
            "serving.service": "ClassifierService",
            "text.lookalikes": "in_plain_letters",
            "text.readings": "readings",
            "text.view": "TextView",
        },
    )
