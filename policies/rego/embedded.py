"""Evaluates Rego in this process, in wasmtime."""

import functools
import hashlib
import re
import threading
from collections.abc import Sequence
from contextlib import suppress

import wasmtime

from gatewright.policies.call import UndecidableError
from gatewright.policies.language.rules import RegoFile
from gatewright.policies.language.sources import PolicyError
from gatewright.policies.rego.builtins import HOST, NONDETERMINISTIC
from gatewright.policies.rego.bundle import BUILD, SETS, Bundle, unpack
from gatewright.policies.rego.cache import Cache
from gatewright.policies.rego.compiler import with_paths
from gatewright.policies.rego.machine import Machine
from gatewright.policies.rego.strictness import made_strict

MAX_REUSED_MEMORY = 16 << 20  # Wasm memory never shrinks, so an instance that has grown past this is replaced

# For the whole process: wasmtime's Python side hands a callback's exception on through a global.
_TURN = threading.Lock()


class Embedded:
    def __init__(self, name: str, archive: bytes, cache: Cache, files: Sequence[RegoFile] = ()) -> None:
        """`files` are those that `archive` was compiled from, if it was compiled here."""
        self.name, self._files = name, files
        try:
            bundle = unpack(archive)
            self._module, self._data = _native(made_strict(bundle.wasm), cache), bundle.data
            with _TURN:
                machine = Machine(_engine(), self._module, self._data)
            self._entrypoints = _entrypoints(machine.entrypoints, bundle)
        except (ValueError, LookupError, UndecidableError, wasmtime.WasmtimeError, wasmtime.Trap) as error:
            why = error if type(error) is ValueError else "its policy.wasm cannot be run"
            raise PolicyError(
                f"{name}: this bundle cannot be used: {why}. Build it with `{BUILD}`."
            ) from None
        self._check_builtins(machine.builtins)
        self._machine: Machine | None = machine
        self._most_kept = machine.size + MAX_REUSED_MEMORY

    def evaluate(self, document: bytes) -> dict[str, object]:
        with _TURN:
            machine, self._machine = self._machine or Machine(_engine(), self._module, self._data), None
            try:
                answers = {name: machine.evaluate(id, document) for name, id in self._entrypoints.items()}
            except UndecidableError as error:
                raise UndecidableError(with_paths(str(error), self._files)) from None
            if machine.size <= self._most_kept:
                self._machine = machine
        found = {name: results[0]["result"] for name, results in answers.items() if results}
        package = found.get("", found)
        return {name: package[name] for name in SETS if name in package}

    def _check_builtins(self, needed: Sequence[str]) -> None:
        faults = [
            f"{self._place(name)}: {name} is not deterministic, so a receipt could not explain its verdict."
            if name.startswith(NONDETERMINISTIC)
            else f"{self._place(name)}: embedded Rego has no {name}. Do without it, or use an OPA server."
            for name in needed
            if name not in HOST
        ]
        if faults:
            raise PolicyError("\n".join(faults))

    def _place(self, builtin: str) -> str:
        call = re.compile(rf"[^#]*(?<![\w.]){re.escape(builtin)}\(")
        for file in self._files:
            for number, line in enumerate(file.text.split("\n"), 1):
                if call.match(line):
                    return f"{file.path}:{number}"
        return self.name


def _entrypoints(offered: dict[str, int], bundle: Bundle) -> dict[str, int]:
    """By the name of the set that each gives. The one for the whole package has none."""
    sets = {name: offered[path] for name in SETS if (path := f"gatewright/{name}") in offered}
    if len(sets) < len(SETS) and "gatewright" in offered:
        return {"": offered["gatewright"]}
    if not sets:
        raise ValueError("it has no entry point for package gatewright")
    if unheard := bundle.sets - sets.keys():
        raise ValueError(f"it defines `{min(unheard)}`, but has no entry point for it")
    return sets


@functools.cache
def _engine() -> wasmtime.Engine:
    config = wasmtime.Config()
    config.consume_fuel = True
    return wasmtime.Engine(config)


def _native(wasm: bytes, cache: Cache) -> wasmtime.Module:
    name = f"v1-{hashlib.sha256(wasm).hexdigest()}.native"
    if (code := cache.get(name)) is not None:
        with suppress(wasmtime.WasmtimeError):  # it refuses the work of another version, or for another CPU
            return wasmtime.Module.deserialize(_engine(), code)
    module = wasmtime.Module(_engine(), wasm)
    cache.put(name, bytes(module.serialize()))
    return module
