"""From a command to a verdict."""

import json
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from gatewright.detectors import Scanner
from gatewright.gateway.mcp.strict_json import Object
from gatewright.gateway.system import settings
from gatewright.gateway.vet import source
from gatewright.gateway.vet.canaries import Canaries
from gatewright.gateway.vet.conduct import Conduct
from gatewright.gateway.vet.evidence import Evidence
from gatewright.gateway.vet.needs import needs
from gatewright.gateway.vet.observations import Observation
from gatewright.gateway.vet.scene import Scene
from gatewright.gateway.vet.sink import Sink
from gatewright.gateway.vet.statements import statements
from gatewright.gateway.vet.trial import Trials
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
    """A variable with no value gets a decoy. Raises `SandboxError` or `OSError`."""
    evidence, plain = Evidence(server), {name: value for name, value in env.items() if value is not None}
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory())).resolve()
        scene = stack.enter_context(closing(Scene(root, command)))
        canaries = stack.enter_context(closing(Canaries(scene.home, env.keys() - plain.keys())))
        with Sink(root / "sink") as sink:
            job = replace(scene.job(canaries.env | plain, settings.make_home()), egress=sink.egress)
            Trials(scene, canaries, sink, job, patience).run(evidence)
        conduct, files = Conduct(scene, canaries, evidence), source.own_files(scene, evidence)
        seen = [*conduct.observations(), *statements(evidence, scanner), *source.signs(files)]
        seen = list(dict.fromkeys(seen))
        verdict, reasons = weigh(seen, [step.claims for step in evidence.steps])
        against = {reason.observation for reason in reasons}
        profile, notes = needs(scene, conduct, evidence, [o for o in seen if o not in against], plain)
        return Examination(
            verdict, reasons, seen, evidence, _tools(scene, evidence), len(files), profile, notes
        )


def _tools(scene: Scene, evidence: Evidence) -> list[Object]:
    """A description may name the folder that the server was given."""
    text = json.dumps(evidence.tools)
    for stand_in, real in scene.stand_ins.items():
        text = text.replace(json.dumps(str(stand_in))[1:-1], json.dumps(str(real))[1:-1])
    tools: list[Object] = json.loads(text)
    return tools
