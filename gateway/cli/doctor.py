"""`gatewright doctor`: check the set-up, and say how to fix each fault."""

import argparse

from gatewright.gateway.cli.output.printing import json_line
from gatewright.gateway.cli.parsing.options import add_json
from gatewright.gateway.install.doctor import examine
from gatewright.gateway.system.terminal import visible


def configure(parser: argparse.ArgumentParser) -> None:
    add_json(parser)
    parser.set_defaults(handler=run)


def run(options: argparse.Namespace) -> int:
    faults = 0
    for check, note in examine():
        faults += note.status == "fault"
        if options.json:
            print(json_line({"check": check, **note._asdict()}))
            continue
        label = f"{'FAULT' if note.status == 'fault' else note.status:<6} {check:<9}"
        lines = [*note.detail.split("\n"), *([f"Fix: {note.fix}"] if note.fix else [])]
        for number, line in enumerate(lines):
            print(" " * len(label) if number else label, visible(line))
    if not options.json:
        print(f"\n{faults or 'No'} fault{'' if faults == 1 else 's'}.")
    return int(faults > 0)
