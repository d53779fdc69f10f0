"""`gatewright audit export`: receipts for a spreadsheet, a SIEM or an auditor."""

import argparse
import json
import sys

from gatewright.audit import LogError, NoLog, exported
from gatewright.errors import UsageError
from gatewright.gateway.cli.output.index_progress import progress
from gatewright.gateway.cli.output.printing import json_line, unreadable, warn
from gatewright.gateway.cli.parsing import receipt_filter, replica_option
from gatewright.gateway.storage.fleet import replicas
from gatewright.gateway.storage.fleet.chain import Chain


def configure(parser: argparse.ArgumentParser) -> None:
    formats = ("jsonl", "csv", "ocsf", "airep")
    parser.add_argument("--format", choices=formats, default="jsonl", help="default: the signed lines")
    receipt_filter.add_log_options(parser)
    replica_option.add(parser, "in a fleet, only this one")
    parser.set_defaults(handler=_export)


def _export(options: argparse.Namespace) -> int:
    query = receipt_filter.chosen_in_log(options)
    logs = {chain.home: (chain.name, chain.id) if chain.id else None for chain in _chains(options)}
    lines = exported(logs, options.format, query, last=options.last, progress=progress())
    if options.format == "jsonl" and sys.stdout.isatty():
        warn("a terminal gets escapes for all but ASCII. Redirect the output to keep the signed bytes.")
        lines = (f"{json_line(json.loads(line))}\n".encode() for line in lines)
    try:
        sys.stdout.buffer.writelines(lines)
    except NoLog as error:
        warn(str(error))
        return 1
    except LogError as error:
        return unreadable(error)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UsageError(
            f"cannot write the export: {error.strerror}. Check that its disk has room."
        ) from None
    return 0


def _chains(options: argparse.Namespace) -> list[Chain]:
    if options.format == "airep":
        if replicas.in_fleet():
            warn("AIREP artifacts are signed with a log's own key, so only this home's log is exported.")
        return [replica_option.signer(options.replica)]
    if not (chains := replica_option.some(options.replica)):
        raise UsageError(replicas.NO_CHAINS)
    replica_option.warn_of_faults(chains)
    return chains
