"""The ways in. A door does the I/O for one transport, and has no rules of its own."""
