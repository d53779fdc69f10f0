"""Lets programs use secrets, and keeps them from the model, from strangers and from the log.

- A `Secret` is known by its shape, by the variable or env file that holds it (`local.py`), or because the
  session has read it (`seen.py`, `leaks.py`). `contents.py` finds those in what a command reads or sends.
- In a result, a secret is replaced by a *placeholder*, unless a service handed it out for use with itself
  (`hiding.py`). `showing.py` finds the calls whose result could not be treated so.
- A secret may go to its *own service* (`services.py`) and to this machine. `leaving.py` judges the rest.

Start at `guard.py`.
"""
