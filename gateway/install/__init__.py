"""Puts Gatewright into agent clients' settings, and checks the set-up.

- `clients/` is behind `install` and `uninstall`. Start at `clients/plans.py`.
- `instructions/` is behind `scan --installed`.
- `doctor/` is behind `doctor`. It reuses those plans: an edit that `install` would still make is a fault.
"""
