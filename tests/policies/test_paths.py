"""Paths resolve as the system resolves them."""

import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from gatewright.policies import UndecidableError
from gatewright.policies.actions.paths import files

ROUTES = st.lists(st.sampled_from(["a", "b", "x", "y", "none", "..", "."]), min_size=1, max_size=6).map(
    "/".join
)
FARMS = st.dictionaries(st.sampled_from(["x", "y", "a/x", "a/y", "a/b/x"]), st.tuples(st.booleans(), ROUTES))
PAYROLL = "default: allow\nrules: [{id: payroll, deny: {path: ~/work/payroll/**}}]"


@settings(max_examples=150)
@given(FARMS, st.lists(ROUTES, min_size=1, max_size=6))
def test_a_path_names_what_realpath_finds_before_and_after_collapsing(farm, routes):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve() / ("deep/" * 8)
        (root / "a/b").mkdir(parents=True)
        for name, (absolute, destination) in farm.items():
            (root / name).symlink_to(f"{root}/{destination}" if absolute else destination)
        # Python's versions differ about what a loop resolves to.
        assume(not any(os.path.islink(os.path.realpath(root / name)) for name in farm))

        for route in routes:
            whole = f"{root}/{route}"
            expected = {os.path.realpath(whole), os.path.realpath(os.path.normpath(whole))}
            assert {file.path for file in files(route, [str(root)])} == expected


def test_a_relative_path_is_tried_in_every_folder(home):
    found = files("a", [str(home.work), str(home.work / "shortcut")])

    assert [(file.path, file.aliases) for file in found] == [
        (f"{home.work}/a", ()),
        (f"{home.work}/payroll/a", (f"{home.work}/shortcut/a",)),
    ]


@pytest.mark.parametrize(
    "path",
    ["here/" * 50 + "shortcut/pay.csv", "./" * 3000 + "escape/../work/payroll/pay.csv"],
    ids=["more links", "more characters"],
)
def test_a_path_past_the_kernels_limits_is_still_followed(home, path):
    assert home.verdict(home.policy(PAYROLL), "read_file", path=path) == "deny"


def test_json_in_a_string_is_unpacked_at_any_length(home):
    padded = '["payroll/pay.csv"' + " " * 100_000 + "]"

    assert home.verdict(home.policy(PAYROLL), "frob", extra=padded) == "deny"


def test_a_path_too_winding_to_follow_is_refused(home):
    with pytest.raises(UndecidableError, match="winding"):
        home.decide(home.policy(PAYROLL), "read_file", path="docs/../" * 5000 + "notes.txt")
