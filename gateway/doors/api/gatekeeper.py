"""The Python interface, which docs/api.md describes."""

import json
import os
import weakref
from collections.abc import Callable, Mapping
from typing import Any, Self

from gatewright.errors import GatewrightError, UsageError
from gatewright.gateway.doors.api.owner import Owner
from gatewright.gateway.gate.claims.comparison import Discrepancy
from gatewright.gateway.mcp.tool_results import MAX_NAME_LENGTH, ReportedResult, read_call, read_json
from gatewright.gateway.system import identity, settings
from gatewright.policies import Session


class Refused(GatewrightError):
    """The action must not run. `str()` of this is for the model.

    `verdict` is `deny` or `ask`. After an `ask`, the same check passes once a person allows `approval`.
    """

    def __init__(
        self, text: str, verdict: str, rules: tuple[str, ...], receipt: int | None, approval: str | None
    ) -> None:
        super().__init__(text, verdict, rules, receipt, approval)
        self.verdict, self.rules, self.receipt, self.approval = verdict, rules, receipt, approval

    def __str__(self) -> str:
        return str(self.args[0])


class Allowed:
    """Leave to run one action, once. `Gatekeeper.check` makes it."""

    def __init__(self, report: Callable[[object, bool], str]) -> None:
        self._report = report

    def report(self, result: object, *, error: bool = False) -> str:
        """Takes text or JSON data, and gives the text that the model may see in its place."""
        return self._report(result if isinstance(result, str) else read_json(_encoded(result)), error)


class Gatekeeper:
    """One session at the gate, for any number of threads. Raises `UsageError` if it cannot be opened."""

    def __init__(
        self, session: str, *, policy: str | os.PathLike[str] | None = None, task: str | None = None
    ) -> None:
        for what, name in {"session": session, **({} if task is None else {"task": task})}.items():
            if not (isinstance(name, str) and name.isprintable() and 0 < len(name) <= MAX_NAME_LENGTH):
                raise UsageError(f"{what} takes 1 to {MAX_NAME_LENGTH} printable characters")
        self._session, self._caller = session, Session(identity.principal(), task)
        settings.load()
        self._owner = Owner(None if policy is None else os.fspath(policy))
        self._close = weakref.finalize(self, self._owner.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def check(self, tool: str, arguments: Mapping[str, Any]) -> Allowed:
        """Call it before the action. Raises `Refused` unless the action may run."""
        data = _encoded(dict(arguments) if isinstance(arguments, Mapping) else arguments)
        call = read_call(tool, read_json(data), (os.getcwd(),))
        ruling, id = self._owner.run(
            lambda checks: checks.check(self._session, self._caller, call, len(data))
        )
        if id is None:
            raise Refused(ruling.explanation, ruling.verdict, ruling.rules, ruling.receipt, ruling.approval)
        return Allowed(lambda value, error: self._report(id, value, error=error))

    def check_claims(self, message: str) -> list[Discrepancy]:
        """Call it with the agent's last message of a turn. Gives the claims that the receipts contradict."""
        check = self._owner.run(lambda checks: checks.claim_check(self._session))
        found = check.compare(message)
        self._owner.run(lambda _: check.record(found, blocked=False))
        return found

    def close(self) -> None:
        self._close()

    def _report(self, id: str, value: object, *, error: bool) -> str:
        gate, ruling = self._owner.run(lambda checks: checks.take(self._caller.principal, id))
        result = self._owner.run(lambda _: ReportedResult(gate, ruling, value, error=error))
        result.inspection.scan()  # on the caller's thread, so that other checks go on meanwhile
        text, _ = self._owner.run(lambda _: result.deliver())
        return text


def _encoded(value: object) -> bytes:
    """Paths become text. Any other object is refused, since its text may not say what it would do."""
    return json.dumps(value, allow_nan=False, default=_path).encode()


def _path(value: object) -> str:
    if not isinstance(value, os.PathLike):
        raise TypeError(f"{type(value).__name__} is not JSON data. Give text, numbers, lists and dicts.")
    return os.fsdecode(value)
