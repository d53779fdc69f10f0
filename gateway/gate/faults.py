"""Reports an error that stopped a check, without repeating anything that the agent or a server wrote."""

from gatewright.audit import LogError
from gatewright.detectors import mask
from gatewright.gateway.storage.state import StateError
from gatewright.gateway.system import diagnostics
from gatewright.policies import UndecidableError

_EXPECTED = (UndecidableError, LogError, StateError)


def cause_of(error: Exception) -> str:
    """An unexpected error's message could hold anything, so only its type is given."""
    if isinstance(error, _EXPECTED):
        return mask(str(error))
    return f"an internal error ({type(error).__name__})"


def report_fault(event: str, error: Exception, **fields: object) -> str:
    """Logs the error, with its stack frames if it is unexpected. Returns its cause, for a refusal."""
    cause = cause_of(error)
    if isinstance(error, _EXPECTED):
        diagnostics.warn(event, **fields, cause=cause)
    else:
        diagnostics.log_internal_error(event, error, **fields, cause=cause)
    return cause
