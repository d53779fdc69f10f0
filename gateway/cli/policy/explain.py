"""`gatewright policy explain`: why a typed call, or a recorded one, gets its verdict."""

import argparse
import json
from collections.abc import Iterator, Sequence

import msgspec

from gatewright.audit import LogError
from gatewright.errors import UsageError
from gatewright.gateway.cli.parsing import replica_option
from gatewright.gateway.cli.parsing.options import add_json
from gatewright.gateway.cli.policy.inputs import loading, typed_call
from gatewright.gateway.system import identity
from gatewright.gateway.system.terminal import visible
from gatewright.gateway.workbench.failures import name, place, said
from gatewright.gateway.workbench.reasons import Fired, Missed, Reasons, of_call
from gatewright.gateway.workbench.recorded_reasons import of_receipt
from gatewright.policies import LABELS, SHIPPED, Call, Session, checked_claims

MAX_ROWS = 20  # of one section; --json has them all

_USAGE = """%(prog)s [options] [SERVER/]TOOL [KEY=VALUE ... | JSON]
       %(prog)s [--policy POLICY] [--json] [--replica NAME] SEQ"""
_ABOUT_A_CALL = ("label", "did", "task", "principal", "claim", "method")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = _USAGE
    add = parser.add_argument
    add(
        "words",
        nargs="*",
        metavar="TOOL",
        help="a tool and its arguments (JSON values are read as JSON), or SEQ",
    )
    add("--policy", help=loading.HELP)
    replica_option.add(parser, "in a fleet, whose receipt")
    add(
        "--label",
        action="append",
        default=[],
        type=str.lower,
        choices=LABELS,
        help="a label that the session has",
    )
    add("--did", action="append", default=[], metavar="TOOL", help="a tool that has succeeded in the session")
    add("--task", help="the agent's task, as in `run`")
    add("--principal", help="who calls (default: you)")
    add("--claim", action="append", default=[], metavar="NAME=VALUE", help="a claim in the caller's token")
    add("--method", help="another MCP method, such as resources/read. Then name a server, and no tool")
    add_json(parser, "report as one JSON object")
    parser.set_defaults(handler=_explain)


def _explain(options: argparse.Namespace) -> int:
    words = options.words
    is_receipt = bool(words) and words[0].isdecimal() and len(words[0]) < 20
    reasons = _of_receipt(int(words.pop(0)), options) if is_receipt else _of_call(options)
    for line in [json.dumps(msgspec.to_builtins(reasons))] if options.json else _lines(reasons):
        print(visible(line))
    return 0


def _of_call(options: argparse.Namespace) -> Reasons:
    if options.replica is not None:
        raise UsageError("--replica says whose receipt to explain, so it needs a SEQ.")
    words, is_tool = options.words, options.method in (None, "tools/call")
    if is_tool and (not words or typed_call.is_argument(words[0])):
        raise UsageError("name a tool or a receipt, as in: gatewright policy explain read_file path=.netrc")
    if is_tool and words[0].lower().endswith((".yaml", ".yml")):
        raise UsageError(f"the first word is the tool. For a policy, write --policy {words[0]}")
    policy = loading.load(options.policy)
    tools = typed_call.Tools(policy)
    call = tools.call(words) if is_tool else typed_call.request(options.method, words)
    did = frozenset("/".join(tools.find(tool)) for tool in options.did)
    principal = options.principal or identity.principal()
    try:
        held = frozenset(map(checked_claims, options.claim))
    except ValueError as error:
        raise UsageError(str(error)) from None
    return of_call(policy, call, Session(principal, options.task, frozenset(options.label), did, held))


def _of_receipt(seq: int, options: argparse.Namespace) -> Reasons:
    if options.words or any(getattr(options, key) for key in _ABOUT_A_CALL):
        raise UsageError("a receipt brings its own call and session. Give only --policy or --json with it.")
    home = replica_option.one_announced(options.replica).home
    try:
        return of_receipt(loading.load(options.policy), home, seq)
    except LogError as error:
        raise UsageError(str(error)) from None


def _lines(reasons: Reasons) -> Iterator[str]:
    call = Call(reasons.method, reasons.server, reasons.tool)
    yield f"{name(call)}: {said(reasons.verdict, reasons.rules)}"
    yield from reasons.notes
    recorded = [
        f"{k}: {v if isinstance(v, str) else json.dumps(v)}" for k, v in (reasons.receipt or {}).items()
    ]
    session = {"flags": reasons.flags, "labels": reasons.labels, "did": reasons.did}
    standing = [f"{key}: {', '.join(values)}" for key, values in session.items() if values]
    yield from _section("Receipt", recorded)
    yield from _section("Effects", reasons.effects)
    yield from _section("Facts", [*standing, *filter(None, [" ".join(reasons.facts)])])
    yield from _section("Rules that fired", [_fired(rule) for rule in reasons.fired])
    yield from _section("Near misses", [_missed(miss) for miss in reasons.near_misses])
    if reasons.refusal:
        ran = " that it was spared" if reasons.verdict == "allow" else ""
        yield from ("", f"The refusal{ran}", *(f"  {line}" for line in reasons.refusal))


def _section(title: str, rows: Sequence[str]) -> Iterator[str]:
    if rows:
        yield from ("", title, *(f"  {row}" for row in rows[:MAX_ROWS]))
    if len(rows) > MAX_ROWS:
        yield f"  and {len(rows) - MAX_ROWS} more, which --json lists"


def _fired(rule: Fired) -> str:
    caught = f": {'; '.join(rule.caught[:MAX_ROWS])}" if rule.caught else ""
    return f"{_title(rule)}{', outranked' if rule.outranked else ''}{caught}"


def _missed(miss: Missed) -> str:
    keys = ", ".join(f"`{key}`" for key in miss.keys)
    needs = f"{keys}{' (' + ' or '.join(miss.wanted) + ')' if miss.wanted else ''}"
    words = {
        "key": f"all matched but {needs}",
        "lifted": f"matched, and was lifted by an exception on {keys or 'every call'}",
        "exception": f"an exception would have lifted it, but for {needs}",
        "part": "matched, and does not cover all of the call's effects",
    }
    return f"{_title(miss)}: {words[miss.how]}"


def _title(rule: Fired | Missed) -> str:
    where = place(rule.where.removeprefix(f"{SHIPPED / 'packs'}/"))
    layer = "" if rule.layer == "user" else f"the {rule.layer}'s"
    about = ", ".join(filter(None, [rule.verdict, layer, "locked" if rule.locked else "", where]))
    return f"{rule.id} ({about})" if about else rule.id
