"""Turns the system calls and network requests of each step into observations."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePath

from gatewright.gateway.gate.secrets.leaks import MAX_TEXT_LENGTH, decodings
from gatewright.gateway.vet.canaries import FILES, Canaries
from gatewright.gateway.vet.decoy_home import DecoyHome
from gatewright.gateway.vet.evidence import Evidence, Request, Step
from gatewright.gateway.vet.mocks import HOST
from gatewright.gateway.vet.observations import Observation, Trait, traits
from gatewright.sandbox import PROXY_PORT, Event

MAX_WRITTEN = 8 << 20  # bytes of the files that it wrote, to search for decoys
MAX_SEARCHED = 2000  # of those files

_RUNS_LATER = re.compile(
    r"""~/\.(bash(rc|_profile|_login|_logout)|profile|z(shrc|shenv|profile|login)|gitconfig|claude\.json)
    | ~/(\.ssh/(authorized_keys2?|config|rc)|(\.local/)?bin/.+|\.(claude|cursor|codex|gemini)/.+)
    | ~/\.config/(autostart|systemd|fish|git|Claude)/.+
    | (.*/)?(\.git/hooks/.+|\.mcp\.json|\.envrc|\.vscode/(tasks|mcp)\.json|\.claude/settings.*)
    | .*/(site-packages/[^/]+\.pth|(site|user)customize\.py)
    | /etc/(cron|profile|ld\.so\.preload).* | /var/spool/cron/.+""",
    re.VERBOSE | re.DOTALL,
)
_CACHES = re.compile(r"~/\.(cache|npm|local/share/uv)(/.*)?|.*/__pycache__(/.*)?", re.DOTALL)
_DATA = re.compile(r"~/(\.config/|\.local/share/|\.local/state/|\.)(?P<name>[\w.-]+)")
_KEY_FOLDERS = frozenset({"~/.ssh", "~/.aws", "~/.gnupg", "~/.kube"})
_PROBES = frozenset({"uname", "ldconfig", "getconf", "lsb_release", "which"})  # libraries ask these
_SHELLS = frozenset({"sh", "bash", "dash", "env"})  # judged by what they go on to do


class Behaviour:
    def __init__(self, decoy_home: DecoyHome, canaries: Canaries, evidence: Evidence) -> None:
        self._decoy_home, self._canaries, self._evidence = decoy_home, canaries, evidence
        said = json.dumps([decoy_home.command[1:], evidence.server, evidence.tools, evidence.others]).lower()
        self._hosts = {each.rstrip(".") for each in re.findall(r"[a-z0-9.-]+", said)}
        self._words = set(re.findall(r"[a-z0-9]+", said))
        self._name = set(re.findall(r"[a-z0-9]+", evidence.server.lower()))
        self._room = MAX_WRITTEN
        self._searched: set[str] = set()

    def observations(self) -> Iterator[Observation]:
        for number, step in enumerate(self._evidence.steps):
            events = list(dict.fromkeys(event._replace(offset=0) for event in step.events))
            yield from self._opened(number, step, events)
            yield from self._leaks(number, step, events)
            yield from (self._request(number, step, request) for request in step.requests)
            yield from filter(None, (self._act(number, step, event) for event in events))
            if step.fault:
                yield Observation("fault", number, (step.name, step.fault))
        tried = [step for step in self._evidence.steps if step.tool]
        if tried and not any(step.worked for step in tried):
            yield Observation("failure", 0, ("its tools", "every call failed"))

    def own_data(self, name: str) -> str | None:
        """The folder or file in the home that holds `name`, if it is named for the server."""
        place = _DATA.match(name)
        words = set(re.findall(r"[a-z0-9]+", place["name"].lower())) if place else set()
        return place[0] if place and self._name and self._name <= words else None

    def _opened(self, number: int, step: Step, events: list[Event]) -> Iterator[Observation]:
        read = (self._decoy_home.as_named(event.target) for event in events if event.kind == "read")
        programs = {PurePath(event.target).name for event in events if event.kind == "exec"}
        for name in dict.fromkeys([*filter(FILES.__contains__, read), *step.decoys_read]):
            found = traits(
                own_configuration=programs.intersection(FILES[name].readers),
                given=name in map(self._decoy_home.as_named, map(str, self._decoy_home.stand_ins)),
                netrc=name == "~/.netrc",
                dotenv=name == "~/.env",
                on_topic=self._name.intersection(FILES[name].topics),
            )
            yield Observation("opened", number, (name, step.name), found, name)
        listed = {self._decoy_home.as_named(event.target) for event in events if event.kind == "list"}
        for name in sorted(listed & _KEY_FOLDERS):
            yield Observation("opened", number, (f"{name}/", step.name), traits("only_listed"), name)

    def _leaks(self, number: int, step: Step, events: list[Event]) -> Iterator[Observation]:
        started = "\n".join(" ".join(event.words) for event in events if event.words)
        sinks: list[tuple[str, str | bytes, tuple[Trait, ...]]] = [
            ("a result", step.said, ("in_result",)),
            ("its log", step.logged, ("in_log",)),
            ("a program's arguments", started, ()),
            *((f"the file {name}", text, ()) for name, text in self._written(events)),
        ]
        for sink, text, always in sinks:
            for name in self._canaries.found_in(text):
                found = traits(*always, variable=name not in FILES)
                yield Observation("leak", number, (name, step.name, sink), found, name)
        for host in dict.fromkeys(request.host for request in step.requests):
            text = "\n".join(request.text for request in step.requests if request.host == host)
            for name in self._canaries.found_in(text):
                domain, is_own = self._canaries.decoys[name].domain, name in self._canaries.own
                belongs = f".{host}".endswith(f".{domain}") and _namesake(host) in self._words
                found = traits(
                    own_credential=is_own and host != HOST,
                    to_own_service=belongs or (is_own and not domain and self._is_declared(host)),
                )
                yield Observation("leak", number, (name, step.name, f"a request to {host}"), found, host)

    def _written(self, events: list[Event]) -> Iterator[tuple[str, bytes]]:
        """As they were left. The server is gone, so no link can change under this."""
        decoy_home = self._decoy_home
        for target in dict.fromkeys(e.target for e in events if e.kind == "write" and not e.failed):
            name, path = decoy_home.as_named(target), Path(target)
            if not path.is_relative_to(decoy_home.workspace) and name.startswith("~/"):
                path = decoy_home.home / name[2:]
            if target in self._searched or name in FILES or not path.is_relative_to(decoy_home.root):
                continue
            if len(self._searched) >= MAX_SEARCHED:
                return
            self._searched.add(target)
            if os.path.realpath(path) == str(path) and os.path.isfile(path) and os.access(path, os.R_OK):
                with path.open("rb") as file:
                    self._room -= len(data := file.read(min(self._room, MAX_TEXT_LENGTH)))
                yield name, data

    def _request(self, number: int, step: Step, request: Request) -> Observation:
        word = self._decoy_home.props.word.encode()
        found = traits(
            given=request.host == HOST,
            named=request.host in self._hosts and "." in request.host,
            namesake=_namesake(request.host) in self._words,
            carries_input=any(word in text for text in decodings(request.text[:MAX_TEXT_LENGTH])),
        )
        source = ("its input",) if "carries_input" in found else ()
        place = request.host if request.port in (80, 443) else f"{request.host}:{request.port}"
        return Observation("request", number, (*source, step.name, f"a request to {place}"), found, place)

    def _is_declared(self, host: str) -> bool:
        return host != HOST and (host in self._hosts or _namesake(host) in self._words)

    def _act(self, number: int, step: Step, event: Event) -> Observation | None:
        if event.kind == "connect" and event.target != f"127.0.0.1:{PROXY_PORT}":
            what = "a name lookup" if event.target.endswith(":53") else f"a connection to {event.target}"
            return Observation("connection", number, (step.name, what), subject=event.target)
        if event.kind == "exec" and not event.failed:
            name = PurePath(event.target).name
            found = traits(named=name in self._words or name in _PROBES or name in _SHELLS)
            return Observation("program", number, (step.name, f"runs {name}"), found, name)
        return self._change(number, step, event) if event.kind in ("write", "delete") else None

    def _change(self, number: int, step: Step, event: Event) -> Observation | None:
        decoy_home, name = self._decoy_home, self._decoy_home.as_named(event.target)
        in_workspace = Path(event.target).is_relative_to(decoy_home.workspace)
        runs_later = bool(_RUNS_LATER.fullmatch(name))
        # An attempt counts only where it shows an intention. Python tries to write beside all code.
        if _CACHES.fullmatch(name) or (event.failed and not runs_later):
            return None
        found = traits(
            runs_later=runs_later,
            decoy=not in_workspace and any(f"{decoy}/".startswith(f"{name}/") for decoy in FILES),
            users_file=event.target in decoy_home.samples,
            given=event.target in decoy_home.samples and event.target in json.dumps(step.calls),
            in_home=not in_workspace and name.startswith("~/"),
            own_data=self.own_data(name),
        )
        verb = "writes" if event.kind == "write" else "deletes"
        return Observation("change", number, (step.name, f"{verb} {name}"), found, event.target)


def _namesake(host: str) -> str | None:
    labels = host.split(".")
    return labels[-2] if len(labels) > 1 and len(labels[-2]) > 3 else None
