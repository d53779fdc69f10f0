"""The WASI back end, with small guests written as text."""

import json
import select
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from msgspec.structs import replace
from wasmtime import wat2wasm

from gatewright.sandbox import Job, Limits, Profile, SandboxError
from gatewright.sandbox.backends import wasi
from gatewright.sandbox.backends.wasi import cache
from support.wire import PATIENCE

IMPORTS = {
    "proc_exit": "(param i32)",
    "fd_read": "(param i32 i32 i32 i32) (result i32)",
    "fd_write": "(param i32 i32 i32 i32) (result i32)",
    "environ_sizes_get": "(param i32 i32) (result i32)",
    "environ_get": "(param i32 i32) (result i32)",
    "path_open": "(param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)",
}


def module(body, data="", more=""):
    """`$copy` prints one read of a descriptor, and `$print` the bytes at 1024. `data` is at 512."""
    imports = (f'(import "wasi_snapshot_preview1" "{n}" (func ${n} {kind}))' for n, kind in IMPORTS.items())
    return f"""(module {" ".join(imports)} (memory (export "memory") 1) (data (i32.const 512) "{data}") {more}
      (func $print (param $size i32)
        (i64.store (i32.const 0) (i64.const 1024)) (i32.store (i32.const 4) (local.get $size))
        (drop (call $fd_write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8))))
      (func $copy (param $fd i32) (result i32)
        (i32.store (i32.const 0) (i32.const 1024)) (i32.store (i32.const 4) (i32.const 4096))
        (drop (call $fd_read (local.get $fd) (i32.const 0) (i32.const 1) (i32.const 12)))
        (call $print (i32.load (i32.const 12))) (i32.load (i32.const 12)))
      (func (export "_start") {body}))"""


def opener(name, create=False):
    """Print a file of the first folder, or make one. It exits with the error's number."""
    flags, rights = (1, 66) if create else (0, 2)
    body = f"""(local $error i32)
      (local.set $error (call $path_open (i32.const 3) (i32.const 1) (i32.const 512) (i32.const {len(name)})
        (i32.const {flags}) (i64.const {rights}) (i64.const 0) (i32.const 0) (i32.const 16)))
      (if (local.get $error) (then (call $proc_exit (local.get $error))))
      (drop (call $copy (i32.load (i32.const 16))))"""
    return module(body, name)


def component(result):
    return f"""(component
      (core module $m (func (export "run") (result i32) (i32.const {result})))
      (core instance $i (instantiate $m))
      (func $run (result (result)) (canon lift (core func $i "run")))
      (instance $cli (export "run" (func $run)))
      (export "wasi:cli/run@0.2.0" (instance $cli)))"""


ECHO = module("(loop $again (br_if $again (call $copy (i32.const 0))))")


@pytest.fixture
def job(tmp_path):
    def make(source=ECHO, name="guest.wat", **profile):
        (tmp_path / name).write_bytes(source.encode() if isinstance(source, str) else source)
        return Job(Profile(**profile), (name,), tmp_path, {}, tmp_path / "cache")

    return make


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "shared/inner").mkdir(parents=True)
    (tmp_path / "shared/note").write_text("listed")
    (tmp_path / "secret").write_text("canary")
    return tmp_path / "shared"


def run(job, stdin=b""):
    with wasi.launch(job) as launch:
        options = {"env": launch.env, "pass_fds": launch.pass_fds, "timeout": PATIENCE}
        return subprocess.run(launch.command, input=stdin, capture_output=True, **options)


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.wasm", bytes(wat2wasm(ECHO))),
        ("a.WAT", ECHO.encode("utf-16")),
        ("a.wat", ECHO.encode("utf-8-sig")),
    ],
    ids=["binary", "utf-16", "bom"],
)
def test_stdio_is_the_guests(job, name, source):
    assert run(job(source, name), b"hello\n").stdout == b"hello\n"


@pytest.mark.parametrize(
    ("source", "status"),
    [
        (module("(call $proc_exit (i32.const 7))"), 7),
        (module("unreachable"), 134),
        (component(0), 0),
        (component(1), 1),
    ],
    ids=["exit", "trap", "ok", "err"],
)
def test_the_exit_status_is_the_guests(job, source, status):
    done = run(job(source))
    assert done.returncode == status
    assert b"Traceback" not in done.stderr


def test_a_guest_reads_its_folder_and_nothing_beyond(job, folder):
    (folder / "link").symlink_to("../secret")
    assert run(job(opener("note"), read=(folder,))).stdout == b"listed"
    for name in ("../secret", "link", str(folder.parent / "secret")):
        done = run(job(opener(name), read=(folder,)))
        assert (done.stdout, done.returncode > 0) == (b"", True)


def test_only_a_writable_folder_can_be_written(job, folder):
    maker = opener("new", create=True)
    assert run(job(maker, read=(folder,))).returncode
    assert run(replace(job(maker, write=(folder,)), frozen=(folder,))).returncode
    assert not (folder / "new").exists()
    assert run(job(maker, write=(folder,))).returncode == 0
    assert (folder / "new").exists()


def test_a_guest_has_only_the_jobs_variables(job):
    body = """(drop (call $environ_sizes_get (i32.const 16) (i32.const 20)))
      (drop (call $environ_get (i32.const 64) (i32.const 1024))) (call $print (i32.load (i32.const 20)))"""
    listing = replace(job(module(body)), env={"GIVEN": "a\né"})
    assert run(listing).stdout.decode() == "GIVEN=a\né\0"
    with wasi.launch(listing) as launch:
        assert "GIVEN" not in " ".join(launch.command)


def test_the_memory_limit_holds(job):
    limits = Limits(memory=4 << 20)
    grower = module("(call $proc_exit (i32.lt_s (memory.grow (i32.const 100)) (i32.const 0)))")
    assert run(job(grower)).returncode == 0
    assert run(job(grower, limits=limits)).returncode == 1
    for more in ("(memory 60)", "(table 1000000 funcref)"):
        assert run(job(module("", more=more), limits=limits)).returncode == 134


@pytest.mark.parametrize("then", ["(drop (call $copy (i32.const 0)))", "(loop $ever (br $ever))"])
def test_a_guest_ends_with_its_launch(job, then):
    with wasi.launch(job(module(f"(call $print (i32.const 1)) {then}"))) as launch:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        guest = subprocess.Popen(launch.command, env=launch.env, pass_fds=launch.pass_fds, **pipes)
        assert guest.stdout.read(1)
    with guest:
        try:
            assert guest.wait(PATIENCE) == -9
        finally:
            guest.kill()


def test_a_waiting_guest_dies_with_its_parent(job):
    parent = f"""if True:
        import subprocess
        from pathlib import PosixPath
        from gatewright.sandbox import *
        from gatewright.sandbox.backends import wasi
        with wasi.launch({job()!r}) as launch:
            subprocess.run(launch.command, env=launch.env, pass_fds=launch.pass_fds)"""
    with subprocess.Popen([sys.executable, "-c", parent], stdin=-1, stdout=-1, bufsize=0) as process:
        process.stdin.write(b"x")
        assert process.stdout.read(1) == b"x"
        assert len(psutil.Process(process.pid).children()) == 1
        process.kill()
        assert process.stdout.read() == b""  # the guest held it too, and its input is still open


def test_a_module_serves_through_the_gateway_and_a_call_that_hangs_is_failed(user):
    about = {"name": "stuck", "version": "1"}
    offer = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about}
    reply = json.dumps({"jsonrpc": "2.0", "id": 1, "result": offer}) + "\n"
    read = "(drop (call $fd_read (i32.const 0) (i32.const 32) (i32.const 1) (i32.const 12)))"
    body = f"""(i32.store (i32.const 32) (i32.const 8192)) (i32.store (i32.const 36) (i32.const 4096))
      {read} (call $print (i32.const {len(reply)}))
      (loop $more {read} (br_if $more (i32.load (i32.const 12))))"""
    guest = user.write("stuck.wat", module(body, more=f"(data (i32.const 1024) {json.dumps(reply)})"))
    flags = ["--policy", user.policy("default: allow")]
    flags += ["--sandbox", user.write("profile.yaml", "limits: {call_timeout: 1s}")]
    gateway = user.start("run", *flags, "--", guest, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)

    def ask(number, method, params):
        request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
        gateway.stdin.write(json.dumps(request).encode() + b"\n")
        assert select.select([gateway.stdout], [], [], PATIENCE)[0], user.stderr()
        return json.loads(gateway.stdout.readline())

    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about}
    assert ask(1, "initialize", hello)["result"]["serverInfo"] == about
    failed = ask(2, "tools/call", {"name": "wait", "arguments": {}})
    assert "ran past the time limit of 1 s" in json.dumps(failed)


def test_the_cache_is_used_and_survives_damage(job):
    echo = job()
    run(echo)
    [entry] = (echo.cache / "wasi").iterdir()
    good, inode = entry.read_bytes(), entry.stat().st_ino
    run(echo)
    assert entry.stat().st_ino == inode
    assert entry.parent.stat().st_mode & 0o077 == 0
    run(job(module("unreachable"), "other.wat"))
    [other] = set(entry.parent.iterdir()) - {entry}
    for damaged in (b"", good[:-100], good[:4200] + bytes(64) + good[4264:], other.read_bytes()):
        entry.write_bytes(damaged)
        assert run(echo, b"still").stdout == b"still"
        assert entry.read_bytes() == good


def test_code_from_another_wasmtime_is_compiled_again(job):
    echo = job()
    cache.Entry(echo.cache / "wasi", ECHO.encode()).write(b"foreign")
    assert run(echo, b"still").stdout == b"still"


def test_the_caches_format_and_size_are_fixed(tmp_path):
    entry = cache.Entry(tmp_path, b"")
    entry.write(b"code")
    assert entry.path.name == "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855.v1"
    digest = "a8ed0da9685dba64dbfb4d511ae3a43c252355ba894b5552b06231b3e353a969"
    assert entry.path.read_bytes() == bytes.fromhex(digest) + b"code"
    for number in range(cache.MAX_ENTRIES + 3):
        cache.Entry(tmp_path, bytes([number])).write(b"code")
    assert len(list(tmp_path.iterdir())) == cache.MAX_ENTRIES


@pytest.mark.parametrize(
    ("source", "why"),
    [
        (b"\0asm broken", "not a WASI command"),
        ("(module)", "_start"),
        ("(component)", "wasi:cli/run"),
        ('(module (import "env" "f" (func)) (func (export "_start")))', "env::f"),
    ],
)
def test_a_file_that_cannot_run_is_our_error(job, source, why):
    with pytest.raises(SandboxError, match=why):
        run(job(source))


def test_it_objects_to_what_it_cannot_enforce(job, folder):
    inner = folder / "inner"
    (folder / "planted").symlink_to("/")
    cases = {
        "no network": job(network=("example.com",)),
        "cannot stage": job(stage=(folder,)),
        "only folders": job(read=(folder / "note",)),
        "does not exist": job(read=(folder / "absent",)),
        "not WebAssembly": replace(job(), command=("python",)),
        f"cannot hide {inner}": replace(job(read=(folder,)), hidden=(inner,)),
        f"cannot hide {folder.parent / 'cache'}": job(read=(folder.parent,)),
        "compiled code": replace(job(write=(inner,)), cache=Path(folder, "c")),
        f"keep {folder / 'note'} read-only": replace(job(write=(folder,)), frozen=(folder / "note",)),
        f"keep {inner} read-only": job(write=(folder,), read=(inner,)),
        "link that the program could change": job(write=(folder,), read=(folder / "planted",)),
    }
    (folder / "c").mkdir()
    (folder / "c/wasi").symlink_to(inner)
    for why, refused in cases.items():
        assert why in wasi.why_unsuitable(refused)
        with pytest.raises(SandboxError):
            run(refused)
    assert (
        wasi.why_unsuitable(replace(job(read=(folder,), write=(inner,)), frozen=(folder / "note",))) is None
    )
