"""SIGKILL at random moments, while several gateways share one home and its log keeps changing segment."""

import http.client
import random
import secrets
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from gatewright import audit
from support.faulty import KILLS, SEED, Run, Serve, allowed_marks, marks
from support.user import User

# The limit makes each call write to the state too.
POLICY = "extends: balanced\nlimits: [{id: calls, max: 1000000, per: session}]"
KILLS_A_HOME = 10  # each kill verifies the whole log, so it is kept short


def load(gateway, stop, chance):
    """Returns how many calls were answered. Only the killed gateway may fail one."""
    answered = 0
    while not stop.is_set():
        try:
            reply = gateway.call(
                "get_note", mark=f"m{secrets.token_hex(5)}", pad="." * chance.randrange(3000)
            )
        except (OSError, IndexError, http.client.HTTPException):
            reply = None
        if reply is None:
            assert gateway.process.wait(5) == -9
            break
        assert reply["result"]["content"][0]["text"] == "done", reply
        answered += 1
    return answered


def kill_one(gateways, victim, chance):
    stop = threading.Event()
    with ThreadPoolExecutor(len(gateways)) as pool:
        loads = [pool.submit(load, gateway, stop, random.Random(chance.random())) for gateway in gateways]
        time.sleep(chance.uniform(0.01, 0.12))
        victim.process.kill()
        time.sleep(0.02)  # the others carry on from whatever it left
        stop.set()
    victim.process.wait()
    victim.close()
    return sum(each.result() for each in loads)


def started(door, user, policy):
    gateway = door(user, policy)
    assert gateway.rules("get_note") is None
    return gateway


def test_no_call_that_a_server_received_lacks_its_receipt(record_property):
    chance, totals = random.Random(SEED), Counter()
    for done in range(0, KILLS, KILLS_A_HOME):
        with User() as user:
            user.env["GATEWRIGHT_SEGMENT_BYTES"] = "16384"
            policy = user.policy(POLICY)
            # One dies as it starts, perhaps while it makes the keys, the log or the state.
            early = Run(user, policy)
            while not user.state.exists():
                time.sleep(0.001)
            time.sleep(chance.uniform(0, 0.15))
            early.process.kill()
            early.close()
            gateways = [started(door, user, policy) for door in (Serve, Run, Run)]
            for number in range(done, min(KILLS, done + KILLS_A_HOME)):
                victim = gateways[place := number % len(gateways)]
                totals.update(answered=kill_one(gateways, victim, chance), kills=1)
                assert marks(user) <= allowed_marks(user)
                audit.verify(user.state)
                gateways[place] = started(type(victim), user, policy)
            for gateway in gateways:
                gateway.close()
            assert user.cli("audit", "verify", "--replay").returncode == 0
            assert marks(user) <= allowed_marks(user)
            log = audit.verify(user.state)
            totals.update(received=len(marks(user)), segments=log.segments, torn_lines=log.recoveries)
            totals.update(kills_at_start=1)
    assert totals["received"] >= totals["answered"] > 0
    for name, count in totals.items():
        record_property(name, count)
