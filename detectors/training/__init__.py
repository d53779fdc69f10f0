"""Trains the bundled injection model. Nothing here is needed to run it, and none of it is in the wheel.

`corpus` loads and splits the rows, and `planting` puts injections into benign text. `screening` trains the
first stage, `encoder` the second, and `calibration` sets their thresholds. Start at `rounds`.
"""
