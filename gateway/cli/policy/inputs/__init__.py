"""Reads what the `policy` commands work on: the policy, the known tools and a typed call."""
