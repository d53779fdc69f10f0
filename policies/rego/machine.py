"""Drives one instance of a Wasm module that opa built, through its ABI."""

import ctypes
import functools
import json
import struct
import time
import weakref
from typing import Any, cast

import wasmtime

from gatewright.policies.call import UndecidableError
from gatewright.policies.rego.builtins import HOST
from gatewright.policies.rego.strictness import FALLIBLE, REROUTED
from gatewright.policies.rego.values import read_value

FUEL = 2_000_000_000  # about one for each instruction
HOST_SECONDS = 1  # of processor time, once the host's builtins are in use: they take no fuel
MAX_MEMORY = 256 << 20
MAX_ANSWER_LENGTH = 1 << 20

_PAGE = 1 << 16
_ORDER = struct.Struct("<5I")
# wasmtime's Python side takes longer over seven arguments than a policy takes to run, so they go by memory.
_COURIER = """(module
  (import "" "eval" (func $eval (param i32 i32 i32 i32 i32 i32 i32) (result i32)))
  (import "" "memory" (memory 0))
  (import "" "mailbox" (global $at i32))
  (func (export "run") (result i32)
    (call $eval
      (i32.const 0)
      (i32.load offset=0 (global.get $at))   ;; the entry point
      (i32.load offset=4 (global.get $at))   ;; data
      (i32.load offset=8 (global.get $at))   ;; the input
      (i32.load offset=12 (global.get $at))  ;; its length
      (i32.load offset=16 (global.get $at))  ;; the top of the heap
      (i32.const 0))))                       ;; answer in JSON
"""


class Machine:
    """For one thread at a time. After an error its memory is in an unknown state, so it must be dropped."""

    def __init__(self, engine: wasmtime.Engine, module: wasmtime.Module, data: bytes) -> None:
        self._store = store = wasmtime.Store(engine)
        store.set_limits(memory_size=MAX_MEMORY)
        store.set_fuel(FUEL)
        self._deadline, self._bytes = 0.0, memoryview(b"")
        self._builtins: dict[int, str] = {}
        imports = [self._supply(wanted) for wanted in module.imports]
        self._exports = cast(Any, wasmtime.Instance(store, module, imports).exports(store))
        self._builtins = {id: name for name, id in self._listing("builtins").items()}
        self.entrypoints = self._listing("entrypoints")
        if not (parsed := self._parse(data)):
            raise ValueError("its data.json is not JSON")
        self._mailbox = self._call("opa_malloc", _ORDER.size)
        at = wasmtime.Global(store, wasmtime.GlobalType(wasmtime.ValType.i32(), False), self._mailbox)
        courier = wasmtime.Instance(store, _courier(engine), [self._exports["opa_eval"], self._memory, at])
        self._run = cast(Any, courier.exports(store)["run"])
        self._data, self._heap = parsed, self._call("opa_heap_ptr_get")

    @property
    def builtins(self) -> list[str]:
        """Those that it needs from the host."""
        return sorted(self._builtins.values())

    @property
    def size(self) -> int:
        return self._memory.data_len(self._store)

    def evaluate(self, entrypoint: int, document: bytes) -> list[dict[str, Any]]:
        """Each evaluation starts from the same heap, so nothing builds up."""
        self._store.set_fuel(FUEL)
        self._deadline = 0.0
        end = self._heap + len(document)
        top = end + -end % 8
        try:
            if (short := end - self.size) > 0:
                self._memory.grow(self._store, -(-short // _PAGE))
            self._write(self._heap, document)
            _ORDER.pack_into(
                self._view(self._mailbox), 0, entrypoint, self._data, self._heap, len(document), top
            )
            answer = self._run(self._store)
        except (wasmtime.Trap, wasmtime.WasmtimeError) as error:
            raise UndecidableError(_cause(error)) from None
        results: list[dict[str, Any]] = json.loads(
            self._read(answer, MAX_ANSWER_LENGTH).decode(errors="replace"), strict=False
        )
        return results

    def _supply(self, wanted: wasmtime.ImportType) -> wasmtime.Func | wasmtime.Memory:
        kind, name = wanted.type, wanted.name or ""
        if isinstance(kind, wasmtime.MemoryType):
            self._memory = wasmtime.Memory(self._store, kind)
            return self._memory
        # wasmtime holds a callback for as long as the store lives, so a strong reference would never end.
        this = weakref.proxy(self)
        if isinstance(kind, wasmtime.FuncType):
            if name.startswith("opa_builtin"):
                return wasmtime.Func(self._store, kind, lambda id, _, *operands: this._builtin(id, operands))
            if name == "opa_abort":
                return wasmtime.Func(self._store, kind, lambda message: this._abort(message))
            if name == "opa_println":
                return wasmtime.Func(self._store, kind, lambda _: None)
        raise ValueError(f"it imports {name!r}")

    def _abort(self, address: int) -> None:
        message = self._read(address, MAX_ANSWER_LENGTH).decode(errors="replace")[:500]
        raise UndecidableError(
            f"it takes more than {MAX_MEMORY >> 20} MiB" if "malloc" in message else message
        )

    def _builtin(self, id: int, operands: tuple[int, ...]) -> int:
        self._deadline = self._deadline or time.thread_time() + HOST_SECONDS
        if time.thread_time() > self._deadline:
            raise UndecidableError("it takes too long")
        name = FALLIBLE[REROUTED[id]] if id in REROUTED else self._builtins[id]
        dumps = [
            self._read(self._call("opa_value_dump", operand), 4 * MAX_ANSWER_LENGTH) for operand in operands
        ]
        try:
            result = json.dumps(HOST[name](*map(read_value, dumps)), ensure_ascii=False).encode()
        except (ValueError, RecursionError) as error:
            # Only our own words: Python's may quote an argument.
            why = error if type(error) is ValueError else "a value is not UTF-8, or is nested too deeply"
            raise UndecidableError(f"{name} failed: {why}") from None
        if not (value := self._parse(result)):
            raise UndecidableError(f"{name} failed: its result cannot be read")
        return value

    def _listing(self, export: str) -> dict[str, int]:
        dump = self._call("opa_json_dump", self._call(export))
        return dict(json.loads(self._read(dump, MAX_ANSWER_LENGTH)))

    def _parse(self, text: bytes) -> int:
        self._write(address := self._call("opa_malloc", len(text)), text)
        return self._call("opa_json_parse", address, len(text))

    def _call(self, export: str, *arguments: int) -> int:
        return cast(int, self._exports[export](self._store, *arguments))

    def _view(self, address: int) -> memoryview:
        """Good only until the module next runs."""
        if (size := self.size) != len(self._bytes):  # memory can move only as it grows
            start = ctypes.addressof(self._memory.data_ptr(self._store).contents)
            self._bytes = memoryview((ctypes.c_char * size).from_address(start)).cast("B")
        return self._bytes[address:]

    def _write(self, address: int, data: bytes) -> None:
        self._view(address)[: len(data)] = data

    def _read(self, address: int, longest: int) -> bytes:
        view = self._view(address)
        for size in (256, 16 << 10, longest):
            text, ended, _ = bytes(view[:size]).partition(b"\0")
            if ended:
                return text
        raise UndecidableError(f"it makes a value of more than {longest >> 20} MiB")


@functools.cache
def _courier(engine: wasmtime.Engine) -> wasmtime.Module:
    return wasmtime.Module(engine, _COURIER)


def _cause(error: Exception) -> str:
    if not isinstance(error, wasmtime.Trap):
        return f"it takes more than {MAX_MEMORY >> 20} MiB"
    if error.trap_code == wasmtime.TrapCode.OUT_OF_FUEL:
        return "it takes too long"
    failed = next((FALLIBLE[f.func_name] for f in error.frames if f.func_name in FALLIBLE), None)
    if failed and error.trap_code == wasmtime.TrapCode.UNREACHABLE:
        return f"{failed} was given a value of the wrong type, or one that it cannot use"
    return "it broke off, perhaps on a value that is too large or too deep"
