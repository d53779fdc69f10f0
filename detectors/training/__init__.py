"""Trains the bundled injection model. Nothing here is needed to run it, and none of it is in the wheel.

`corpus` loads and splits the rows, and `planting` puts injections into benign text. `screening` trains the
first stage. For the second, the `encoder`, `sampling` cuts passages, `fitting` learns from them and `export`
saves the result. `calibration` sets the thresholds of both. Start at `rounds`.
"""
