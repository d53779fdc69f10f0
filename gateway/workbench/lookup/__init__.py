"""A tool by which an agent, or its harness, looks up what its own session really did."""
