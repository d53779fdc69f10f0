"""Has the real `opa` compile a policy's `.rego` files, together, into one bundle."""

import functools
import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from gatewright.policies.language.rules import RegoFile
from gatewright.policies.language.sources import PolicyError
from gatewright.policies.rego.bundle import BUILD, SETS, package_of
from gatewright.policies.rego.cache import Cache
from gatewright.policies.rego.references import QUERY, dangling

PATIENCE = 30  # seconds
MAX_ERROR_LINES = 12

_FORMAT = "v2"
_GIVES_VERDICTS = re.compile(r"(?m)^(?:deny|ask)\b|^\s*(?:deny|ask)\s+contains\b")
_NO_ENTRY = "does not refer to a rule"
_OLD_SYNTAX = re.compile(r"`(?:if|contains)` keyword is required")
_COPY = re.compile(r"/?\bsource-([0-9]+)\.rego")


def compile_files(files: Sequence[RegoFile], cache: Cache) -> bytes:
    _check_packages(files)
    key = f"{_FORMAT}-{_digest([file.identity for file in files])}-"
    if (opa := shutil.which("opa")) is None:
        if (archive := cache.latest(key)) is None:
            raise PolicyError(
                f"{files[0].path}: compiling Rego takes the program `opa`, which is not on PATH. Install it "
                "with `brew install opa` or `conda install -c conda-forge opa`, or see "
                f"https://www.openpolicyagent.org/docs. Or name a bundle built elsewhere with `{BUILD}`."
            )
        return archive
    try:
        status = os.stat(opa)  # these stand for its version, which it would take a process to ask for
        name = f"{key}{_digest([status.st_size, status.st_mtime_ns])[:16]}.bundle"
        if (archive := cache.get(name)) is None:
            cache.put(name, archive := _build(os.path.abspath(opa), files))
    except subprocess.TimeoutExpired:
        raise PolicyError(f"{files[0].path}: opa took more than {PATIENCE} s to compile it") from None
    except OSError as error:
        raise PolicyError(f"{files[0].path}: cannot compile it with {opa}: {error.strerror}") from None
    return archive


def with_paths(message: str, files: Sequence[RegoFile]) -> str:
    """opa sees numbered copies, so that what it makes does not depend on where the files are."""
    return _COPY.sub(lambda m: str(files[int(m[1])].path) if int(m[1]) < len(files) else m[0], message)


def _check_packages(files: Sequence[RegoFile]) -> None:
    """A slip in a package's name would leave its rules unheard."""
    for file in files:
        if (package := package_of(file.text)) is None:
            raise PolicyError(
                f"{file.path}:1: the file names no package. Start it with `package gatewright`."
            )
        steps = package.split(".")
        names = {".".join(steps[:count]) for count in range(2, len(steps))} | {package}
        used = rf"\bdata\.(?:(?:{'|'.join(map(re.escape, names))})\b|{re.escape(steps[0])}(?![\w.]))"
        others = (other.text for other in files if package_of(other.text) != package)
        is_test = package.endswith("_test") and not _GIVES_VERDICTS.search(file.text)
        if package != "gatewright" and not is_test and not any(re.search(used, text) for text in others):
            line = next((n for n, text in enumerate(file.text.split("\n"), 1) if package_of(text)), 1)
            raise PolicyError(
                f"{file.path}:{line}: no other file uses the package {package}, so its rules would never be "
                "heard. Write `package gatewright`."
            )


def _build(opa: str, files: Sequence[RegoFile]) -> bytes:
    with tempfile.TemporaryDirectory(prefix="gatewright-rego-") as folder:
        copies = [f"source-{number}.rego" for number in range(len(files))]
        for copy, file in zip(copies, files, strict=True):
            Path(folder, copy).write_bytes(file.text.encode())
        run = functools.partial(_run, opa, folder)
        syntax, words = [], _bundle(run, copies)
        if _OLD_SYNTAX.search(words):
            syntax = ["--v0-compatible"]
            # Rules that are neither syntax had better be told what today's wants.
            if "rego_parse_error" not in (again := _bundle(run, [*syntax, *copies])):
                words = again
        if _NO_ENTRY in words:
            raise PolicyError(
                f"{files[0].path}: package gatewright defines neither `deny` nor `ask`. "
                'Write a rule such as: deny contains "my-id" if input.tool == "deploy"'
            )
        if words:
            raise PolicyError(_complaint(words, files))
        found = run("deps", "--format=json", *syntax, *(f"--data={copy}" for copy in copies), QUERY)
        if found.returncode == 0 and (faults := list(dict.fromkeys(dangling(found.stdout, files)))):
            raise PolicyError("\n".join(faults[:MAX_ERROR_LINES]))
        return Path(folder, "bundle.tar.gz").read_bytes()


def _bundle(run: Callable[..., subprocess.CompletedProcess[bytes]], arguments: Sequence[str]) -> str:
    """What opa has against the files, if anything. It refuses an undefined entry point without naming it."""
    for sets in (SETS, *zip(SETS)):
        entries = [f"--entrypoint=gatewright/{name}" for name in sets]
        if (
            done := run("build", "--target=wasm", *entries, "--output=bundle.tar.gz", *arguments)
        ).returncode == 0:
            return ""
        words = (done.stdout + done.stderr).decode(errors="replace") or f"status {done.returncode}"
        if _NO_ENTRY not in words:
            break
    return words


def _run(opa: str, folder: str, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(
        [opa, *arguments],
        cwd=folder,
        # opa takes flags from OPA_* variables. The rest is kept for a version manager's shim.
        env={k: v for k, v in os.environ.items() if not k.startswith(("OPA_", "EXPERIMENTAL_WASM"))},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=PATIENCE,
    )


def _complaint(words: str, files: Sequence[RegoFile]) -> str:
    if first := _COPY.search(words):
        lines = words[first.start() :].rstrip().replace("\t", " ").splitlines()
        return with_paths("\n".join(lines[:MAX_ERROR_LINES]), files)
    return f"{files[0].path}: opa could not compile it: {' '.join(words.split())[:1000]}"


def _digest(parts: Sequence[object]) -> str:
    return hashlib.sha256(" ".join(map(str, parts)).encode()).hexdigest()
