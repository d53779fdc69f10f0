"""Rootless podman with a home and an image of its own. As a script, it runs one job as that podman's user."""

import json
import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import tarfile
from pathlib import Path

from gatewright.sandbox import SandboxError
from gatewright.sandbox.backends import container

IMAGE = "localhost/gatewright-test"
NOBODY = 65534
PROGRAMS = ("bash", "cat", "curl", "dd", "env", "ls", "mv", "sleep", "unshare")

# What works with no systemd, no cgroup controllers and no subordinate ids.
CONTAINERS_CONF = """
[engine]
cgroup_manager = "cgroupfs"
events_logger = "none"
runtime = "runc"
lock_type = "file"
tmp_dir = "{run}/libpod/tmp"
"""
STORAGE_CONF = """
[storage]
driver = "{driver}"
[storage.options.{driver}]
ignore_chown_errors = "true"
"""


class Podman:
    def __init__(self, program: str, root: Path, driver: str = "vfs") -> None:
        self.program, self.root, self.home = program, root, root / "home"
        self.settings = self.home / ".config/containers/containers.conf"
        self.env = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": str(self.home)}
        self.env["XDG_RUNTIME_DIR"] = str(root / "run")
        (root / "run").mkdir(mode=0o700)
        self.settings.parent.mkdir(parents=True)
        self.settings.write_text(CONTAINERS_CONF.format(run=root / "run"))
        self.settings.with_name("storage.conf").write_text(STORAGE_CONF.format(driver=driver))
        _pack(root / "image.tar")
        hand_over(root)

    def __call__(self, *arguments: str | Path) -> str:
        user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
        command = [self.program, *arguments]
        done = subprocess.run(command, env=self.env, cwd="/", capture_output=True, text=True, **user)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def import_image(self) -> None:
        changes = ("--change=ENV FROM_IMAGE=yes", "--change=ENTRYPOINT /bin/absent", "--change=VOLUME /data")
        self("import", *changes, self.root / "image.tar", IMAGE)

    def close(self) -> None:
        try:
            self("rmi", "--all", "--force")
        finally:
            for pause in self.root.glob("run/libpod/tmp/pause.pid"):
                os.kill(int(pause.read_text()), signal.SIGKILL)


def hand_over(folder: Path) -> None:
    """Give a folder to the user that podman runs as."""
    for path in (folder, *folder.rglob("*")) if os.getuid() == 0 else ():
        os.lchown(path, NOBODY, NOBODY)


def _pack(archive: Path) -> None:
    """A few of this machine's own programs, and their libraries."""
    from support.programs import require  # not at the top, since this file also runs as a script

    files = {f"/bin/{name}": require(name) for name in PROGRAMS}
    command = [require("ldd"), *files.values()]
    needed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    files |= {library: library for library in re.findall(r"(/\S+) \(0x", needed)}
    with tarfile.open(archive, "w", dereference=True) as image:
        for name, source in files.items():
            image.add(source, name.lstrip("/"))


def _run(folder: Path) -> None:
    job = pickle.loads((folder / "job").read_bytes())
    if os.getuid() == 0:
        # Our interpreter and our source may be in folders that only root can enter.
        # The back end looks for `bridge.py` beside its `__file__`.
        sys.executable = "/usr/bin/python3"
        container.__file__ = shutil.copy(Path(container.__file__).with_name("bridge.py"), folder)
        os.chown(container.__file__, NOBODY, NOBODY)
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
    try:
        with container.launch(job) as launch:
            client = subprocess.Popen(launch.command, env=launch.env, pass_fds=launch.pass_fds)
            (folder / "client").write_text(json.dumps(client.pid))
            status = client.wait()
            if (folder / "linger").exists():
                signal.pause()
    except SandboxError as error:
        sys.exit(f"SandboxError: {error}")
    sys.exit(status)


if __name__ == "__main__":
    _run(Path(sys.argv[1]))
