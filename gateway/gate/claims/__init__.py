"""Compares what an agent says that it did with its session's receipts.

- A *claim* is a plain statement that the tests, the build or the linter passed, or that something was
  committed, pushed or sent (`statements.py`).
- A *step* is a recorded call, with what it did and what it might have done (`steps.py`, `commands.py`).
- A *discrepancy* is a claim that no step could bear out (`comparison.py`).

A false accusation is worse than a miss, so every doubt ends in silence. Start at `check.ClaimCheck`.
"""
