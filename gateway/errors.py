"""The failure that the command line reports with exit status 2."""


class UsageError(Exception):
    """Bad usage or configuration. The message names the cause and, where there is one, the fix."""
