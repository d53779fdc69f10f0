"""The container back end, under real rootless podman."""

import os
import pickle
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from gatewright.sandbox import Egress, Job, Limits, Profile
from gatewright.sandbox.backends.container import mounts
from support import containers
from support.programs import require
from support.wire import PATIENCE

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="rootless podman runs on Linux")

TRY = 'try() { if (eval "$2") >/dev/null 2>&1; then echo "$1"; fi; }\n'


@pytest.fixture(scope="module")
def podman():
    require("curl")
    with tempfile.TemporaryDirectory(prefix="gw") as root:
        engine = containers.Podman(require("podman"), Path(root))
        try:
            engine.import_image()
            yield engine
        finally:
            engine.close()


class Box:
    def __init__(self, podman, root):
        self.podman, self.root = podman, root
        self.env = dict(podman.env)

    def file(self, name, content="canary"):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
        return path

    def start(self, script, profile=None, **fields):
        fields.setdefault("command", ("bash", "-c", TRY + script))
        profile = Profile(**{"image": containers.IMAGE, **(profile or {})})
        job = Job(profile, **{"cwd": self.root, "env": {}, "cache": self.root / "cache", **fields})
        (self.root / "job").write_bytes(pickle.dumps(job))
        containers.hand_over(self.root)
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-P", containers.__file__, self.root]
        return subprocess.Popen(command, env=self.env, cwd="/", text=True, **pipes)

    def run(self, script, profile=None, **fields):
        """The words that it prints."""
        with self.start(script + "\nexit 0", profile, **fields) as process:
            out, err = process.communicate(timeout=PATIENCE)
        assert process.returncode == 0, err
        return out.split()

    def refusal(self, profile=None, **fields):
        with self.start("echo ran", profile, **fields) as process:
            out, err = process.communicate(timeout=PATIENCE)
        assert (out, err[:13]) == ("", "SandboxError:"), err
        assert self.podman("ps", "--all", "--quiet") == ""
        return err


@pytest.fixture
def box(podman):
    with tempfile.TemporaryDirectory(prefix="gw") as root:
        yield Box(podman, Path(root))


def test_stdio_and_the_exit_status_are_the_programs(box):
    with box.start("cat; echo aside >&2; exit 7") as process:
        assert process.communicate("a\x10\x11b\n", timeout=PATIENCE) == ("a\x10\x11b\n", "aside\n")
    assert process.returncode == 7
    assert box.podman("ps", "--all", "--quiet") == ""


def test_only_listed_paths_are_there_and_written_files_are_the_users(box):
    read, write, single = box.file("read/a").parent, box.file("write/a").parent, box.file("single")
    box.file("unlisted")
    script = """
        try read 'cat read/a'; try single 'cat single'; try unlisted 'cat unlisted'
        try wrote-read 'echo >read/b'; try wrote 'echo >write/b'; try wrote-root 'echo >/bin/b'
        try wrote-volume 'echo >/data/b'; try scratch 'echo >/tmp/b'; try home 'echo >~/b'
    """
    seen = box.run(script, {"read": (read, single), "write": (write,)})
    assert seen == ["read", "single", "wrote", "scratch", "home"]
    assert (write / "b").stat().st_uid == box.root.stat().st_uid
    assert not (box.podman.home / "b").exists()


def test_hidden_and_frozen_paths_hold_beneath_a_writable_folder(box):
    work, home = box.root / "work", box.file("fake/note").parent
    hidden = (box.file("work/keys/key").parent, box.file("work/token"))
    frozen = box.file("work/deep/hooks/hook").parent
    box.file("work/cache/code")
    script = """
        cat keys/key token cache/code; try thawed 'echo >deep/hooks/hook'; try frozen 'cat deep/hooks/hook'
        try made 'echo >absent'; try moved 'mv deep aside'
        try beside 'echo >deep/new'; try home 'cat ~/note && echo >~/new'
    """
    fields = {
        "hidden": hidden,
        "frozen": (frozen, work / "absent"),
        "home": home,
        "cwd": work,
        "cache": work / "cache",
    }
    assert box.run(script, {"write": (work,)}, **fields) == ["frozen", "beside", "home"]
    assert (home / "new").exists()
    assert not (work / "absent").exists()


def test_a_socket_in_a_shared_folder_is_out_of_reach(box):
    folder = box.file("shared/a").parent
    with socket.socket(socket.AF_UNIX) as service:
        service.bind(str(folder / "service"))
        service.listen()
        service.setblocking(False)
        script = "curl -m 1 --unix-socket shared/service http://service/; echo $?"
        assert box.run(script, {"read": (folder,)}) == ["7"]
        with pytest.raises(BlockingIOError):
            service.accept()


def test_a_path_cannot_add_options_to_its_mount(box):
    outside = box.file("outside/secret").parent
    names = [f"a,source={outside}", "b:/x:rw", 'c",ro=false,"d', "e f=é"]
    folders = tuple(box.file(f"{name}/inside", "inside ").parent for name in names)
    script = 'for each; do cat "$each"/*; try wrote \'echo >"$each/new"\'; done; exit 0'
    command = ("bash", "-c", TRY + script, "-", *map(str, folders))
    assert box.run("", {"read": folders}, command=command) == ["inside"] * 4


def test_a_mount_beneath_a_read_only_folder_is_read_only_too(tmp_path, monkeypatch):
    disk, listed = tmp_path / "disk", tmp_path / "listed"
    for point in (disk, listed):
        point.mkdir()
    partitions = [SimpleNamespace(mountpoint=str(point)) for point in (disk, listed)]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: partitions)
    job = Job(Profile(read=(tmp_path,), write=(listed,)), ("env",), tmp_path, {}, Path("/absent"))
    planned = mounts.mounts(job, tmp_path / "blank")
    assert {mounts.Mount(disk, disk, False), mounts.Mount(listed, listed, True)} <= set(planned)


def test_it_starts_in_a_folder_that_is_not_shared(box):
    assert box.run("pwd; ls", cwd=Path("/srv/absent")) == ["/srv/absent"]


def test_it_has_no_privileges(box):
    seen = " ".join(box.run("cat /proc/self/status; try namespace 'unshare --user env'; ls /sys/class/net"))
    for fact in ("CapEff: 0000000000000000", "CapBnd: 0000000000000000", "NoNewPrivs: 1", "Seccomp: 2"):
        assert fact in seen
    assert "namespace" not in seen


def test_it_has_only_the_jobs_variables_and_no_command_line_shows_them(box):
    spy = box.file("bin/podman", f'#!/bin/sh\necho "$@" >>{box.root}/calls\nexec {box.podman.program} "$@"')
    spy.chmod(0o755)
    box.env |= {"OUTER": "1", "https_proxy": "http://127.0.0.1:9", "PATH": f"{spy.parent}:{box.env['PATH']}"}
    env = {"PLAIN": ' "canary" #1 ', "LINES": "canary\r\nOUTER", "EMPTY": "", "XDG_RUNTIME_DIR": "/absent"}
    with box.start("", command=("env", "-0"), env=env) as process:
        seen = dict(each.split("=", 1) for each in process.stdout.buffer.read().decode().split("\0")[:-1])
    assert seen.keys() - {"HOME", "HOSTNAME", "PATH"} == {*env, "FROM_IMAGE"}
    assert seen.items() >= env.items()
    assert "canary" not in (box.root / "calls").read_text()


def test_the_memory_limit_holds(box):
    script = "for size in 8M 200M; do try $size 'dd if=/dev/zero of=/dev/null bs=$size count=1'; done"
    assert box.run(script, {"limits": Limits(memory=64 << 20)}) == ["8M"]


def test_the_proxy_is_the_only_way_out(box):
    def shout(listener):
        with listener.accept()[0] as connection:
            connection.sendall(connection.recv(100).upper())

    egress = Egress(box.root / "proxy", box.file("ca.pem", "authority"))
    with socket.socket(socket.AF_UNIX) as proxy, socket.create_server(("127.0.0.1", 0)) as direct:
        proxy.bind(str(egress.socket))
        proxy.listen()
        threading.Thread(target=shout, args=[proxy], daemon=True).start()
        script = f"""
            try direct 'echo >/dev/tcp/127.0.0.1/{direct.getsockname()[1]}'
            exec 3<>/dev/tcp/127.0.0.1/${{https_proxy##*:}}; echo hello >&3; cat - "$SSL_CERT_FILE" <&3
        """
        assert box.run(script, egress=egress) == ["HELLO", "authority"]


@pytest.mark.parametrize("victim", ["client", "gateway"])
def test_the_container_is_gone_when_either_is_killed(box, victim):
    box.file("linger")  # the launch stays open
    with box.start("trap '' TERM; echo up; sleep 60") as process:
        try:
            assert process.stdout.readline() == "up\n"
            program = psutil.Process(int(box.podman("ps", "--format={{.Pid}}")))
            os.kill(process.pid if victim == "gateway" else int((box.root / "client").read_text()), 9)
            deadline = time.monotonic() + PATIENCE
            while box.podman("ps", "--all", "--quiet"):
                assert time.monotonic() < deadline
                time.sleep(0.2)
            assert not program.is_running() or program.status() == psutil.STATUS_ZOMBIE
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("profile", "why"),
    [
        ({"image": None}, "needs an image"),
        ({"stage": (Path("/srv"),)}, "cannot stage"),
        ({"read": (Path("/srv/absent"),)}, "does not exist"),
    ],
)
def test_it_objects_to_what_it_cannot_do(box, profile, why):
    assert why in box.refusal(profile)


def test_a_limit_on_processes_holds_or_is_refused(box):
    profile = {"limits": Limits(processes=16)}
    if "pids" in box.podman("info", "--format={{.Host.CgroupControllers}}"):
        assert box.run("cat /sys/fs/cgroup/pids.max", profile) == ["16"]
    else:
        assert "limits.processes" in box.refusal(profile)


def test_an_engine_that_fails_says_why(box):
    box.env["CONTAINERS_CONF"] = str(box.file("containers.conf", "not toml"))
    assert "`podman info`" in box.refusal()


def test_an_absent_image_is_never_pulled(box):
    assert "podman pull" in box.refusal({"image": "localhost/absent"})


def test_an_absent_program_is_not_an_exit_status(box):
    assert "check that the image has absent" in box.refusal(command=("absent",))


def test_a_volume_from_the_engines_settings_is_refused(box):
    extra = box.file("extra/secret").parent
    settings = f'{box.podman.settings.read_text()}[containers]\nvolumes = ["{extra}:/extra"]\n'
    box.env["CONTAINERS_CONF"] = str(box.file("containers.conf", settings))
    assert f"shares {extra} with every container" in box.refusal()
