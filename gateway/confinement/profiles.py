"""Reads and writes sandbox profiles. A mistake is reported with its line."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import get_args

from gatewright.errors import UsageError
from gatewright.gateway.confinement import hosts, quantities
from gatewright.policies import Node, PolicyError, Sources, parse_yaml
from gatewright.sandbox import BackendName, Limits, Profile

_KEYS = ("version", "backend", "image", "read", "write", "stage", "network", "env", "secrets", "limits")
_BACKENDS: tuple[BackendName, ...] = get_args(BackendName)
_SWITCHES = ("true", "false", "yes", "no", "on", "off", "none", "all", "any", "host", "allow", "deny")
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_IMAGE = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:/@-]*")
_PLAIN = re.compile(r"(?!null\Z)[A-Za-z0-9_/~][A-Za-z0-9_./-]*(?<!~)")


def read_profile(path: Path, environ: Mapping[str, str] = os.environ) -> Profile:
    """Reads a profile, whose secrets must be set in `environ`. Raises `UsageError` with file and line."""
    path = Path(os.path.expanduser(path)).absolute()
    try:
        return _profile(parse_yaml(Sources().text(path), path), environ)
    except PolicyError as error:
        raise UsageError(str(error)) from None


def profile_text(profile: Profile) -> str:
    """What `read_profile` reads as `profile`. Paths in the home start with `~`, so that it can be shared."""
    lines = ["version: 1"]
    if profile.backend != "auto":
        lines.append(f"backend: {profile.backend}")
    if profile.image:
        lines.append(f"image: {_quoted(profile.image)}")
    for key, paths in (("read", profile.read), ("write", profile.write), ("stage", profile.stage)):
        lines += _block(key, [f"- {_quoted(_from_home(path))}" for path in paths])
    for key, words in (("network", profile.network), ("env", profile.env)):
        lines += _block(key, [f"- {_quoted(word)}" for word in words])
    secrets = {_quoted(name): ", ".join(map(_quoted, to)) for name, to in profile.secrets.items()}
    lines += _block("secrets", [f"{name}: {{hosts: [{to}]}}" for name, to in secrets.items()])
    limits = {
        "memory": profile.limits.memory and quantities.size_text(profile.limits.memory),
        "processes": profile.limits.processes,
        "call_timeout": profile.limits.call_timeout and quantities.seconds_text(profile.limits.call_timeout),
    }
    lines += _block("limits", [f"{key}: {value}" for key, value in limits.items() if value])
    return "\n".join(lines) + "\n"


def save_profile(text: str, server: str, home: Path) -> Path:
    """Writes it in `home`, beside any earlier one that differs, which a person may have edited."""
    (folder := home / "profiles").mkdir(mode=0o700, exist_ok=True)
    stem, number = re.sub(r"[^\w-]", "-", server, flags=re.ASCII), 1
    data = text.encode()
    while True:
        path = folder / (f"{stem}.yaml" if number == 1 else f"{stem}-{number}.yaml")
        try:
            with path.open("xb") as file:
                file.write(data)
        except FileExistsError:
            if not path.is_file() or path.read_bytes() != data:
                number += 1
                continue
        return path


def _profile(root: Node, environ: Mapping[str, str]) -> Profile:
    root.check_version("profiles")
    fields = root.mapping("a sandbox profile", _KEYS)
    blank = Node("", root.path, root.line, plain=True)
    listed = {key: fields.get(key, blank) for key in _KEYS}
    backend: BackendName = fields["backend"].choice("backend", _BACKENDS) if "backend" in fields else "auto"
    read, write, stage = (_paths(listed[key]) for key in ("read", "write", "stage"))
    for path in stage.keys() & write.keys():
        raise stage[path].error(f"{path} is under both `write` and `stage`. Keep one.")
    network = _hosts(listed["network"])
    env = tuple(dict.fromkeys(_variable(node.text("a variable"), node) for node in listed["env"].items()))
    secrets = {
        _variable(name, node): _secret(name, node, network, env, environ)
        for name, node in listed["secrets"].mapping("secrets").items()
    }
    image = _image(fields["image"], backend) if "image" in fields else None
    limits = _limits(listed["limits"])
    return Profile(backend, tuple(read), tuple(write), tuple(stage), network, env, secrets, limits, image)


def _paths(listed: Node) -> dict[Path, Node]:
    if listed.plain and listed.value == "~":
        raise listed.error("a bare ~ is also YAML for nothing. Write [] for no path, or [~/] for your home.")
    return {_path(node): node for node in listed.items()}


def _path(node: Node) -> Path:
    text = node.text("a path")
    if "\0" in text or re.match(r"\$|%\w+%|[A-Za-z]:\\|~\\|\w+://|[\u201c\u2018]", text):
        raise node.error(f"{text!r} is not a path here. Start it with / or ~/, or give it from this file.")
    if (expanded := os.path.expanduser(text)).startswith("~"):
        raise node.error(f"{text!r} names no user's home. For your own, start it with ~/.")
    path = Path(os.path.normpath(node.path.parent / expanded))
    if not os.path.lexists(path):
        if "*" in text:
            raise node.error(f"{text!r} is a pattern. Name a file, or a folder for all that is in it.")
        if re.search(r",\s*[~/]", text):
            raise node.error(f"{text!r} looks like several paths. Put them in [ ].")
    return path


def _hosts(listed: Node) -> tuple[str, ...]:
    if isinstance(listed.value, str) and listed.value.lower() in _SWITCHES:  # each is also a host's name
        raise listed.error('this is a list of hosts, not a switch. Write [] for none, or ["*"] for any.')
    return tuple(dict.fromkeys(map(_host, listed.items())))


def _host(node: Node) -> str:
    text = node.text("a host")
    try:
        return hosts.canonical_entry(text)
    except ValueError as error:
        raise node.error(f"{text!r} is not a host. {error}") from None


def _variable(name: str, node: Node) -> str:
    if not _VARIABLE.fullmatch(name):
        # What follows may be a secret's value, so it is not shown.
        shown = re.sub(r"(?s)([=:\s]).+", r"\1…", name)
        raise node.error(f"{shown!r} is not a variable's name. Its value comes from the environment.")
    return name


def _secret(
    name: str, node: Node, network: tuple[str, ...], env: tuple[str, ...], environ: Mapping[str, str]
) -> tuple[str, ...]:
    fields = node.mapping(f"the secret {name}", ("hosts",)) if isinstance(node.value, dict) else {}
    if "hosts" not in fields or not (allowed := _hosts(fields["hosts"])):
        raise node.error(f"say which hosts may get {name}, as in {name}: {{hosts: [api.example.com]}}")
    for item in fields["hosts"].items():
        if not any(hosts.overlap(_host(item), entry) for entry in network):
            raise item.error(f"{name} is for {_host(item)}, which is not under `network`. Add it there.")
    if name in env:
        raise node.error(f"{name} is also under `env`, which would hand over its value. Remove it there.")
    if not environ.get(name):
        raise node.error(f"the secret {name} is not set. Set that variable, or remove the secret.")
    return allowed


def _image(node: Node, backend: BackendName) -> str:
    if not _IMAGE.fullmatch(image := node.text("image")):
        raise node.error(f"{image!r} is not an image's name, such as debian:stable-slim")
    if backend not in ("auto", "container"):
        raise node.error(f"`image` is for containers, and the backend is {backend}. Remove one of the two.")
    return image


def _limits(node: Node) -> Limits:
    fields = node.mapping("limits", ("memory", "processes", "call_timeout"))
    memory, processes, timeout = map(fields.get, ("memory", "processes", "call_timeout"))
    return Limits(
        quantities.read_size(memory, "memory") if memory else None,
        quantities.read_count(processes, "processes") if processes else None,
        quantities.read_seconds(timeout, "call_timeout") if timeout else None,
    )


def _block(key: str, lines: list[str]) -> list[str]:
    return [f"{key}:", *(f"  {line}" for line in lines)] if lines else []


def _from_home(path: Path) -> str:
    home = Path(os.path.expanduser("~"))
    return str("~" / path.relative_to(home) if home != home.parent and path.is_relative_to(home) else path)


def _quoted(text: str) -> str:
    if _PLAIN.fullmatch(text):
        return text
    escaped = (c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08x}" for c in text)
    return f'"{"".join(escaped)}"'
