"""Trains the bundled injection model. Nothing here is needed to run it, and none of it is in the wheel."""
