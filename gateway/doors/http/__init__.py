"""The HTTP door, `gatewright serve`: MCP over Streamable HTTP, for many clients at once.

- `access` checks each request's Host, Origin, bearer token and rate before any route sees it.
- `endpoint` reads an MCP request. Protocol versions with a handshake go to `sessions`, and the stateless
  version to `stateless`.
- `clients` keeps each client's link to the servers. `upstreams` builds that link, with the gate in it.
- `streams` writes the response, as one JSON body or as server-sent events.
- `api` is the gate for agents that do not speak MCP, `status` has the probes and metrics, and `drain` is the
  graceful shutdown. `team` answers a team's laptops.

Start reading at `service`, which puts these together, then at `endpoint`.
"""
