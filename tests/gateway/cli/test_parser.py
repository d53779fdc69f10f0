import shlex
import subprocess
import sys

import pytest

from gatewright.gateway.cli import main
from gatewright.gateway.cli.parsing.help_text import EXAMPLES
from gatewright.gateway.cli.parsing.parser import build, parse


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("audti", "Did you mean `gatewright audit`?"),
        ("verify", "Did you mean `gatewright audit verify`?"),
        ("audit lgo", "Did you mean `gatewright audit log`?"),
        ("audit log --verdcit deny", "Did you mean `--verdict`?\nSee `gatewright audit log --help`."),
        ("session list --js", "there is no option '--js'"),
        ("session show", "this needs NAME"),
        ("audit show x", "SEQ: takes a whole number"),
        ("doctor now", "'now' is one argument too many"),
        ("-- npx notes", "`run` is missing"),
        ("run -y notes", "put it after `--`"),
        ("run notes --policy strict", "--policy could be Gatewright's or notes's"),
        ("exec make --sandbox=build.yaml -- test", "--sandbox could be"),
        ("\x1b[2J", "\\x1b[2J"),
    ],
)
def test_a_mistake_is_answered_with_what_was_meant(typed, answer, capsys):
    assert main(typed.split()) == 2
    assert answer in capsys.readouterr().err


@pytest.mark.parametrize(
    "typed", ["run -- notes --policy x", "run --name n -- notes --name m", "run notes -y"]
)
def test_what_is_plainly_the_commands_is_left_to_it(typed):
    options = parse(typed.split())
    assert (options.policy, options.command[-1]) == (None, typed.split()[-1])


@pytest.mark.parametrize("words", [[], ["help"], ["audit"], ["session"]])
def test_a_missing_command_gets_the_list(words, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(words)
    assert "COMMAND --help` tells more" in capsys.readouterr().err


def test_every_command_and_option_is_explained():
    for command in build().walk():
        assert command.description[1:20] in command.format_help()
        assert [each.dest for each in command._actions if not (each.help or command.commands)] == []


def test_every_example_parses():
    for command, examples in EXAMPLES.items():
        for example in examples:
            assert parse(shlex.split(f"{command} {example.partition(' > ')[0]}")).handler


def test_only_the_named_command_is_imported():
    program = "import sys, gatewright.gateway.cli.parsing.parser as p\n"
    program += "p.parse(['run', '--', 'x']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {
        "shtab",
        "gatewright.gateway.cli.parsing.help_text",
        "gatewright.gateway.cli.serve",
    }.intersection(loaded)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("appr", {"approvals"}),
        ("audit ver", {"verify", "verify-proof"}),
        ("audit log --verdict d", {"deny"}),
        ("run --policy mi", {"mine.yaml"}),
    ],
)
def test_bash_completes(typed, offered, capsys, tmp_path):
    (tmp_path / "mine.yaml").touch()
    assert main(["completion", "bash"]) == 0
    tab = f"COMP_WORDS=(gatewright {typed}); COMP_CWORD={len(typed.split())}; _shtab_gatewright"
    script = f'{capsys.readouterr().out}\n{tab}\necho "${{COMPREPLY[@]}}"'
    done = subprocess.run(["bash"], input=script, cwd=tmp_path, capture_output=True, text=True)
    assert set(done.stdout.split()) == offered
