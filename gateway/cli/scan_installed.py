"""`gatewright scan --installed`: report what the clients' skills, plugins and instruction files could do."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import closing

import msgspec

from gatewright.detectors import Scanner, mask
from gatewright.gateway import storage
from gatewright.gateway.cli.output.printing import count
from gatewright.gateway.cli.policy.inputs import loading
from gatewright.gateway.gate.instructions.discovery import Found, discover, nested
from gatewright.gateway.gate.instructions.pins import FilePins
from gatewright.gateway.install.instructions.examination import Examination, Examiner
from gatewright.gateway.system.terminal import visible
from gatewright.policies import places

MAX_REACHES = 12  # on one line; --json has them all


def scan_installed(scanner: Scanner, *, as_json: bool) -> int:
    folder = os.getcwd()
    examiner = Examiner(loading.load(None), scanner, folder)
    files = _installed(folder)
    with storage.store_for_command() as store, closing(storage.open_log()) as log:
        held = {each.path for each in FilePins(store.pins, log).check(found.path for found in files)}

    tally = Counter[str]()
    for found in files:
        examination = examiner.examine(found)
        tally[examination.verdict] += 1
        is_held = found.path in held
        if as_json:
            print(json.dumps(_row(found, examination, is_held=is_held)), flush=True)
        else:
            print(*map(visible, _lines(found, examination, is_held=is_held)), sep="\n", flush=True)
    if not as_json:
        print(f"{count(len(files), 'file')}: {tally['reject']:,} rejected, {tally['review']:,} to review.")
        if held:
            print(f"{len(held):,} held. See `gatewright tools diff`.")
    return 1 if tally["reject"] or held else 0


def _installed(folder: str) -> list[Found]:
    files = discover([folder], with_plugins=True)
    for project in places.project_folders([folder])[-1:]:
        files += nested(project)
    return sorted({found.path: found for found in reversed(files)}.values())


def _row(found: Found, examination: Examination, *, is_held: bool) -> dict[str, object]:
    return {
        "file": mask(found.path),
        "kind": found.kind,
        "verdict": examination.verdict,
        "held": is_held,
        "reaches": sorted(examination.reaches),
        "concerns": [msgspec.structs.asdict(concern) for concern in examination.concerns],
    }


def _lines(found: Found, examination: Examination, *, is_held: bool) -> Iterator[str]:
    yield f"{examination.verdict:<7}{found.kind:<13}{mask(found.path)}{' (held)' if is_held else ''}"
    reaches = sorted(examination.reaches, key=lambda reach: (reach.startswith("exec"), reach))
    if len(reaches) > MAX_REACHES:
        reaches[MAX_REACHES:] = [f"and {len(reaches) - MAX_REACHES} more"]
    if reaches:
        yield f"  reaches: {', '.join(reaches)}"
    for concern in examination.concerns:
        name = os.path.relpath(concern.file, os.path.dirname(found.path))
        yield f"  {name}:{concern.line}: {concern.kind}: {concern.why}"
        if concern.quote:
            yield f"    | {concern.quote}"
