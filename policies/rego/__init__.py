"""Runs a policy's Rego: embedded as Wasm, or on an OPA server.

An *engine* takes a call's `input` document, and returns the ids of the `deny` and `ask` rules that fire.
Rego can only tighten a verdict, and an error in it refuses the call.

Start with `engines.py`. `embedded.py` and `remote.py` are the two engines, and `document.py` is their input.
"""
