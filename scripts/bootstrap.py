"""Make a fresh virtual environment that holds exactly what a lock file pins.

usage: bootstrap.py FOLDER LOCK [PYTHON]

Runs before anything is installed, on whatever `python3` is, so it needs only the standard library.
"""

import shutil
import subprocess
import sys
from pathlib import Path

# In order of preference. 3.11 comes last so that dependencies marked for 3.12 and later are installed.
VERSIONS = ("3.12", "3.13", "3.14", "3.11")


def succeeds(*command):
    return subprocess.run(command, capture_output=True).returncode == 0


def candidates():
    for version in VERSIONS:
        yield f"python{version}"
        # pyenv's shims run only the selected version, so ask it where the others are.
        if shutil.which("pyenv"):
            prefix = subprocess.run(["pyenv", "prefix", version], capture_output=True, text=True)
            if prefix.returncode == 0:
                yield str(Path(prefix.stdout.strip(), "bin", "python"))
    yield sys.executable


def is_usable(python):
    # A Python built from source may lack these two modules.
    check = "import sqlite3, ssl, sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))"
    return shutil.which(python) is not None and succeeds(python, "-c", check)


def create(folder, lock, python):
    inside = str(Path(folder, "bin", "python"))
    if succeeds(python, "-m", "venv", "--clear", folder):
        pip = [inside, "-m", "pip"]
    else:
        # Debian ships ensurepip separately. Without it, the system's pip fills the environment.
        subprocess.run([python, "-m", "venv", "--clear", "--without-pip", folder], check=True)
        pip = [sys.executable, "-m", "pip", "--python", inside]
    install = ["install", "--quiet", "--disable-pip-version-check", "--no-deps", "--requirement", lock]
    subprocess.run([*pip, *install], check=True)


def main(folder, lock, chosen=None):
    python = next(filter(is_usable, [chosen] if chosen else candidates()), None)
    if python is None:
        sys.exit("Gatewright needs Python 3.11 to 3.14, with ssl and sqlite3. Name one: make PYTHON=PATH")
    print(f"Installing {lock} into {folder} with {python}", flush=True)
    try:
        create(folder, lock, python)
    except subprocess.CalledProcessError as error:
        sys.exit(f"Could not set up {folder}: `{' '.join(error.cmd)}` failed.")


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
