"""What an operator sees of the gates: Prometheus metrics, and OpenTelemetry traces and logs."""
