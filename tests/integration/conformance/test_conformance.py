"""The official MCP conformance suite, run through `serve` under the default policy."""

import json
import re
import sys
from pathlib import Path

import pytest
import yaml

from support.programs import require
from support.serving import Serving

FIXTURE = {"command": sys.executable, "args": [str(Path(__file__).with_name("fixture"))]}


@pytest.mark.parametrize(("revision", "count"), [("2025-11-25", 30), ("2026-07-28", 37)])
def test_every_required_scenario_passes(user, revision, count):
    suite = require("conformance")
    listed = Path(suite).resolve().parents[1] / "requirements" / f"{revision}.yaml"
    required = yaml.safe_load(listed.read_text())["server"]
    assert len(required) == count

    url = Serving(user, {"fixture": FIXTURE}, policy=None).url + "/mcp/fixture"
    results = user.root / "results"
    user.run(suite, "server", "--url", url, "--requirements", revision, "--output-dir", results)

    checks = {_scenario(path): json.loads(path.read_text()) for path in results.glob("*/checks.json")}
    for scenario in required:
        statuses = {check["status"] for check in checks[scenario]}
        assert "SUCCESS" in statuses, checks[scenario]
        assert statuses.isdisjoint({"FAILURE", "WARNING"}), checks[scenario]
    # A refusal can pass for a tool's error. This one call belongs to a scenario that is not required.
    refused = {tool for tool, verdict in user.verified_decisions() if verdict != "allow"}
    assert refused <= {"confirm_delete"}


def _scenario(path):
    return re.fullmatch(r"server-(.+)-\d{4}-\d\d-\d\dT.*", path.parent.name)[1]
