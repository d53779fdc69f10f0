"""The local web page: what agents did, why, and what waits for a person.

- `guard.py` authenticates every request, with the secrets in `access_tokens.py`.
- `app.py` routes it to a function in `pages/`, whose values fill a template (`rendering.py`).
- Pages read the logs through `receipts.py`, which gives each receipt as an `Entry`.
- A template asks the state about what it shows through `lookups.py`.

All that a page shows may have been written by an attacker, so it is always escaped. Start at `app.py`.
"""
