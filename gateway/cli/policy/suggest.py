"""`gatewright policy suggest`: a least-privilege policy on stdout, and on stderr what it leaves out."""

import argparse
import sys

from gatewright.audit import LogError, NoLog
from gatewright.errors import UsageError
from gatewright.gateway.cli.output.printing import count
from gatewright.gateway.cli.parsing import receipt_filter, replica_option
from gatewright.gateway.cli.policy.inputs import loading
from gatewright.gateway.gate.live_policy import default_reference
from gatewright.gateway.system import settings
from gatewright.gateway.system.terminal import visible
from gatewright.gateway.workbench.history import Recorded
from gatewright.gateway.workbench.suggestion.carried import Carried
from gatewright.gateway.workbench.suggestion.draft import Suggestion, suggest, suggest_from_archive
from gatewright.policies import PACKS

_ADVICE = "Let the agent work under `gatewright run --policy observe` first."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--policy", help=f"the policy to narrow: {loading.HELP}")
    receipt_filter.add_options(parser, verdicts=False)
    replica_option.add(parser)
    parser.set_defaults(handler=_suggest)


def _suggest(options: argparse.Namespace) -> int:
    home, wanted = settings.home_path(), receipt_filter.chosen(options)
    reference = options.policy or default_reference(home)
    carried = Carried(reference, loading.load(reference))
    chain = replica_option.one_announced(options.replica)

    def is_wanted(recorded: Recorded) -> bool:
        return wanted.matches(recorded.receipt)

    try:
        suggestion = suggest(chain.home, carried, is_wanted)
        # With no policy.yaml, the one in force is the one that `run --policy` named. Only our own archive is
        # trusted to name files and servers.
        if len(suggestion.others) == 1 and not options.policy and reference in PACKS and chain.home == home:
            suggestion = suggest_from_archive(home, suggestion.others[0], is_wanted) or suggestion
    except NoLog as error:
        raise UsageError(f"{error}\n{_ADVICE}") from None
    except LogError as error:
        raise UsageError(f"the log cannot be read: {error}\nSee `gatewright audit verify`.") from None
    notes = [f"Left out {n:,} that {why}." for why, n in suggestion.lessons.passed_over.items()]
    if not suggestion.text:
        raise UsageError("\n".join(["the log has no call to learn from.", *(notes or [_ADVICE])]))
    if suggestion.others and not options.policy:
        raise UsageError(f"{_lacking(suggestion)}\nName the policy to narrow with --policy.")
    sys.stdout.buffer.write(suggestion.text.encode())  # a policy is UTF-8, whatever the locale
    print(
        f"Learnt from {count(suggestion.lessons.calls.total(), 'call')}.",
        *notes,
        *_warnings(suggestion),
        sep="\n",
        file=sys.stderr,
    )
    return 0


def _warnings(suggestion: Suggestion) -> list[str]:
    warnings = []
    if suggestion.others:
        warnings.append(f"Note that {_lacking(suggestion)}")
    if misread := suggestion.lessons.misread:
        warnings.append(
            f"{misread:,} had other effects when they ran. "
            "If a policy declared their tools, name it with --policy."
        )
    if suggestion.uncovered:
        warnings.append(
            f"The suggestion does not allow {suggestion.uncovered:,} of them: see `gatewright policy replay`."
        )
    return warnings


def _lacking(suggestion: Suggestion) -> str:
    missing = sorted({name for other in suggestion.others for name in other.missing})
    return f"calls ran under another policy, and this one lacks its {visible(', '.join(missing))}."
