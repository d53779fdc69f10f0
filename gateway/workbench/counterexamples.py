"""Plays the model checker's counterexamples through the real gate, and describes them."""

import json
from collections.abc import Iterator, Sequence

from gatewright.gateway.workbench.rehearsal import Rehearsal
from gatewright.policies import NOTICE, UNNAMED, Call, Played, Policy, Scenario, ScenarioStep, Session

_CONTENTS = {
    "request": "a request",
    "template": "a link to fill in",
    "nothing": "a line",
    "prose": "ordinary prose",
    "order": "a prompt injection",
    "secret": "a secret",
    "address": "a structured record",
}
_CAUSES = {"suspicious": ", as refusals add up", "unscanned": ", by text that is too long to scan"}


def stage(policy: Policy, scenario: Scenario) -> list[Played]:
    played = []
    with Rehearsal(policy, scenario.session) as rehearsal:
        for step in scenario.steps:
            before = rehearsal.session()
            if step.call is None:
                rehearsal.label(*filter(None, [step.label]))
                played.append(Played("allow", (), None, before))
            else:
                rehearsal.vet(step.call, admitted=step.vetted)
                ruling = rehearsal.call(step.call, step.result, approve=True)
                played.append(Played(ruling.verdict, ruling.rules, ruling.action, before))
    return played


def describe_steps(scenario: Scenario, played: Sequence[Played]) -> Iterator[str]:
    """A line for each step before the last."""
    for step, now, then in zip(scenario.steps, played, played[1:], strict=False):
        labels = sorted(then.session.labels - now.session.labels)
        outcome = f", which labels the session {' and '.join(labels)}" if labels else ""
        if step.call is None:
            yield f"the session is labelled {step.label}{_CAUSES.get(step.label or '', '')}"
        elif step.call == NOTICE:
            yield f"a server sends {describe_content(step)}{outcome}"
        else:
            approval = ", once a person approves," if now.verdict == "ask" else ""
            result = "succeeds" if step.content == "nothing" else f"returns {describe_content(step)}"
            yield f"{describe_call(step.call)}{approval} {result}{outcome}"


def describe_content(step: ScenarioStep) -> str:
    return _CONTENTS[step.content] + (f" that names {', '.join(step.mentions)}" if step.mentions else "")


def describe_call(call: Call) -> str:
    name = f"{call.server}/{call.tool}" if call.tool else f"{call.method} on {call.server}"
    return f"{name.removeprefix(f'{UNNAMED}/')} {json.dumps(call.arguments, ensure_ascii=False)}"


def describe_session(session: Session) -> list[str]:
    parts = {
        "principal": "" if session.principal == "someone" else session.principal,
        "claims": ", ".join(sorted(session.claims)),
        "task": session.task,
        "session": ", ".join(sorted(session.labels)),
        "did": ", ".join(sorted(name.removeprefix(f"{UNNAMED}/") for name in session.did)),
    }
    return [f"{key}: {value}" for key, value in parts.items() if value]


def as_json(scenario: Scenario) -> dict[str, object]:
    session = scenario.session
    caller = {"principal": session.principal, "claims": sorted(session.claims), "task": session.task}
    return caller | {
        "session": sorted(session.labels),
        "did": sorted(session.did),
        "calls": [*map(_step, scenario.steps)],
    }


def _step(step: ScenarioStep) -> dict[str, object]:
    if (call := step.call) is None:
        return {"label": step.label}
    name = (
        {"tool": f"{call.server}/{call.tool}"}
        if call.tool
        else {"server": call.server, "method": call.method}
    )
    return {**name, "args": call.arguments, "result": step.result} | ({"vetted": True} if step.vetted else {})
