"""Which calls in the log to learn from, and what each tool needed."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from gatewright.errors import UsageError
from gatewright.gateway.workbench.history import Event, Recorded, Reset, Scan
from gatewright.gateway.workbench.reanalysis import Reanalysis, Reanalyzer
from gatewright.gateway.workbench.suggestion.needs import Need, needs
from gatewright.policies import GOVERNED_METHODS, Action, Policy, Session, UndecidableError

MAX_LESSONS = 100_000
MAX_EXAMPLES = 8  # for each tool, to choose its tests from

# Why a call taught nothing. Each completes "3 calls …".
REFUSED = "were refused, or the policy would have stopped them"
INJECTED = "came from sessions labelled `injected`"
UNSAYABLE = "cannot be allowed narrowly: a target or a script is secret, too long, or missing"


class Caller(NamedTuple):
    server: str
    method: str
    tool: str | None


class Usage:
    def __init__(self, base: Policy) -> None:
        """`base` is what the suggestion starts from, so it reads calls as the suggestion will."""
        self._base, self._rereader = base, Reanalyzer(base)
        self.actions: dict[tuple[Caller, frozenset[Need]], Action] = {}  # one for each distinct lesson
        self.examples: dict[Caller, list[Reanalysis]] = {}
        self.calls: Counter[Caller] = Counter()
        self.passed_over: Counter[str] = Counter()
        self.policies: dict[str, str] = {}  # by server, the digest of the one that it last ran under
        self.misread = 0  # calls that had other effects when they ran
        self.first = self.last = ""  # days

    def learn(self, history: Callable[[], Iterable[Event]], is_wanted: Callable[[Recorded], bool]) -> None:
        """The log is read twice, because a session's last result can discredit its first call."""
        injected, end = _injected(history())
        for event in history():
            if not isinstance(event, Recorded):
                continue
            if event.decided.seq > end:  # written since, and so not looked at for injections
                break
            if event.decided.method in GOVERNED_METHODS and is_wanted(event):
                why_not = INJECTED if event.decided.session in injected else self._learn(event)
                self.passed_over.update([why_not] if why_not else [])

    def needs(self) -> dict[Caller, set[Need]]:
        found: dict[Caller, set[Need]] = {}
        for caller, needed in self.actions:
            found.setdefault(caller, set()).update(needed)
        return found

    def _learn(self, recorded: Recorded) -> str | None:
        decided = recorded.decided
        if decided.verdict != "allow" or (decided.observed and decided.observed.verdict != "allow"):
            return REFUSED
        try:
            reading = self._rereader.read(recorded)
            verdict = self._base.decide(reading.action, Session()).verdict
        except UndecidableError:
            return REFUSED
        if verdict == "deny" or (verdict == "ask" and not decided.approval):
            return REFUSED
        if (needed := needs(reading, self._rereader.declared(decided.server, decided.tool))) is None:
            return UNSAYABLE
        caller = Caller(decided.server, decided.method, decided.tool)
        self._keep(caller, frozenset(needed), reading)
        self.calls[caller] += 1
        self.policies[decided.server] = decided.policy
        self.misread += not reading.as_recorded
        self.last = decided.time.date().isoformat()
        self.first = self.first or self.last
        return None

    def _keep(self, caller: Caller, needed: frozenset[Need], reading: Reanalysis) -> None:
        if self.actions.setdefault((caller, needed), reading.action) is not reading.action:
            return
        if len(self.actions) > MAX_LESSONS:
            raise UsageError(
                f"the log has over {MAX_LESSONS:,} different calls. Narrow it with --since or --server."
            )
        if len(examples := self.examples.setdefault(caller, [])) < MAX_EXAMPLES:
            examples.append(reading)


def _injected(history: Iterable[Event]) -> tuple[set[str], int]:
    """The sessions that ever had the label, and the seq of the last call."""
    sessions, end = set(), 0
    for event in history:
        if isinstance(event, Recorded):
            end, action = max(end, event.decided.seq), event.decided.action
            is_declared = event.decided.verdict == "allow" and "injected" in action.returns
            if is_declared or "session(injected)" in event.decided.facts:
                sessions.add(event.decided.session)
        elif "injected" in event.labels if isinstance(event, Reset) else _labels_injected(event):
            sessions.add(event.session)
    return sessions, end


def _labels_injected(scan: Scan) -> bool:
    """A definition that is withheld labels nothing. Under `observe` it arrives, and the model reads it."""
    is_unread = scan.channel == "description" and scan.withheld
    return not is_unread and any(
        f.kind in ("injection", "hidden") and f.done != "exempt" for f in scan.findings
    )
