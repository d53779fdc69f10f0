from contextlib import ExitStack, closing

import pytest

from support.faulty import IS_LONG, Run, Serve


@pytest.fixture(params=[Run, Serve] if IS_LONG else [Run], ids=lambda door: door.__name__.lower())
def door(request):
    """For faults that the two meet in the same code."""
    return request.param


@pytest.fixture
def start(user):
    """Starts a gateway of the given kind under a policy's body."""
    with ExitStack() as stack:
        yield lambda door, policy="extends: balanced": stack.enter_context(
            closing(door(user, user.policy(policy)))
        )


@pytest.fixture
def site_code(user):
    """Has each gateway that is started afterwards run this code first."""

    def install(code):
        user.env["PYTHONPATH"] = str(user.write("site/sitecustomize.py", code).parent)

    return install
