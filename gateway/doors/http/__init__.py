"""The HTTP door: Streamable HTTP in both protocol eras, for many clients at once."""
