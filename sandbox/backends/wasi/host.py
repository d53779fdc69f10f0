"""The process that a guest runs in. With the argument `compile`, it only fills the cache."""

import json
import os
import re
import resource
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path

import msgspec
from wasmtime import Engine, ExitTrap, Func, Linker, Module, Store, Trap, WasiConfig, WasmtimeError, wat2wasm
from wasmtime.component import Component, Variant
from wasmtime.component import Linker as ComponentLinker

from gatewright.sandbox.backends.wasi.cache import Entry
from gatewright.sandbox.backends.wasi.plan import VARIABLE, Plan

_TRAPPED = 128 + signal.SIGABRT  # as wasmtime's own command reports it
_UNFIT = 126
_MAX_TABLES = 16
_HOST_ALLOWANCE = 64 << 20
_COMPONENT_LAYER = b"\1\0"


def main() -> int:
    plan = msgspec.json.decode(os.environ[VARIABLE], type=Plan)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's handler would wait for the guest to return
    threading.Thread(target=_end_with, args=[plan.lifeline], daemon=True).start()
    engine = Engine()
    try:
        guest = _load(engine, plan)
    except (WasmtimeError, OSError, UnicodeError) as error:
        print(f"{plan.program} is not a WASI command that can run: {error}", file=sys.stderr)
        return _UNFIT
    if sys.argv[1:] == ["compile"]:
        return 0
    try:
        store = _store(engine, plan)
        return _run_module(store, guest) if isinstance(guest, Module) else _run_component(store, guest)
    except ExitTrap as exit:
        return exit.code
    except (Trap, WasmtimeError) as error:
        print(f"gatewright: {plan.program} stopped: {error}", file=sys.stderr)
        return _TRAPPED


def _end_with(lifeline: int) -> None:
    """Kills this process when the lifeline pipe closes.

    Only ending the process stops a guest that waits in a call to the host.
    """
    try:
        os.read(lifeline, 1)
    finally:
        os.kill(os.getpid(), signal.SIGKILL)


def _load(engine: Engine, plan: Plan) -> Module | Component:
    source = Path(plan.program).read_bytes()
    entry = Entry(Path(plan.cache), source)
    binary = source if source.startswith(b"\0asm") else bytes(wat2wasm(_text(source)))
    kind = Component if binary[6:8] == _COMPONENT_LAYER else Module
    code = entry.read()
    if code:
        with suppress(WasmtimeError):  # compiled by another version, or for another processor
            return kind.deserialize(engine, code)
    guest = kind(engine, binary)
    _check(engine, guest)
    entry.write(bytes(guest.serialize()))
    return guest


def _text(source: bytes) -> str:
    return source.decode(json.detect_encoding(source))


def _check(engine: Engine, guest: Module | Component) -> None:
    if isinstance(guest, Component):
        _run_interface(engine, guest)
    elif any(export.name == "_start" for export in guest.exports):
        _preview_1(engine).instantiate_pre(guest)
    else:
        raise WasmtimeError("it does not export `_start`")


def _store(engine: Engine, plan: Plan) -> Store:
    wasi = WasiConfig()  # which allows no socket and no name lookup
    wasi.argv = list(plan.argv)
    wasi.env = plan.env.items()
    wasi.inherit_stdin()
    wasi.inherit_stdout()
    wasi.inherit_stderr()
    for source, target, writable in plan.folders:
        wasi.preopen_dir(source, target, writable)
    store = Store(engine)
    store.set_wasi(wasi)
    if plan.memory is not None:
        _limit(store, plan.memory)
    return store


def _limit(store: Store, memory: int) -> None:
    # wasmtime's limits are for each memory and each table, so their number is limited too.
    store.set_limits(memory, table_elements=memory // 8 // _MAX_TABLES, tables=_MAX_TABLES, memories=1)
    with suppress(FileNotFoundError):  # Linux can also bound what the host allocates on the guest's behalf
        used = int(re.findall(rb"VmData:\s*(\d+)", Path("/proc/self/status").read_bytes())[0]) << 10
        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (used + memory + _HOST_ALLOWANCE,) * 2)


def _preview_1(engine: Engine) -> Linker:
    linker = Linker(engine)
    linker.define_wasi()
    return linker


def _run_module(store: Store, module: Module) -> int:
    start = _preview_1(store.engine).instantiate(store, module).exports(store)["_start"]
    if not isinstance(start, Func):
        raise WasmtimeError("`_start` is not a function")
    start(store)
    return 0


def _run_interface(engine: Engine, component: Component) -> str:
    for name in component.type.exports(engine):
        if name.startswith("wasi:cli/run@0.2."):
            return name
    raise WasmtimeError("it does not export `wasi:cli/run` 0.2")


def _run_component(store: Store, component: Component) -> int:
    linker = ComponentLinker(store.engine)
    linker.add_wasip2()
    instance = linker.instantiate(store, component)
    interface = instance.get_export_index(store, _run_interface(store.engine, component))
    index = instance.get_export_index(store, "run", interface)
    if index is None or (run := instance.get_func(store, index)) is None:
        raise WasmtimeError("`wasi:cli/run` has no function `run`")
    return 0 if run(store) == Variant("ok") else 1


if __name__ == "__main__":
    os._exit(main())  # without waiting for a thread of wasmtime's that still reads stdin
