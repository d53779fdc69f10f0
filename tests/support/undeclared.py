"""Hides undeclared programs from Python code that looks beyond the PATH, as the sandbox does for bwrap.

`support.programs` copies this file into PYTHONPATH as `sitecustomize`, so that child processes run it too.
It imports nothing that Python has not loaded already, since some tests list a command's imports.
"""

import os
import sys

_OUTSIDE = ("/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/lib/", "/usr/local/bin/", "/opt/homebrew/")
_PYTHON = os.path.realpath(sys.executable)
_real_access = os.access


def hide_undeclared(declared):
    """`declared` is the folder that holds a link to each program which the current test may use."""

    def is_hidden(path):
        path = os.path.abspath(os.fsdecode(path))
        if not path.startswith(_OUTSIDE) and "/.tools/" not in path:
            return False
        if os.path.basename(path).startswith("ld-"):  # the dynamic loader runs every program
            return False
        if not os.path.isfile(path) or os.path.realpath(path) == _PYTHON:
            return False
        return not os.path.lexists(os.path.join(declared, os.path.basename(path)))

    def access(path, mode, **options):
        """`shutil.which` asks this about each candidate."""
        if mode & os.X_OK and is_hidden(path):
            return False
        return _real_access(path, mode, **options)

    def refuse_to_start(event, arguments):
        if event != "subprocess.Popen":
            return
        program, _, _, env = arguments
        path = _locate(os.fsdecode(program), env)
        if is_hidden(path):
            raise FileNotFoundError(2, "The test has not declared this program with `require`", path)

    os.access = access
    sys.addaudithook(refuse_to_start)


def _locate(program, env):
    if "/" in program:
        return program
    candidates = (os.path.join(folder, program) for folder in os.get_exec_path(env))
    return next(filter(os.path.isfile, candidates), program)


if __name__ == "sitecustomize":
    hide_undeclared(os.path.join(os.path.dirname(__file__), "bin"))
