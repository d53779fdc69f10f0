"""The exceptions that every package shares."""


class GatewrightError(Exception):
    """The base class of every exception that Gatewright defines."""


class UsageError(GatewrightError):
    """Bad usage or configuration. The message names the cause and any fix. A command exits with status 2."""
