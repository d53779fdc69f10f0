"""Whatever real bash runs was recognised, or the script is opaque. Only stand-ins are on its PATH."""

import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatewright.policies.actions.effects import Effects
from gatewright.policies.actions.shell import reduce_shell

# The table takes any word of these for data, so nothing but the script's syntax makes it opaque.
STAND_INS = ("whoami", "uname", "nproc")
TRAPS = [
    "nproc <<E\n`whoami a`\nE",
    "nproc <<E\n  $(whoami a)\nE",
    "nproc <<-E\n\tx\n\tE\nwhoami a",
    "nproc <<E | uname && whoami a\nx\nE",
    "nproc <<E\nE\\\n\nwhoami a\nE",
    "nproc \\ #; whoami a",
    "who\\\nami a",
    "nproc\n\\whoami a",
    "nproc `uname` `whoami a`",
    "nproc | uname | nproc\nwhoami a && uname >f b",
    "x='whoami a'; $x",
    "{whoami,a}",
    "nproc ${x:-$(whoami a)}",
    "nproc $(case a in a) whoami a;; esac)",
    "nproc a#b; whoami a",
    "nproc \r#; whoami a",
]
FRAGMENTS = [
    *STAND_INS,
    *" ;\n|'\"`\\#(){},a",
    " ",
    " ",
    "&&",
    "||",
    "$(",
    "$x",
    "x=",
    "\\\n",
    "<<E\n",
    "\nE\n",
    ">f",
]
WORDS = st.sampled_from(
    ["a", "'b c'", '"$x"', "$x", "a\\ b", "{a,b}c", "$'\\x61'", "''", "a#", "{1..3}", "2>f", '"\\a"']
)
SIMPLE = st.builds(
    lambda name, words: " ".join([name, *words]), st.sampled_from(STAND_INS), st.lists(WORDS, max_size=3)
)
FORMS = [
    *(
        "A; B",
        "A\nB",
        "A && B",
        "A || B",
        "A | B",
        "( A ); B",
        "{ A; } >f; B",
        "x='p q'; A; x=r; B",
        "A # c\nB",
    ),
    *("if A; then B; fi", "for x in m n; do A; done; B", 'y="$( A )"; B', "case a in a) A;; esac; B"),
]
SCRIPTS = st.recursive(
    SIMPLE,
    lambda inner: st.builds(
        lambda form, a, b: form.replace("A", a).replace("B", b), st.sampled_from(FORMS), inner, inner
    ),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def compare(tmp_path_factory):
    root, bash = tmp_path_factory.mktemp("bash"), shutil.which("bash")
    for folder in ("bin", "work", "ran"):
        (root / folder).mkdir()
    for name in STAND_INS:
        (root / "bin" / name).write_text(f'#!/bin/sh\nprintf "%s\\0" {name} "$@" > "{root}/ran/$$"\n')
        (root / "bin" / name).chmod(0o755)

    def run(script):
        """What bash ran, what was recognised, and whether the script is opaque."""
        environment = {"PATH": str(root / "bin"), "HOME": str(root)}
        subprocess.run(
            [bash, "--norc", "-c", script],
            cwd=root / "work",
            env=environment,
            input=b"",
            capture_output=True,
            timeout=30,
        )
        ran = set()
        for record in (root / "ran").iterdir():
            ran.add(tuple(record.read_bytes().decode().split("\0")[:-1]))
            record.unlink()
        reduce_shell(script, effects := Effects((str(root / "work"),), (), declared=False))
        return ran, {effect.command for effect in effects.found}, "opaque" in effects.kinds()

    return run


@pytest.mark.parametrize("script", TRAPS)
def test_a_command_hidden_in_a_trap_is_recognised(compare, script):
    ran, recognised, _ = compare(script)

    assert ("whoami", "a") in ran & recognised


@settings(max_examples=200, derandomize=True, deadline=None)
@given(SCRIPTS)
def test_well_formed_scripts_are_recognised_word_for_word(compare, script):
    ran, recognised, _ = compare("x=s; " + script)

    assert ran
    assert ran <= recognised


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=10).map("".join))
def test_any_script_is_recognised_or_opaque(compare, script):
    ran, recognised, opaque = compare(f"x=s; uname {script}")

    assert opaque or ran <= recognised
