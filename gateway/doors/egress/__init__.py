"""The egress door: each HTTP request is a call for the gate. Only `front` imports mitmproxy."""
