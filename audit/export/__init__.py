"""Exports receipts as JSON lines, CSV, OCSF or AIREP.

Start at `formats.exported`. `events` joins each call with its results, and each format converts those events.
"""
