"""A stand-in for python:slim, put together in seconds from this machine's own Python and libraries."""

import re
import subprocess
import sys
import sysconfig
import tarfile
from pathlib import Path

import pip

from support.programs import require

PROGRAMS = ("sh", "cat", "chmod", "env", "mkdir", "mv", "sleep", "unshare")
# What a manylinux wheel may expect of any system.
LIBRARIES = (
    "libdl.so.2",
    "libpthread.so.0",
    "libresolv.so.2",
    "librt.so.1",
    "libstdc++.so.6",
    "libutil.so.1",
)
UNWANTED = re.compile(r"/(__pycache__|site-packages|test|idlelib|tkinter|_tkinter\..*|lib2to3|config-3.*)$")


def pack(archive: Path) -> None:
    stdlib, name = Path(sysconfig.get_path("stdlib")), f"python3.{sys.version_info.minor}"
    files = {f"/usr/bin/{program}": require(program) for program in PROGRAMS}
    files |= {"/bin/sh": require("sh"), "/usr/local/bin/python3": Path(sys.executable).resolve()}
    known = dict(re.findall(r"(\S+) \(.*\) => (\S+)", _output(require("ldconfig"), "-p"))[::-1])
    files |= {known[library]: known[library] for library in LIBRARIES}
    modules = [module for module in stdlib.glob("lib-dynload/*.so") if not UNWANTED.search(str(module))]
    for library in re.findall(r"(/\S+) \(0x", _output(require("ldd"), *files.values(), *modules)):
        is_systems = library.startswith(("/lib", "/usr/lib"))
        files[library if is_systems else f"/usr/lib/{Path(library).name}"] = library
    files[f"/usr/local/lib/{name}"] = stdlib
    files[f"/usr/local/lib/{name}/site-packages/pip"] = Path(pip.__file__).parent
    with tarfile.open(archive, "w", dereference=True) as image:
        for path, source in files.items():
            image.add(source, path.lstrip("/"), filter=_wanted)
        for folder, mode in (("tmp", 0o1777), ("etc", 0o755)):
            entry = tarfile.TarInfo(folder)
            entry.type, entry.mode = tarfile.DIRTYPE, mode
            image.addfile(entry)


def _wanted(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
    entry.uid, entry.gid, entry.uname, entry.gname = 0, 0, "root", "root"
    return None if UNWANTED.search(entry.name) else entry


def _output(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout
