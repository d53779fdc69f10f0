"""The hook door: a client runs `gatewright hook` before and after each tool, and on each prompt."""

CLIENT_WAIT_SECONDS = 60
"""How long clients are told to wait for the hook. Some then let the tool run, so it gives up sooner."""
