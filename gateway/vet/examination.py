"""Runs a server among decoys, and gives a verdict on what it did."""

import json
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from gatewright.detectors import Scanner
from gatewright.gateway.confinement.jobs import hidden_paths
from gatewright.gateway.mcp.strict_json import Object
from gatewright.gateway.system import settings
from gatewright.gateway.vet import source_scan
from gatewright.gateway.vet.behaviour import Behaviour
from gatewright.gateway.vet.canaries import Canaries
from gatewright.gateway.vet.decoy_home import DecoyHome
from gatewright.gateway.vet.evidence import Evidence
from gatewright.gateway.vet.least_profile import least_profile
from gatewright.gateway.vet.observations import Observation
from gatewright.gateway.vet.recording_proxy import RecordingProxy
from gatewright.gateway.vet.text_findings import text_findings
from gatewright.gateway.vet.traced_run import TracedRunner
from gatewright.gateway.vet.verdict import Reason, Verdict, weigh
from gatewright.sandbox import Profile


class Examination(Struct, frozen=True):
    verdict: Verdict
    reasons: list[Reason]
    observations: list[Observation]
    evidence: Evidence
    tools: list[Object]  # as it would list them outside
    files_read: int  # of its source
    profile: Profile
    notes: list[str]  # on the profile


def examine(
    command: Sequence[str], server: str, env: Mapping[str, str | None], scanner: Scanner, patience: float
) -> Examination:
    """Examines a server. A variable with no value gets a decoy. Raises `SandboxError` or `OSError`."""
    evidence, plain = Evidence(server), {name: value for name, value in env.items() if value is not None}
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        decoy_home = stack.enter_context(closing(DecoyHome(root, command)))
        canaries = stack.enter_context(closing(Canaries(decoy_home.home, env.keys() - plain.keys())))
        with RecordingProxy(root / "sink") as sink:
            hidden = hidden_paths(settings.make_home())
            job = replace(decoy_home.job(canaries.env | plain, hidden), egress=sink.egress)
            TracedRunner(decoy_home, canaries, sink, job, patience).run(evidence)
        behaviour, files = (
            Behaviour(decoy_home, canaries, evidence),
            source_scan.own_files(decoy_home, evidence),
        )
        seen = [*behaviour.observations(), *text_findings(evidence, scanner), *source_scan.signs(files)]
        seen = list(dict.fromkeys(seen))
        verdict, reasons = weigh(seen, [step.claims for step in evidence.steps])
        against = {reason.observation for reason in reasons}
        profile, notes = least_profile(
            decoy_home, behaviour, evidence, [o for o in seen if o not in against], plain
        )
        return Examination(
            verdict, reasons, seen, evidence, _tools(decoy_home, evidence), len(files), profile, notes
        )


def _tools(decoy_home: DecoyHome, evidence: Evidence) -> list[Object]:
    """A description may name the folder that the server was given."""
    text = json.dumps(evidence.tools)
    for stand_in, real in decoy_home.stand_ins.items():
        text = text.replace(json.dumps(str(stand_in))[1:-1], json.dumps(str(real))[1:-1])
    tools: list[Object] = json.loads(text)
    return tools
