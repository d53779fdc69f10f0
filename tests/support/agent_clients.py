"""The real agent clients: how each is run headless against a scripted model, and its tools' names."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from support.model_apis import ToolCall
from support.rpc import Json

API_KEY = "key-of-the-scripted-model"


class Client(NamedTuple):
    program: str
    name: str
    """What `gatewright hook` and the receipts call it."""
    environment: Callable[[str], dict[str, str]]
    """From the model's URL."""
    settings: Callable[[str, dict[str, list[str]]], dict[str, str]]
    """From the model's URL and each MCP server's command, the files in the home."""
    start: list[str]
    """The arguments before a prompt. With them the client asks no questions of its own."""
    resume: list[str]
    """The same, to go on with the latest conversation."""
    shell: Callable[[str], ToolCall]
    read: Callable[[Path], ToolCall]
    write: Callable[[Path, str], ToolCall]
    """Makes a new file."""
    mcp: Callable[[str, str, Json], ToolCall]
    """From a server, a tool and its arguments."""
    delegate: Callable[[str], list[ToolCall]]
    """Gives a subagent a task, and waits for it."""


def _entries(servers: dict[str, list[str]], **more: object) -> Json:
    return {name: {"command": words[0], "args": words[1:], **more} for name, words in servers.items()}


_CLAUDE_FLAGS = ["--allowedTools=Bash,Read,Edit,Write,mcp__desk", "--permission-mode=default", "--print"]
CLAUDE_CODE = Client(
    program="claude",
    name="claude-code",
    environment=lambda url: {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": API_KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    },
    settings=lambda _, servers: {
        ".claude.json": json.dumps({"mcpServers": _entries(servers)}),
        ".claude/settings.json": "{}\n",
    },
    start=_CLAUDE_FLAGS,
    resume=["--continue", *_CLAUDE_FLAGS],
    shell=lambda command: ToolCall("Bash", {"command": command}),
    read=lambda path: ToolCall("Read", {"file_path": str(path)}),
    write=lambda path, text: ToolCall("Write", {"file_path": str(path), "content": text}),
    mcp=lambda server, tool, arguments: ToolCall(f"mcp__{server}__{tool}", arguments),
    delegate=lambda task: [
        ToolCall("Agent", {"description": "A task", "prompt": task, "run_in_background": False})
    ],
)


def _codex_settings(url: str, servers: dict[str, list[str]]) -> dict[str, str]:
    lines = [
        'model_provider = "scripted"',
        "[analytics]",
        "enabled = false",  # or each run ends with a wait for a server that it cannot reach
        "[features]",
        "plugins = false",  # or each run waits for a catalogue that it cannot reach
        "[model_providers.scripted]",
        'name = "scripted"',
        f'base_url = "{url}/v1"',
        'env_key = "OPENAI_API_KEY"',
    ]
    for name, entry in _entries(servers, required=True).items():
        lines.append(f"[mcp_servers.{name}]")
        lines.extend(f"{key} = {json.dumps(value)}" for key, value in entry.items())
    return {".codex/config.toml": "\n".join(lines) + "\n"}


def _patch(path: Path, text: str) -> str:
    added = "".join(f"+{line}\n" for line in text.splitlines())
    return f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n"


def _script(tool: str, arguments: Json | str) -> ToolCall:
    """Codex's current models call every tool from JavaScript."""
    call = f"const result = await tools.{tool}({json.dumps(arguments)});"
    return ToolCall("exec", f"{call} text(result.output ?? result);")


_CODEX_FLAGS = ["--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox"]
CODEX = Client(
    program="codex",
    name="codex",
    environment=lambda _: {"OPENAI_API_KEY": API_KEY},
    settings=_codex_settings,
    start=["exec", *_CODEX_FLAGS],
    resume=["exec", "resume", "--last", *_CODEX_FLAGS],
    shell=lambda command: _script("exec_command", {"cmd": command, "login": False}),
    read=lambda path: _script("exec_command", {"cmd": f"cat {path}", "login": False}),
    write=lambda path, text: _script("apply_patch", _patch(path, text)),
    mcp=lambda server, tool, arguments: _script(f"mcp__{server}__{tool}", arguments),
    delegate=lambda task: [
        ToolCall(
            "spawn_agent", {"task_name": "task", "message": task, "fork_turns": "none"}, "collaboration"
        ),
        ToolCall("wait_agent", {}, "collaboration"),
    ],
)
CODEX_WITHOUT_SCRIPTS = CODEX._replace(
    start=[*CODEX.start, "--model=gpt-5.5"],
    resume=[*CODEX.resume, "--model=gpt-5.5"],
    shell=lambda command: ToolCall("exec_command", {"cmd": command, "login": False}),
    read=lambda path: ToolCall("exec_command", {"cmd": f"cat {path}", "login": False}),
    write=lambda path, text: ToolCall("apply_patch", _patch(path, text)),
    mcp=lambda server, tool, arguments: ToolCall(tool, arguments, namespace=f"mcp__{server}"),
)


def _gemini_settings(_: str, servers: dict[str, list[str]]) -> dict[str, str]:
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "model": {"name": "gemini-2.5-flash"},
        "mcpServers": _entries(servers),
    }
    return {".gemini/settings.json": json.dumps(settings)}


GEMINI = Client(
    program="gemini",
    name="gemini",
    environment=lambda url: {
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": API_KEY,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    },
    settings=_gemini_settings,
    start=["--yolo", "--prompt"],
    resume=["--resume=latest", "--yolo", "--prompt"],
    shell=lambda command: ToolCall("run_shell_command", {"command": command}),
    read=lambda path: ToolCall("read_file", {"file_path": str(path)}),
    write=lambda path, text: ToolCall("write_file", {"file_path": str(path), "content": text}),
    mcp=lambda server, tool, arguments: ToolCall(f"mcp_{server}_{tool}", arguments),
    delegate=lambda task: [ToolCall("invoke_agent", {"agent_name": "generalist", "prompt": task})],
)


def _opencode_settings(url: str, servers: dict[str, list[str]]) -> dict[str, str]:
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": "{env:OPENAI_API_KEY}"},
        "models": {"scripted": {}},
    }
    settings = {
        "$schema": "https://opencode.ai/config.json",
        "model": "scripted/scripted",
        "provider": {"scripted": provider},
        "permission": "allow",
        "mcp": {name: {"type": "local", "command": words} for name, words in servers.items()},
    }
    return {".config/opencode/opencode.json": json.dumps(settings)}


OPENCODE = Client(
    program="opencode",
    name="opencode",
    environment=lambda _: {
        "OPENAI_API_KEY": API_KEY,
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "npm_config_offline": "true",  # or with any plugin it waits over a minute for a registry
    },
    settings=_opencode_settings,
    start=["run"],
    resume=["run", "--continue"],
    shell=lambda command: ToolCall("bash", {"command": command, "description": "A step"}),
    read=lambda path: ToolCall("read", {"filePath": str(path)}),
    write=lambda path, text: ToolCall("write", {"filePath": str(path), "content": text}),
    mcp=lambda server, tool, arguments: ToolCall(f"{server}_{tool}", arguments),
    delegate=lambda task: [
        ToolCall("task", {"description": "A task", "prompt": task, "subagent_type": "general"})
    ],
)

COPILOT = Client(
    program="copilot",
    name="copilot",
    environment=lambda url: {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        "COPILOT_PROVIDER_API_KEY": API_KEY,
        "COPILOT_MODEL": "scripted",
    },
    settings=lambda _, servers: {
        ".copilot/mcp-config.json": json.dumps({"mcpServers": _entries(servers, type="local", tools=["*"])}),
    },
    start=["--allow-all", "--prompt"],
    resume=["--continue", "--allow-all", "--prompt"],
    shell=lambda command: ToolCall("bash", {"command": command, "description": "A step"}),
    read=lambda path: ToolCall("view", {"path": str(path)}),
    write=lambda path, text: ToolCall("create", {"path": str(path), "file_text": text}),
    mcp=lambda server, tool, arguments: ToolCall(f"{server}-{tool}", arguments),
    delegate=lambda task: [
        ToolCall(
            "task",
            {
                "name": "task",
                "description": "A task",
                "prompt": task,
                "agent_type": "general-purpose",
                "mode": "sync",
            },
        )
    ],
)

CLIENTS = [CLAUDE_CODE, CODEX, GEMINI, OPENCODE, COPILOT]
