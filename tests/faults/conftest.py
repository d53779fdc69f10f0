from contextlib import ExitStack, closing

import pytest

from support.faulty import Run, Serve


@pytest.fixture(params=[Run, Serve], ids=["run", "serve"])
def door(request):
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
