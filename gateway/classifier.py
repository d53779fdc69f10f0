"""Which injection model the gateway uses."""

from detectors import Scanner


def configured_scanner() -> Scanner:
    return Scanner()
