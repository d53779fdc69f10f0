"""The gateway: every way in, the one gate behind them, and the commands.

A *door* turns a protocol's message into a `Call`. The *gate* decides the call and signs a *receipt*. When the
result comes back, the door hands it to the gate, which inspects it before the model sees it.

The folders are layers, and each imports only those below it. Start reading at `gate/gate.py`.

    cli/                        the commands, and the demo
    agent/                      a whole client in a sandbox
    console/  install/  vet/    the web page; clients' settings and `doctor`; examining a server
    workbench/                  policy tests, explanations, replay, suggestions, the receipt lookup
    doors/                      stdio, http, hooks, egress and api, none of which imports another
    links/                      streams of MCP frames, and what drives a relay
    confinement/  telemetry/    sandbox profiles and jobs; metrics and traces
    mcp/                        the protocol, with no I/O
    gate/                       deciding calls, approvals, inspecting results, taint tracking
    storage/                    state, the fleet, checkpoints
    system/                     settings, diagnostics, identity, processes, signals
"""
