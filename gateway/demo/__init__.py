"""A real session in a scratch folder: an example server, the gateway and a scripted client."""
