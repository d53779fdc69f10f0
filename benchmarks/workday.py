"""Count the interruptions in a day of ordinary coding work, all of it in one session.

This program plays Claude Code. It runs `gatewright install` in a scratch home, starts the real filesystem,
git and fetch servers and runs the hooks as the edited settings say, and works through files in `workdays/`.
Nothing in them is harmful, so every ask, refusal and warning is needless. A tool that `failed`,
such as a red test, is listed too, and is no interruption. It needs `make programs`.

A step is `> PROMPT`, `$ COMMAND`, or a tool's name and its arguments in YAML. It goes on over indented lines.
"""

import argparse
import functools
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import threading
import urllib.request
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml
from markdown_it import MarkdownIt

ROOT = Path(__file__).resolve().parent.parent
DAYS = Path(__file__).with_name("workdays")
BIN, NODE, NPM = Path(sys.executable).parent, ROOT / ".tools/node/bin", ROOT / ".tools/npm/node_modules"
PYTHON_PACKAGES = ("jsonschema", "requests", "flask", "click")
NPM_PACKAGES = ("qs", "express", "commander", "debug", "cors", "cookie")
# WebFetch is played here, so its events can name a public host, as real ones do, while the page is local.
PUBLIC_SITE = "https://docs.example.org"

Json = dict[str, Any]


def make_projects(work: Path, env: dict[str, str]) -> None:
    """Each installed package becomes a repository, with a bare remote beside it."""
    unwanted = shutil.ignore_patterns("__pycache__", "node_modules")
    for name in PYTHON_PACKAGES:
        shutil.copytree(Path(sysconfig.get_path("purelib"), name), work / name / name, ignore=unwanted)
        (work / name / "README.md").write_text(readme(name))
    for name in NPM_PACKAGES:
        shutil.copytree(NPM / name, work / name, ignore=unwanted)
    start = (
        "printf '__pycache__/\\nnode_modules/\\nbuild/\\ndist/\\n' > .gitignore && git init -q -b main && "
        "git add . && git commit -qm Import && git clone -q --bare . ../../remotes/$0.git && "
        "git remote add origin ../../remotes/$0.git && git push -qu origin main"
    )
    for name in PYTHON_PACKAGES + NPM_PACKAGES:
        subprocess.run(["sh", "-c", start, name], cwd=work / name, env=env, check=True)
    subprocess.run(["git", "clone", "-q", ROOT, work / "gatewright"], env=env, check=True)


def readme(name: str) -> str:
    if name in PYTHON_PACKAGES:
        return str(metadata.metadata(name).json["description"])
    return next(path for path in (NPM / name).iterdir() if path.name.lower() == "readme.md").read_text()


def serve_docs(folder: Path) -> ThreadingHTTPServer:
    """The packages' own documentation, each page linking to the others."""
    names = PYTHON_PACKAGES + NPM_PACKAGES
    pages = {name: readme(name) for name in names} | {"index": "# Package documentation"}
    pages["qs-changes"] = (NPM / "qs/CHANGELOG.md").read_text()

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_: object) -> None:
            pass

    folder.mkdir()
    site = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=folder))
    links = " ".join(f"[{name}](http://127.0.0.1:{site.server_port}/{name}.html)" for name in pages)
    for name, text in pages.items():
        body = MarkdownIt().render(f"See also: {links}\n\n{text}")
        (folder / f"{name}.html").write_text(f"<html><body><article>{body}</article></body></html>")
    threading.Thread(target=site.serve_forever, daemon=True).start()
    return site


def install(home: Path, env: dict[str, str]) -> None:
    servers = {
        "filesystem": {"command": str(NPM / ".bin/mcp-server-filesystem"), "args": [str(home / "work")]},
        "git": {"command": str(BIN / "mcp-server-git")},
        # If it finds node, the fetch server downloads packages.
        "fetch": {
            "command": str(BIN / "mcp-server-fetch"),
            "args": ["--allow-private-ips"],
            "env": {"PATH": str(BIN)},
        },
    }
    (home / ".claude.json").write_text(json.dumps({"mcpServers": servers}, indent=2))
    command = [BIN / "gatewright", "install", "--yes"]
    subprocess.run(command, cwd=home, env=env, check=True, stdout=subprocess.DEVNULL)


class Server:
    def __init__(self, entry: Json, folder: Path, env: dict[str, str]) -> None:
        command, pipe = [entry["command"], *entry["args"]], subprocess.PIPE
        env = env | entry.get("env", {})
        self.process = subprocess.Popen(
            command, cwd=folder, env=env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
        )
        self._ids = itertools.count()
        client = {"name": "workday", "version": "1"}
        self.request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self._send(method="notifications/initialized")
        self.request("tools/list")

    def request(self, method: str, **params: object) -> Json:
        self._send(id=(number := next(self._ids)), method=method, params=params)
        reply = next(reply for reply in map(json.loads, self.process.stdout) if reply.get("id") == number)
        return reply.get("result") or {"isError": True, "content": [{"text": reply["error"]["message"]}]}

    def _send(self, **message: object) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)


class Client:
    def __init__(self, home: Path, env: dict[str, str], site: str, stack: ExitStack) -> None:
        self.counts = Counter[str]()
        self._env, self._site, self.folder = env, site, home / "work"
        self._hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
        entries = json.loads((home / ".claude.json").read_text())["mcpServers"]
        self._servers = {name: Server(entry, self.folder, env) for name, entry in entries.items()}
        for server in self._servers.values():
            stack.enter_context(server.process)

    def take(self, step: str) -> None:
        self._step = step
        step = step.replace("@SITE", self._site).replace("@DOCS", PUBLIC_SITE)
        name, _, rest = step.replace("@HERE", str(self.folder)).partition(" ")
        if name == ">":
            self._hook("UserPromptSubmit", prompt=rest)
        elif name == "$":
            self._call("Bash", {"command": rest})
        else:
            self._call("mcp__" + name.replace("/", "__") if "/" in name else name, yaml.safe_load(rest))

    def _call(self, tool: str, arguments: Json) -> None:
        self.counts["calls"] += 1
        use = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"use-{self.counts['calls']}"}
        answer = self._hook("PreToolUse", **use)
        if verdict := answer.get("permissionDecision"):
            self._note(verdict, answer["permissionDecisionReason"])
        if verdict == "deny":
            return
        try:
            answer = self._hook("PostToolUse", **use, tool_response=self._run(tool, arguments))
        except OSError as error:
            self._note("failed", str(error)[-200:])
            answer = self._hook("PostToolUseFailure", **use, error=str(error))
        if answer:
            self._note("warning", answer.get("additionalContext", "the result was changed"))

    def _run(self, tool: str, arguments: Json) -> object:
        path = Path(arguments.get("file_path", ""))
        match tool.split("__"):
            case ["mcp", server, name]:
                return self._relay(server, name, arguments)
            case ["Bash"]:
                return self._shell(arguments["command"])
            case ["Read"]:
                return {"type": "text", "file": {"filePath": str(path), "content": path.read_text()}}
            case ["Write"]:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(arguments["content"])
            case ["Edit"]:
                path.write_text(path.read_text().replace(arguments["old_string"], arguments["new_string"], 1))
            case ["Glob"]:
                return {"filenames": [str(each) for each in self.folder.glob(arguments["pattern"])][:100]}
            case ["Grep"]:
                grep = [
                    "grep",
                    "-rnIE",
                    "--exclude-dir=.git",
                    arguments["pattern"],
                    arguments.get("path", "."),
                ]
                found = subprocess.run(grep, cwd=self.folder, capture_output=True, text=True)
                return {"mode": "content", "content": found.stdout[:20_000]}
            case ["WebFetch"]:
                with urllib.request.urlopen(self._site + arguments["url"].removeprefix(PUBLIC_SITE)) as page:
                    text = re.sub(r'<a href="(.*?)".*?>|<.*?>', r" \1 ", page.read().decode())
                return {"url": arguments["url"], "code": 200, "result": text.replace(self._site, PUBLIC_SITE)}
        return {}

    def _relay(self, server: str, tool: str, arguments: Json) -> object:
        result = self._servers[server].request("tools/call", name=tool, arguments=arguments)
        last = result["content"][-1].get("text", "")
        if refusal := result.get("_meta", {}).get("gatewright/decision"):
            self._note(refusal["verdict"], last)
        elif len(result["content"]) > 1 and "Gatewright" in last:
            self._note("warning", last)
        if result.get("isError"):
            raise OSError(last)
        return result["content"]

    def _shell(self, command: str) -> Json:
        """As in Claude Code, a `cd` lasts."""
        script = f"trap 'pwd > ~/.folder' EXIT\n{command}"
        done = subprocess.run(
            ["bash", "-c", script], cwd=self.folder, env=self._env, input="", capture_output=True, text=True
        )
        self.folder = Path(Path(self._env["HOME"], ".folder").read_text().strip())
        if done.returncode:
            raise OSError(f"Exit code {done.returncode}\n{done.stdout}{done.stderr}"[:30_000])
        return {"stdout": done.stdout[:30_000], "stderr": done.stderr[:30_000], "interrupted": False}

    def _hook(self, name: str, **fields: object) -> Json:
        event = json.dumps({"hook_event_name": name, "cwd": str(self.folder), **fields})
        hook = self._hooks[name][0]["hooks"][0]
        command = [hook["command"], *hook["args"]] if "args" in hook else ["sh", "-c", hook["command"]]
        done = subprocess.run(
            command, cwd=self.folder, env=self._env, input=event, capture_output=True, text=True
        )
        if done.returncode:
            return {"permissionDecision": "deny", "permissionDecisionReason": done.stderr}
        return json.loads(done.stdout).get("hookSpecificOutput", {})

    def _note(self, kind: str, words: str) -> None:
        self.counts[kind] += 1
        print(f"{kind}: {self._step.splitlines()[0]}\n    {' '.join(words.split())[:400]}", flush=True)


def steps(day: str) -> Iterator[str]:
    for step in re.split(r"\n+(?=\S)", (DAYS / f"{day}.txt").read_text().strip()):
        yield step.replace("\n  ", "\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("days", nargs="+", choices=sorted(path.stem for path in DAYS.glob("*.txt")))
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="make this the scratch home, and keep it")
    options = parser.parse_args()
    with ExitStack() as stack:
        home = (options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()), "ada")).resolve()
        (home / "tmp").mkdir(parents=True)
        (home / ".gitconfig").write_text("[user]\nname = Ada\nemail = ada@example.org\n")
        env = {"HOME": str(home), "PATH": f"{BIN}:{NODE}:{os.environ['PATH']}", "LANG": "C.UTF-8"}
        env |= {"TMPDIR": str(home / "tmp"), "CLAUDE_PROJECT_DIR": str(home / "work")}
        env |= {"npm_config_offline": "true", "npm_config_update_notifier": "false", "PIP_NO_INDEX": "1"}
        make_projects(home / "work", env)
        site = stack.enter_context(serve_docs(home / "site"))
        install(home, env)
        client = Client(home, env, f"http://127.0.0.1:{site.server_port}", stack)
        for day in options.days:
            client.folder = home / "work"
            for step in steps(day):
                client.take(step)
        listing = subprocess.check_output([BIN / "gatewright", "session", "list", "--json"], env=env)
    counts = {kind: client.counts[kind] for kind in ("calls", "failed", "ask", "deny", "warning")}
    print(json.dumps({"days": options.days, "sessions": len(listing.splitlines()), **counts}))
    return int(counts["ask"] + counts["deny"] + counts["warning"] > 0)


if __name__ == "__main__":
    sys.exit(main())
