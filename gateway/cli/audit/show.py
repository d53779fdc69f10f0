"""`gatewright audit show`: one receipt in full."""

import argparse
import json
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from gatewright.audit import Index, LogError, Reader, Receipt
from gatewright.errors import UsageError
from gatewright.gateway.cli.output.index_progress import progress
from gatewright.gateway.cli.output.printing import json_line, unreadable
from gatewright.gateway.cli.parsing import replica_option
from gatewright.gateway.cli.parsing.options import add_json
from gatewright.gateway.storage.fleet import replicas
from gatewright.gateway.system.terminal import visible


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("seq", type=int, metavar="SEQ", help="its number, as `audit log` shows it")
    replica_option.add(parser)
    add_json(parser)
    parser.set_defaults(handler=_show)


def _show(options: argparse.Namespace) -> int:
    chain = replica_option.one(options.replica)
    try:
        receipt = _find(chain.home, options.seq)
    except LogError as error:
        return unreadable(error)
    if receipt is None or receipt.seq != options.seq:
        raise UsageError(f"there is no receipt {options.seq}. `gatewright audit log` lists them.")
    fields = receipt.fields | replicas.members(chain)
    print(json_line(fields) if options.json else "\n".join(map(visible, _in_full(fields))))
    if isinstance(exemption := fields.get("exemption"), str) and not options.json:
        print("\nIf this is a false alarm, add this line under `findings:` in your policy:")
        print(visible(f"  - {exemption}"))
    return 0


def _find(home: Path, seq: int) -> Receipt | None:
    """Reading one segment is quicker than a first index, so that is used only if it is there."""
    with closing(Index(home)) as index, suppress(LogError):
        if index.exists() and index.can_be_kept():
            index.refresh(progress())
            return index.get(seq)
    return next(Reader(home, start=seq).read(), None)


def _in_full(fields: dict[str, Any]) -> Iterator[str]:
    """What happened first, and the members that only a verifier needs last."""
    first, last = ["seq", "time", "kind"], ["v", "prev", "key", "sig"]
    for name in [*first, *sorted(fields.keys() - {*first, *last}), *last]:
        value = fields[name]
        if isinstance(value, str):
            lines = [value]
        elif isinstance(value, list) and value and all(isinstance(item, str) for item in value):
            lines = value
        else:
            lines = _indented(value)
        for index, line in enumerate(lines):
            yield f"{'' if index else name:<10} {line}"


def _indented(value: object) -> list[str]:
    try:
        return json.dumps(value, indent=2, ensure_ascii=False).split("\n")
    except RecursionError:  # indenting takes a Python frame for each level
        return [json_line(value)]
