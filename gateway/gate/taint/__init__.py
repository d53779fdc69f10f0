"""Taint tracking: what a session has read, and what that means for its next call.

- Each text has an *origin* (`origin.py`): the user, the project or a stranger.
- `reader.py` cuts a text into *passages*, and `requests.py` tells which of them ask for something. A session
  remembers those as keyed digests of their words, with a short masked quote (`memory.py`).
- A call that has a *consequence* beyond the project has *values*: addresses, names, packages (`values.py`).
- `tracing.py` looks those values up. Its answers are flags on the call, and the passages behind them are the
  *evidence* that a question shows. The flags come from `from_request.py`, `private_data.py`, `outbound.py`
  and `after_finding.py`, which all ask `vouching.py` what the user stands behind.
- `hops.py` follows a value into files and remotes, and `starts.py` tells when a call sets one going.

Start at `tracker.py`.
"""
