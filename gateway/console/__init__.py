"""The local web page: what agents did, why, and what waits for a person."""
