"""A profile and a command in, a confined process out."""

from sandbox.choice import backends_here, confine
from sandbox.job import Egress, Job, Launch, SandboxError
from sandbox.profile import Limits, Profile

__all__ = ["Egress", "Job", "Launch", "Limits", "Profile", "SandboxError", "backends_here", "confine"]
