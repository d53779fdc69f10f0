"""`gatewright policy replay`: the recorded verdicts that a policy would change."""

import argparse
import json
from collections import Counter
from collections.abc import Iterator

from gatewright.audit import LogError, NoLog
from gatewright.errors import UsageError
from gatewright.gateway.cli.output.printing import count, warn
from gatewright.gateway.cli.parsing import receipt_filter, replica_option
from gatewright.gateway.cli.parsing.options import add_json
from gatewright.gateway.cli.policy.inputs import loading
from gatewright.gateway.system.terminal import visible
from gatewright.gateway.workbench.history import Decided, events
from gatewright.gateway.workbench.partial_evaluation import Judgement
from gatewright.gateway.workbench.replay import Replayed, replay

MAX_CELL_LENGTH = 100

_ROW = "{:6}  {:30}  {:15}  {:20}  {}"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("policy", nargs="?", metavar="POLICY", help=loading.HELP)
    receipt_filter.add_options(parser, verdicts=True)
    replica_option.add(parser)
    add_json(parser, "print one JSON object a line, the summary last")
    parser.set_defaults(handler=_replay)


def _replay(options: argparse.Namespace) -> int:
    changes: Counter[tuple[str, str]] = Counter()
    calls = skipped = 0
    for each in _replayed(options):
        calls += 1
        if each.judgement is None:
            skipped += 1
        elif each.differs:
            decided = each.recorded.decided
            if not changes and not options.json:
                print(_ROW.format("SEQ", "TOOL", "CHANGE", "RULES", "TARGET"))
            changes[decided.verdict, each.judgement.verdict or "unknown"] += 1
            print((_json if options.json else _row)(decided, each.judgement))
    unknown = sum(n for (_, verdict), n in changes.items() if verdict == "unknown")
    counts = {"calls": calls, "changed": changes.total() - unknown, "unknown": unknown, "skipped": skipped}
    print(json.dumps({"summary": counts}) if options.json else _summary(counts, changes))
    return 0


def _replayed(options: argparse.Namespace) -> Iterator[Replayed]:
    """Every call is replayed, since those that are not shown still shape their sessions and limits."""
    policy, wanted = loading.load(options.policy), receipt_filter.chosen(options)
    home = replica_option.one_announced(options.replica).home
    try:
        for each in replay(policy, events(home)):
            rules = (*each.recorded.decided.rules, *(each.judgement.rules if each.judgement else ()))
            if wanted.matches(each.recorded.receipt) and options.rule in (None, *rules):
                yield each
    except NoLog as error:
        warn(str(error))
    except LogError as error:
        raise UsageError(f"the log cannot be replayed: {error}\nSee `gatewright audit verify`.") from None


def _targets(decided: Decided, judgement: Judgement) -> list[str]:
    recorded = (e.path or e.url or e.to or e.host or e.table or e.command for e in decided.action.effects)
    return list(judgement.targets or dict.fromkeys(filter(None, recorded)))


def _json(decided: Decided, judgement: Judgement) -> str:
    row = {name: getattr(decided, name) for name in ("seq", "session", "server", "method", "tool")}
    row |= {"targets": _targets(decided, judgement), "was": decided.verdict, "was_rules": decided.rules}
    row |= {"verdict": judgement.verdict or "unknown", "rules": judgement.rules}
    return json.dumps(row | ({"why": judgement.why} if judgement.why else {}))


def _row(decided: Decided, judgement: Judgement) -> str:
    cells = (
        str(decided.seq),
        f"{decided.server}/{decided.tool or decided.method}",
        f"{decided.verdict} → {judgement.verdict or 'unknown'}",
        ", ".join(judgement.rules) or ("default" if judgement.verdict else "-"),
        ", ".join(_targets(decided, judgement)) or "-",
    )
    return _ROW.format(*map(_fit, cells)) + (f"  ({visible(judgement.why)})" if judgement.why else "")


def _fit(cell: str) -> str:
    text, half = visible(cell), MAX_CELL_LENGTH // 2
    return text if len(text) <= MAX_CELL_LENGTH else f"{text[:half]}…{text[-half:]}"


def _summary(counts: dict[str, int], changes: Counter[tuple[str, str]]) -> str:
    calls = f"{count(counts['calls'], 'call')} replayed"
    parts = [f"{n:,} {was} → {verdict}" for (was, verdict), n in sorted(changes.items())]
    text = f"\n{calls}: {', '.join(parts)}." if parts else f"{calls}: no verdict would change."
    return text + (f" The gateway itself refused {counts['skipped']:,}." if counts["skipped"] else "")
