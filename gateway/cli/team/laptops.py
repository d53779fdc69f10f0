"""`gatewright team laptops`: list the laptops, and what is wrong with each."""

import argparse

import msgspec

from gatewright.gateway.cli.output.printing import json_line, local_time, say, table, utc_time
from gatewright.gateway.cli.parsing.options import add_json


def configure(parser: argparse.ArgumentParser) -> None:
    add_json(parser)
    parser.set_defaults(handler=_list)


def _list(options: argparse.Namespace) -> int:
    from gatewright.gateway.team.server.coverage import coverage
    from gatewright.gateway.team.server.office import office_for_command

    with office_for_command() as office:
        rows = coverage(office).rows
    if options.json:
        for row in rows:
            print(json_line(msgspec.to_builtins(row) | {"seen": row.seen and utc_time(row.seen)}))
    elif rows:
        lines: list[tuple[str, ...]] = [
            ("ID", "PRINCIPAL", "LAPTOP", "STANDING", "VERSION", "POLICY", "LAST WORD", "GUARDED")
        ]
        for row in rows:
            seen = local_time(row.seen) if row.seen else ""
            cells = (row.name, row.state, row.version, str(row.policy or ""), seen, ", ".join(row.guarded))
            lines.append((row.id, row.principal, *(cell or "-" for cell in cells)))
        table(lines)
        for row in rows:
            for problem in row.problems:
                say(f"{row.principal}/{row.name}: {problem}")
    else:
        print("There are no laptops. `gatewright team invite NAME` invites one.")
    return int(any(row.problems for row in rows))
