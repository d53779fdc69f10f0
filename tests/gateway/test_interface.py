"""Everything that is offered, and so kept: `interface.txt` must say what the code does.

After a change that is meant, run this test with UPDATE_INTERFACE=1, and read the diff.
"""

import argparse
import inspect
import os
import re
from contextlib import closing
from pathlib import Path
from unittest.mock import MagicMock

import gatewright
from gatewright.detectors.serving.app import application
from gatewright.gateway.cli.parsing.parser import build
from gatewright.gateway.console.app import console
from gatewright.gateway.doors.http import api, approvers, status
from gatewright.gateway.doors.http.access.bearer_auth import METADATA
from gatewright.gateway.system.settings.file import GENERAL, SERVE
from gatewright.gateway.telemetry.metrics import Metrics
from support.serving import Serving

SNAPSHOT = Path(__file__).with_name("interface.txt")


def commands():
    for parser in sorted(build().walk(), key=lambda each: each.prog):
        yield parser.prog
        actions = [action for action in parser._actions if not isinstance(action, argparse._HelpAction)]
        # The order of arguments matters, and that of options does not.
        for action in sorted(actions, key=lambda each: each.option_strings[-1:]):
            if action.nargs != argparse.PARSER:
                yield f"    {spelling(action)}"


def spelling(action):
    value = "|".join(map(str, action.choices)) if action.choices else action.metavar or action.dest.upper()
    forms = {0: "", "?": f"[{value}]", "*": f"[{value}...]", "+": f"{value}...", "...": f"-- {value}..."}
    words = [", ".join(action.option_strings), forms.get(action.nargs, value)]
    if action.option_strings and action.required:
        words.append("(required)")
    if isinstance(action, argparse._AppendAction):
        words.append("(repeatable)")
    if action.default and action.default != argparse.SUPPRESS:
        words.append(f"(default: {action.default})")
    return " ".join(filter(None, words))


def listed(routes):
    return sorted(f"{route.path} {' '.join(sorted(route.methods - {'HEAD'}))}" for route in routes)


def outside_the_router(serving):
    """`serve` answers these before any table is consulted."""
    yield f"{METADATA} GET"
    for shown, path in {"/mcp": "/mcp", "/mcp/{name}": "/mcp/puppet"}.items():
        client, answered = serving.connect(path), []
        for method in ("POST", "PUT", "GET", "DELETE"):
            with closing(client.send(method)) as reply:
                answered += [] if reply.status in (404, 405) else [method]
        yield " ".join([shown, *sorted(answered)])


def series(*texts):
    found = re.findall(r"(?m)^# TYPE (gatewright_\w+) (\w+)", b"".join(texts).decode())
    labels = {each._name: each._labelnames for each in vars(Metrics([])).values() if hasattr(each, "_name")}
    for name, kind in sorted(set(found)):
        yield " ".join([name, kind, *labels.get(name.removesuffix("_total"), ())])


def python_api():
    for name in gatewright.__all__:
        offered = getattr(gatewright, name)
        yield f"class {name}({', '.join(base.__name__ for base in offered.__bases__)})"
        for member, value in vars(offered).items():
            if inspect.isfunction(value) and (member.startswith("__") or not member.startswith("_")):
                yield f"    {member}" + re.sub(r"\b(?:\w+\.)+(?=\w)", "", str(inspect.signature(value)))


def test_the_interface_is_as_recorded(user, monkeypatch):
    serving, stand_in, in_fleet = Serving(user), MagicMock(), Metrics([])
    for name in ("configured_url", "Readiness"):  # for the series that only a fleet has
        monkeypatch.setattr(status, name, stand_in)
    monkeypatch.setenv("GATEWRIGHT_HOME", str(user.root / "unused"))
    routed = [*status.routes(stand_in, stand_in, in_fleet), *api.routes(stand_in, stand_in, {}, None)]
    routed += approvers.routes(stand_in, stand_in)
    general = ("settings", *GENERAL, *(f"serve_{key}" for key in SERVE))
    sections = {
        "Commands": commands(),
        "Routes of serve": sorted([*listed(routed), *outside_the_router(serving)]),
        "Routes of the console": listed(console(stand_in, stand_in, stand_in, ())._app.routes),
        "Routes of the classifier service": listed(application(stand_in, stand_in).routes),
        "Settings": sorted(f"GATEWRIGHT_{key.upper()}" for key in general),
        "Metrics, with their labels": series(serving.client("/metrics").send("GET").body, in_fleet.text()),
        "Python: gatewright": python_api(),
    }
    text = "\n".join("\n".join([f"# {title}", *lines, ""]) for title, lines in sections.items())
    if os.environ.get("UPDATE_INTERFACE"):
        SNAPSHOT.write_text(text, encoding="utf-8")
    assert text == SNAPSHOT.read_text(encoding="utf-8"), __doc__
