"""A log gives the same answer on many cores as on one."""

import multiprocessing
import os
import signal
import subprocess
import sys

import psutil
import pytest

from gatewright.audit import BadRecord, LogError, verify
from support.logs import checkpoint, rotate, write
from support.receipt_checks import die, reject_the_early_one_last, where

POOLED = """
import contextlib, sys, time
from gatewright.audit.verification import batches, workers
from gatewright.gateway.cli import main
from gatewright.gateway.cli.audit.evidence import findings
workers.POOL_FROM_BYTES, workers.cores, batches.BATCH_BYTES = 0, lambda: 2, 1
def stall(*_):
    print(flush=True)
    time.sleep(60)
findings.progress = lambda: contextlib.nullcontext(stall)
sys.exit(main(["audit", "verify"]))
"""


@pytest.fixture
def pool(monkeypatch):
    monkeypatch.setattr("gatewright.audit.verification.workers.POOL_FROM_BYTES", 0)
    monkeypatch.setattr("gatewright.audit.verification.workers.cores", lambda: 2)
    monkeypatch.setattr("gatewright.audit.verification.batches.BATCH_BYTES", 1000)


def test_a_small_log_starts_no_worker(tmp_path):
    write(tmp_path, 3)
    assert verify(tmp_path, check=where).counts == {"here": 3}


def test_workers_agree_with_one_process(tmp_path, request):
    write(tmp_path, 30)
    rotate(tmp_path)
    write(tmp_path, 30)
    kept, steps = [checkpoint(tmp_path, tmp_path / "kept")], []
    alone = verify(tmp_path, checkpoints=kept)
    request.getfixturevalue("pool")
    shared = verify(tmp_path, checkpoints=kept, check=where, progress=lambda *step: steps.append(step))
    assert shared == alone._replace(counts={"in a worker": 61})
    assert len(steps) > 10
    assert steps == sorted(steps)
    assert steps[-1][0] == steps[-1][1]


@pytest.mark.usefixtures("pool")
def test_the_first_bad_record_is_named_though_it_is_found_last(tmp_path):
    [segment] = write(tmp_path, 9)
    segment.with_name("0000000000000099.jsonl").touch()
    with pytest.raises(BadRecord, match="line 2, seq 2: it will not do"):
        verify(tmp_path, check=reject_the_early_one_last)


def test_the_hook_sees_no_receipt_whose_signature_failed(tmp_path):
    [segment], seen = write(tmp_path, 3), []
    segment.write_bytes(segment.read_bytes().replace(b'"number":1', b'"number":7'))
    with pytest.raises(BadRecord):
        verify(tmp_path, check=lambda fields: seen.append(fields["seq"]))
    assert seen == [1]


@pytest.mark.usefixtures("pool")
def test_a_dead_worker_is_an_error_and_no_verdict(tmp_path):
    write(tmp_path, 30)
    with pytest.raises(LogError, match="worker process ended"):
        verify(tmp_path, check=die)
    assert not multiprocessing.active_children()


@pytest.mark.parametrize("ending", ["ctrl-c", "killed"])
def test_workers_end_with_the_command(tmp_path, ending):
    write(tmp_path, 30)
    with subprocess.Popen(
        [sys.executable, "-c", POOLED],
        env={**os.environ, "GATEWRIGHT_HOME": str(tmp_path)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        command.stdout.readline()
        assert len(psutil.Process(command.pid).children()) >= 2
        os.killpg(command.pid, signal.SIGINT) if ending == "ctrl-c" else command.kill()
        _, errors = command.communicate(timeout=30)  # which waits for all who share the pipes
    if ending == "ctrl-c":
        assert (command.returncode, errors) == (130, b"")
