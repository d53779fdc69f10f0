"""The agents on this machine: where they keep their servers and hooks, and how those files are edited."""
