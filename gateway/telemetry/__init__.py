"""What an operator sees of the gates: Prometheus metrics, and OpenTelemetry traces and logs.

Each is an `Observer` of the gate, and changes no decision.

- `metrics` is what `/metrics` shows. `egress_counts` adds to it from the egress doors' processes.
- `tracing` makes the spans and log records. `choice` turns it on from the `OTEL_` variables, `export` sends
  it, and `traceparent` joins it to a client's trace.

Start reading at `metrics`.
"""
