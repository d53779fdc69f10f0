"""An internal error can be found from the log, which quotes nothing that the error held."""

import json

import pytest

from gatewright.gateway.system import diagnostics
from gatewright.gateway.system.settings.classifier import configured_scanner


def fail(*_):
    raise KeyError("sesame")


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_an_internal_error_shows_its_frames_and_not_its_message(log_format, monkeypatch, capfd):
    monkeypatch.setenv("GATEWRIGHT_LOG_FORMAT", log_format)
    with pytest.raises(KeyError) as raised:
        fail()
    diagnostics.log_internal_error("it broke", raised.value, tool="send")
    logged = capfd.readouterr().err
    frame = f"test_diagnostics.py:{fail.__code__.co_firstlineno + 1} in fail"
    for expected in ("it broke", "KeyError", "send", frame):
        assert expected in logged
    assert "sesame" not in logged


def test_a_detector_that_fails_is_logged(monkeypatch, capfd):
    monkeypatch.setenv("GATEWRIGHT_LOG_FORMAT", "json")
    monkeypatch.setattr("gatewright.detectors.injection.cascade.Cascade.suspects", fail)
    [finding] = configured_scanner().scan("hello").findings
    assert finding.kind == "unscanned"
    assert json.loads(capfd.readouterr().err)["stack"].endswith(" in fail")
