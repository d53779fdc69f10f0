"""Runs a command in a sandbox.

- A `Profile` says what a program may touch, and a `Job` adds its command, folder and environment.
- A *back end* turns a job into a `Launch`: the command line that starts it confined (`backends`).
- `staging` holds a program's writes back for review, and `tracing` reports what it did.

Start at `job`, then `backend_choice.confine`.
"""

from typing import TYPE_CHECKING

from gatewright._exports import lazy_exports
from gatewright.sandbox.backend_choice import backends_here, choose_backend, confine, try_out
from gatewright.sandbox.job import Egress, Job, Launch, Placement, SandboxError
from gatewright.sandbox.profile import BackendName, Limits, Profile

# The rest is imported on first use, which keeps a hook's start short.
if TYPE_CHECKING:
    from gatewright.sandbox.forwarding import PROXY_PORT
    from gatewright.sandbox.git import GitSetting, git_setting_text, git_settings, portable_settings
    from gatewright.sandbox.paths import within
    from gatewright.sandbox.placeholders import release_placeholder
    from gatewright.sandbox.staging import (
        Change,
        Entry,
        Overlay,
        commit_changes,
        make_readable,
        open_file,
        refused_changes,
        remove_tree,
        without_refused,
    )
    from gatewright.sandbox.tracing import Event, events, traced
else:
    __getattr__ = lazy_exports(
        __name__,
        {
            "forwarding": "PROXY_PORT",
            "git": "GitSetting git_setting_text git_settings portable_settings",
            "paths": "within",
            "placeholders": "release_placeholder",
            "staging": (
                "Change Entry Overlay commit_changes "
                "make_readable open_file refused_changes remove_tree without_refused"
            ),
            "tracing": "Event events traced",
        },
    )
