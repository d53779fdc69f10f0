"""The MCP server of `gatewright audit mcp`."""

from importlib.metadata import version
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from gatewright.audit import LogError
from gatewright.gateway.storage.fleet import replicas
from gatewright.gateway.system import diagnostics
from gatewright.gateway.workbench.lookup.calls import TOOL, Answer, Calls

MAX_CALLS = 50

_DESCRIPTION = """Lists the calls made in this session, newest first, from Gatewright's signed receipts.
Outcomes: ok (the tool reported success, or the script exited with 0); returned (a command or an unclassified
tool answered with no exit status, so it may have failed); error; cancelled; pending; not_run (refused);
unknown (no result was recorded). match is exact if the command was the whole script, or part if it had more
words or stood among other commands. more_before, if set, is the value of before for the next page."""
_IN_A_FLEET = "Only calls through this replica are listed: one that is missing may have run through another."
_UNUSABLE = "The receipts cannot be relied on, so nothing is confirmed. `gatewright audit verify` says why."


def serve(calls: Calls) -> None:
    server = MCPServer("gatewright-receipts", version=version("gatewright"), log_level="CRITICAL")
    hints = ToolAnnotations(read_only_hint=True, open_world_hint=False)
    description = f"{_DESCRIPTION} {_IN_A_FLEET if replicas.in_fleet() else ''}"

    # A gate takes an argument named `command` for one that is being run, and would record it as such.
    @server.tool(TOOL, description=" ".join(description.split()), annotations=hints)
    def find_receipts(
        tool: Annotated[str | None, Field(max_length=512, description="A tool's exact name.")] = None,
        command_text: Annotated[
            str | None, Field(max_length=256, description="A program and its first words, such as npm test.")
        ] = None,
        before: Annotated[
            int | None, Field(ge=1, le=2**53, description="Only calls with a lower seq.")
        ] = None,
        limit: Annotated[int, Field(ge=1, le=MAX_CALLS)] = 10,
    ) -> Answer:
        try:
            return calls.find(tool or None, command_text, before, limit)
        except (LogError, OSError) as error:
            diagnostics.warn("receipts could not be looked up", cause=error)  # it may quote a forged line
            raise ToolError(_UNUSABLE) from None

    server.run()
