"""The limits on processes and memory under bubblewrap."""

import signal

import pytest

from gatewright.sandbox import (
    Limits,
    Profile,
)
from support.programs import require
from support.sandboxed import job, python, run, shell, unprivileged

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
MIB = 1 << 20


def test_the_process_limit_holds_for_root_too(user):
    script = "for n in 1 2 3 4 5 6 7 8 9; do sleep 30 & echo $n; done"
    confined = job(user, "sh", "-c", script, profile=Profile(limits=Limits(processes=4)))
    assert unprivileged(user, lambda: run(confined)).stdout.split() == ["1", "2", "3"]
    done = shell(user, f"{script}; sleep 5; echo outlived", profile=confined.profile)
    assert done.returncode != 0
    assert "outlived" not in done.stdout


@pytest.mark.parametrize(("threads", "fits"), [(3, True), (4, False)])
def test_the_process_limit_counts_threads_exactly(user, threads, fits):
    code = f"""import threading, time
for _ in range({threads}): threading.Thread(target=time.sleep, args=({0.3 if fits else 5},)).start()"""
    assert (python(user, code, profile=Profile(limits=Limits(processes=4))).returncode == 0) == fits


def test_the_memory_limit_stops_an_allocation_and_suits_node(user):
    limited = Profile(limits=Limits(memory=256 * MIB))
    assert "MemoryError" in python(user, f"bytearray({300 * MIB})", profile=limited).stderr
    assert run(job(user, require("node"), "-p", "6 * 7", profile=limited)).stdout == "42\n"
    hog = f"const kept = Buffer.alloc({270 * MIB}, 1); setTimeout(() => kept, 10000)"
    assert run(job(user, "node", "-e", hog, profile=limited)).returncode == 128 + signal.SIGKILL


def test_the_memory_limit_is_for_all_the_processes_together(user, anyone):
    hog = "sleep 10 | dd if=/dev/zero bs=24M count=1 2>/dev/null | sleep 10"
    confined = job(
        user, "sh", "-c", f"{hog} & {hog} & {hog}", profile=Profile(limits=Limits(memory=40 * MIB))
    )
    assert anyone(lambda: run(confined)).returncode == 128 + signal.SIGKILL
