"""A least-privilege policy, drawn from the calls in the log."""
