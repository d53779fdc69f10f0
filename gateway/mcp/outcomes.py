"""How an allowed call ended, following it through a task if the reply only promised a result."""

from gatewright.gateway.gate import Outcome, Ruling
from gatewright.gateway.mcp.commands import RecordResult
from gatewright.gateway.mcp.exchanges import Exchange
from gatewright.gateway.mcp.messages import MAX_NAME, Response
from gatewright.gateway.mcp.strict_json import Object
from gatewright.gateway.mcp.table import Table

MAX_TASKS = 4096


class Outcomes:
    """Concludes the requests of one side. Tasks come in two shapes: 2025-11-25's, and the extension's."""

    def __init__(self) -> None:
        self._tasks: Table[str, Ruling] = Table(MAX_TASKS)
        self._origins: Table[str, Ruling] = Table(
            MAX_TASKS
        )  # kept past the end: a result can be fetched again

    def origin(self, method: str, params: Object) -> Ruling | None:
        """The call behind the task that this request or notification is about."""
        task = _task_id(params) if method.startswith(("tasks/", "notifications/tasks")) else None
        return self._origins.get(task) if task else None

    def of_reply(self, exchange: Exchange, reply: Response) -> list[RecordResult]:
        conclusions = []
        if ruling := exchange.ruling:
            result = reply.result
            if task := _task_id(result if result.get("resultType") == "task" else result.get("task")):
                self._origins.put(task, ruling, exchange.size)
                forgotten = self._tasks.put(task, ruling, exchange.size)
                conclusions = [RecordResult(earlier, "unknown") for earlier in forgotten]
            conclusions.append(RecordResult(ruling, "pending" if task else _outcome(reply), reply.data))
        if exchange.method == "tasks/result":
            conclusions += self._finish(_task_id(exchange.params), _outcome(reply), reply.data)
        elif exchange.method in ("tasks/get", "tasks/cancel"):
            conclusions += self.of_task_state(reply.result, reply.data)
        return conclusions

    def of_task_state(self, state: Object, data: bytes) -> list[RecordResult]:
        match state:
            case {"status": "completed", "result": dict(result)}:
                return self._finish(_task_id(state), "error" if result.get("isError") else "ok", data)
            case {"status": "failed"}:
                return self._finish(_task_id(state), "error", data)
            case {"status": "cancelled"}:
                return self._finish(_task_id(state), "cancelled", data)
        return []

    def running(self) -> int:
        return len(self._tasks.values())

    def abandon(self) -> list[RecordResult]:
        return [RecordResult(ruling, "unknown") for ruling in self._tasks.drain()]

    def _finish(self, task: str | None, outcome: Outcome, data: bytes) -> list[RecordResult]:
        ruling = self._tasks.pop(task) if task else None
        return [RecordResult(ruling, outcome, data)] if ruling else []


def _outcome(reply: Response) -> Outcome:
    if reply.failed or reply.result.get("isError"):
        return "error"
    return "ok" if reply.result.get("resultType") in (None, "complete") else "pending"


def _task_id(body: object) -> str | None:
    id = body.get("taskId") if type(body) is dict else None
    return id if type(id) is str and len(id) <= MAX_NAME else None
