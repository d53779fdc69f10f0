"""The egress door: an HTTP proxy that puts each outgoing request before the gate, against exfiltration.

- `proxy` speaks HTTP and TLS to the program, with certificates from `authority`. Only it imports mitmproxy.
- `door` turns each request into a call (`calls`) and has the gate decide it.
- `reach` is the SSRF guard, built on the allowlist and the address checks in `hosts`. `upstream` connects
  only to the addresses that it passed.
- `secrets` swaps placeholders for real values on the way out, and back again in the response.
- `model` relays the requests of an agent to its own model, whose address and credential `logins` finds.
- `launch` and `child` run the door as a process beside a sandbox.

Start reading at `door`.
"""
