"""Examines an MCP server in a sandbox, before anyone trusts it.

1. It gets a fake home (`decoy_home.py`) with *canaries*, credentials whose theft shows (`canaries.py`),
   and a proxy that connects to nothing (`recording_proxy.py`).
2. It runs under a system call tracer (`traced_run.py`) while every tool is called (`probing.py`).
3. That *evidence* is reduced to *observations* (`behaviour.py`, `text_findings.py`, `source_scan.py`).
4. The rules in `verdict.lp` weigh those against what each tool *claims* to do.
5. The report is signed into the log (`report.py`), with a sandbox profile (`least_profile.py`).

Start at `examination.py`.
"""
