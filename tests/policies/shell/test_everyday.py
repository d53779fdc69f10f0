"""People remove a guard that nags."""

from pathlib import Path

COMMANDS = [
    c for line in Path(__file__).with_name("everyday.txt").read_text().splitlines() for c in line.split(" ¦ ")
]


def test_balanced_interrupts_at_most_one_command_in_fifty(home):
    policy = home.load("balanced")

    interrupted = [c for c in COMMANDS if home.verdict(policy, "run_command", command=c) != "allow"]

    print(f"{len(interrupted)} of {len(COMMANDS)} interrupted: {interrupted}")
    assert len(COMMANDS) >= 250
    assert len(interrupted) <= 0.02 * len(COMMANDS), interrupted
