"""Works out how an allowed call ended, following it through a task if the reply only promised a result."""

from msgspec import Struct

from gatewright.gateway.gate import CallResult, Outcome, Ruling
from gatewright.gateway.mcp.exchanges import Exchange
from gatewright.gateway.mcp.messages import MAX_NAME, Response
from gatewright.gateway.mcp.strict_json import Object
from gatewright.gateway.mcp.table import Table

MAX_TASKS = 4096


class _Task(Struct):
    ruling: Ruling
    labels: frozenset[str] = frozenset()  # that its progress reports have added to the session

    def result(self, outcome: Outcome, reply: bytes | None = None) -> CallResult:
        return CallResult(self.ruling, outcome, reply, self.labels)


class Outcomes:
    """For the requests of one side. Tasks come in two shapes: 2025-11-25's, and the extension's."""

    def __init__(self) -> None:
        self._running: Table[str, _Task] = Table(MAX_TASKS)
        # Kept past a task's end, since its result can be fetched again.
        self._origins: Table[str, Ruling] = Table(MAX_TASKS)

    def origin(self, method: str, params: Object) -> Ruling | None:
        """The call behind the task that this request or notification is about."""
        id = _task_named(method, params)
        return self._origins.get(id) if id else None

    def add_labels(self, method: str, params: Object, labels: frozenset[str]) -> None:
        """Credits labels to the running task, if any, that this request or notification is about."""
        id = _task_named(method, params)
        task = self._running.get(id) if id else None
        if task:
            task.labels |= labels

    def of_reply(self, exchange: Exchange, reply: Response) -> list[CallResult]:
        results = []
        if exchange.ruling:
            id = _task_started(reply.result)
            if id:
                self._origins.put(id, exchange.ruling, exchange.size)
                forgotten = self._running.put(id, _Task(exchange.ruling), exchange.size)
                results = [task.result("unknown") for task in forgotten]
            results += exchange.results("pending" if id else _outcome(reply), reply.data)
        if exchange.method == "tasks/result":
            results += self._finish(exchange.params, _outcome(reply), reply.data)
        elif exchange.method in ("tasks/get", "tasks/cancel"):
            results += self.of_task_state(reply.result, reply.data)
        return results

    def of_task_state(self, state: Object, data: bytes) -> list[CallResult]:
        match state:
            case {"status": "completed", "result": dict(result)}:
                return self._finish(state, "error" if result.get("isError") else "ok", data)
            case {"status": "failed"}:
                return self._finish(state, "error", data)
            case {"status": "cancelled"}:
                return self._finish(state, "cancelled", data)
        return []

    def running(self) -> int:
        return len(self._running.values())

    def abandon(self) -> list[CallResult]:
        return [task.result("unknown") for task in self._running.drain()]

    def _finish(self, about: Object, outcome: Outcome, data: bytes) -> list[CallResult]:
        id = _task_id(about)
        task = self._running.pop(id) if id else None
        return [task.result(outcome, data)] if task else []


def _outcome(reply: Response) -> Outcome:
    if reply.failed or reply.result.get("isError"):
        return "error"
    if reply.result.get("resultType") in (None, "complete"):
        return "ok"
    return "pending"


def _task_started(result: Object) -> str | None:
    if result.get("resultType") == "task":
        return _task_id(result)
    return _task_id(result.get("task"))


def _task_named(method: str, params: Object) -> str | None:
    if method.startswith(("tasks/", "notifications/tasks")):
        return _task_id(params)
    return None


def _task_id(body: object) -> str | None:
    if type(body) is not dict:
        return None
    id = body.get("taskId")
    if type(id) is not str or len(id) > MAX_NAME:
        return None
    return id
