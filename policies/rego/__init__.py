"""Runs the Rego of a policy: embedded as Wasm, or on an OPA server."""
