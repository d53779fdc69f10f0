"""Signs what an examination found, as the server's manifest."""

import time
from pathlib import Path

from gatewright.audit import Log, SigningKey, publish
from gatewright.gateway.confinement.profiles import profile_text
from gatewright.gateway.manifests import manifest
from gatewright.gateway.manifests.manifest import Manifest, Tool
from gatewright.gateway.vet.examination import Examination


def write_manifest(found: Examination, version: str, key: SigningKey, log: Log) -> Path:
    """Writes it in the working folder, after its receipt. Raises `ManifestError` or `OSError`."""
    server = found.evidence.server
    definitions = {tool["name"]: tool for tool in reversed(found.tools)}  # as `vet` pins them: the first wins
    tools = [Tool(definitions[name], _effects(found, name)) for name in sorted(definitions)]
    now = time.time_ns() // 1_000_000
    signed = manifest.sign(
        Manifest(server, version, now, found.verdict, tools, profile_text(found.profile)), key
    )
    log.append("manifest", signed.receipt_fields("sign"))
    path = Path(server + manifest.SUFFIX)
    publish(path, signed.envelope)  # which follows no link that the server's checkout has put there
    path.chmod(0o644)
    return path


def _effects(found: Examination, name: str) -> list[str]:
    steps = [step for step in found.evidence.steps if step.tool and step.tool["name"] == name]
    return sorted({claim for step in steps for claim in step.claims})
