"""What a large policy costs to load and to decide, against a small one of the same kind.

    python benchmarks/large_policy.py [--rules 1000 10000] [--only mix]

All times are processor time, and include that of the process that tries ASP files out. `hit` repeats a few
calls. `varied` is a stream of different calls, spread over all the rules, from a cold start. `miss` is that
stream with the solver's memos emptied before each call, so that clingo runs every time.
"""

import argparse
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from gatewright.policies import Action, Call, Policy, Session

SMALL, CALLS, ROUNDS = 10, 5000, 10

Request = tuple[str, dict[str, Any]]
Stream = list[tuple[Action, Session]]


class Kind(NamedTuple):
    rule: Callable[[int], str]
    call: Callable[[int], Request]  # one that concerns the rule of that number
    default: str = "allow"
    asp: str = ""
    calls: int = CALLS


def mixed_rule(n: int) -> str:
    return [
        f"deny: {{tool: tool{n}}}",
        f"deny: {{path: /data/d{n}/**}}, unless: {{effect: read, path: /data/d{n}/README}}",
        f"ask: {{host: '*.h{n}.example'}}",
        f"deny: {{command: prog{n} push}}",
        f"ask: {{tool: tool{n}, args: {{amount: {{gt: 100}}}}}}",
        f"deny: {{tool: tool{n}, args: {{note: {{regex: 'drop +t{n}'}}}}}}",
        f"allow: {{tool: tool{n}, args: {{note: {{eq: ok}}}}}}",
        f"ask: {{session: untrusted, effect: write, path: /data/d{n}/**}}",
        f"deny: {{tool: tool{n}}}, unless: {{did: check{n}}}",
        f"allow: {{effect: read, path: /data/d{n}/**}}",
    ][n % 10]


def mixed_call(n: int) -> Request:
    path = f"/data/d{n}/{random.choice(['README', f'f{random.random()}'])}"
    special: dict[int, Request] = {
        1: ("read_file", {"path": path}),
        2: ("fetch", {"url": f"https://www.h{n}.example/"}),
        3: ("run", {"command": f"prog{n} push"}),
        7: ("write_file", {"path": path, "content": "x"}),
        9: ("read_file", {"path": path}),
    }
    note = random.choice(["ok", f"drop t{n}"])
    return special.get(n % 10, (f"tool{n}", {"amount": random.randrange(200), "note": note}))


def argument_test(n: int) -> str:
    tests = [f"account: a{n}", f"note: {{regex: 'drop +t{n}\\b'}}", f"amount: {{gt: {n}, lt: {n + 2}}}"]
    return f"args: {{{tests[n % 3]}}}"


def payment(n: int) -> Request:
    return "pay", {"account": f"a{n}", "note": f"please drop t{n} now", "amount": n + 1}


def reading(n: int) -> Request:
    return "read_file", {"path": f"/data/d{n}/f{random.random()}"}


ASP = 'deny("untested") :- tool("deploy"), not did("test"). ask("leak") :- effect(send), session(secret).'
KINDS = {
    "mix": Kind(mixed_rule, mixed_call),
    "mix, default deny": Kind(mixed_rule, mixed_call, "deny"),
    "mix with ASP": Kind(mixed_rule, mixed_call, asp=ASP),
    "mix, ASP on any name": Kind(mixed_rule, mixed_call, asp='deny("x") :- tool(T), did(T).', calls=200),
    "paths allowed": Kind(lambda n: f"allow: {{path: /data/d{n}/**}}", reading, "deny"),
    "paths anywhere": Kind(lambda n: f"deny: {{path: '**/d{n}/*'}}", reading),
    "args of one tool": Kind(lambda n: f"deny: {{tool: pay, {argument_test(n)}}}", payment),
    "args of any tool": Kind(lambda n: f"deny: {{{argument_test(n)}}}", payment),
    # In these two a call's facts, and so its receipt, name half of the rules or all of them.
    "half of all fire": Kind(lambda n: f"deny: {{args: {{amount: {{gt: {n}}}}}}}", payment, calls=20),
    "paths of one tool": Kind(lambda n: f"deny: {{tool: read_file, path: /data/d{n}/**}}", reading),
}


def processor_time() -> float:
    children = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())
    return float(time.process_time() + children)


def load(kind: Kind, rules: int, folder: Path) -> tuple[Policy, float]:
    lines = [f"  - {{id: r{n}, {kind.rule(n)}}}\n" for n in range(rules)]
    (folder / "extra.lp").write_text(kind.asp)
    head = f"version: 1\ndefault: {kind.default}\nasp: [{'extra.lp' if kind.asp else ''}]\nrules:\n"
    (folder / "policy.yaml").write_text(head + "".join(lines))
    start = processor_time()
    policy = Policy(str(folder / "policy.yaml"), folder / "home")
    return policy, processor_time() - start


def stream(policy: Policy, kind: Kind, rules: int, count: int) -> Stream:
    sessions = [Session(), Session(labels=frozenset({"untrusted"}), did=frozenset({"s/check8"}))]
    numbers = (random.randrange(rules // 10) * 10 + n % 10 for n in range(count))
    calls = [Call("tools/call", "s", *kind.call(number)) for number in numbers]
    return [(policy.reduce(call), random.choice(sessions)) for call in calls]


def microseconds(policy: Policy, calls: Stream, *, forget: bool = False) -> float:
    memos = [memo for memo in vars(policy._solver).values() if hasattr(memo, "cache_clear")]
    answers = [memo for memo in memos if memo.cache_parameters()["maxsize"] > 1000]
    start = time.process_time()
    for action, session in calls:
        for memo in answers if forget else ():
            memo.cache_clear()
        policy.decide(action, session)
    return (time.process_time() - start) / len(calls) * 1e6


def measure(kind: Kind, sizes: list[int]) -> list[tuple[float, dict[str, float]]]:
    """The sizes take turns, so that a busy moment of the machine falls on all of them."""
    random.seed(0)
    with tempfile.TemporaryDirectory() as folder:
        loaded = [load(kind, rules, Path(folder)) for rules in sizes]
    streams = [stream(policy, kind, n, kind.calls) for (policy, _), n in zip(loaded, sizes, strict=True)]
    runs = [(policy, calls) for (policy, _), calls in zip(loaded, streams, strict=True)]
    step = kind.calls // ROUNDS
    varied = [[microseconds(p, calls[n : n + step]) for p, calls in runs] for n in range(0, kind.calls, step)]
    hit = [[microseconds(p, calls[-min(step, 100) :]) for p, calls in runs] for _ in range(ROUNDS)]
    miss = [
        [microseconds(p, calls[: min(step, 30)], forget=True) for p, calls in runs] for _ in range(ROUNDS)
    ]
    ways: dict[str, tuple[list[list[float]], Callable[[list[float]], float]]]
    ways = {"hit": (hit, min), "varied": (varied, statistics.fmean), "miss": (miss, min)}
    return [
        (seconds, {way: summary([turn[n] for turn in turns]) for way, (turns, summary) in ways.items()})
        for n, (_, seconds) in enumerate(loaded)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", type=int, nargs="+", default=[1000])
    parser.add_argument("--only", default="", help="the kinds of policy whose names hold this")
    options = parser.parse_args()
    measure(KINDS["mix"], [SMALL])  # imports and caches that the first policy alone would pay for
    for name, kind in KINDS.items():
        if options.only not in name:
            continue
        sizes = [SMALL, *options.rules]
        results = measure(kind, sizes)
        small = results[0][1]
        for rules, (seconds, times) in zip(sizes, results, strict=True):
            cells = [f"{key} {each:7.1f} us {each / small[key]:5.1f}x" for key, each in times.items()]
            print(f"{name:20} {rules:6} rules  load {seconds:6.3f} s  {'  '.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
