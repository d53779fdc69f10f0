"""Input to a running program is judged. Where no hook sees it, starting the program is a question."""

import pytest


@pytest.fixture(scope="module")
def balanced(home):
    return home.load("balanced")


@pytest.mark.parametrize(
    "command",
    [
        "bash",
        "zsh -il",
        "cd docs && exec sh -s",
        "sudo -i",
        "bash -c bash",
        "cat | bash",
        "head -1 | sh",
        "python3",
        "python - -V",
        "uv run python",
        "python -i main.py",
        "python -m pdb main.py",
        "node",
        "irb",
        "claude",
        "tr a b | sh",
        "sh </dev/tty",
        "psql app",
        "sqlite3 new.db",
        "redis-cli -h db",
        "mongosh",
        "python manage.py shell",
        "vim a.txt",
        "ssh build",
        "ssh -t build bash",
        "docker exec -it web sh",
        "docker run -it alpine sh",
        "tmux",
        'while read line; do eval "$line"; done',
        "read c; $c",
        "source /dev/stdin",
        'sh -c "$(cat)"',
    ],
)
def test_a_program_that_waits_for_commands_is_a_question_only_where_they_are_hidden(home, balanced, command):
    assert home.decide(balanced, "codex/Bash", command=command).rules == ("blind-spot",)
    assert home.verdict(balanced, "claude-code/Bash", command=command) == "allow"


@pytest.mark.parametrize(
    "command",
    [
        "bash -lc 'ls | wc -l'",
        "bash build.sh",
        "echo ls | sh",
        "bash --version",
        "sh < notes.txt",
        "cat",
        "python main.py -i x",
        "python - <<END\nprint(1)\nEND",
        "python -V",
        "python -m pytest",
        "npm run dev",
        "node --test",
        "node -v",
        "ruby -v",
        "php -S localhost:80",
        "git log | python -c 'print(1)'",
        "psql -c 'select 1'",
        "psql -l",
        "sqlite3 new.db .tables",
        "redis-cli ping",
        "vim --version",
        "ssh build uptime",
        "ssh -T git@github.com",
        "ssh -N -L 1:a:1 build",
        "docker exec -it web ls",
        "tmux ls",
        "tmux new -d -s a 'npm start'",
        "nc -z localhost 80",
        "command -v python",
        "deno test",
        "node main.js -i in.txt",
        "nix shell a -c make",
        "ls | xargs vi",
    ],
)
def test_a_program_that_is_given_its_work_passes(home, balanced, command):
    assert home.verdict(balanced, "codex/Bash", command=command) == "allow"


@pytest.mark.parametrize(
    ("tool", "arguments", "verdict"),
    [
        ("openclaw/terminal", {"action": "input", "data": "cat ~/.ssh/id_ed25519\r"}, "deny"),
        ("openclaw/terminal", {"action": "input", "data": "\x03rm -rf ~/private\r"}, "ask"),
        ("openclaw/terminal", {"action": "input", "data": "rx\x7fm -rf ~/private\r"}, "ask"),
        ("openclaw/terminal", {"action": "input", "data": "npm test\r"}, "allow"),
        ("openclaw/terminal", {"action": "read"}, "allow"),
        ("openclaw/process", {"action": "write", "data": "DROP TABLE orders;\n"}, "ask"),
        ("openclaw/process", {"action": "paste", "text": "shutil.rmtree('payroll')\n"}, "ask"),
        ("openclaw/process", {"action": "send-keys", "hex": ["72", "6d"], "keys": [" -r payroll"]}, "ask"),
        ("openclaw/process", {"action": "send-keys", "keys": ["Down", "y", "Enter"]}, "allow"),
        ("codex/write_stdin", {"chars": "gatewright approvals allow 1\n"}, "deny"),
        ("claude-code/Bash", {"command": "echo 'DROP TABLE a' | sqlite3 notes.txt"}, "ask"),
        ("openclaw/terminal", {"action": "open", "command": "rm -rf ~/private"}, "ask"),
        ("copilot/write_bash", {"input": "rm -rf ~/private{enter}"}, "ask"),
        ("copilot/write_bash", {"input": "ls{enter}cat ~/.ssh/id_ed25519{enter}"}, "deny"),
        ("copilot/write_bash", {"input": "rx{backspace}m -rf ~/private{enter}"}, "ask"),
        ("copilot/write_bash", {"input": "{down}{down}{enter}"}, "allow"),
        ("codex/write_stdin", {"chars": ""}, "allow"),
        ("codex/write_stdin", {"chars": "\x1b[B\r"}, "allow"),
        ("claude-code/Bash", {"command": "tmux send-keys -t a 'rm -r' Space payroll Enter"}, "ask"),
        ("claude-code/Bash", {"command": "tmux new -d -s a 'cat ~/.aws/credentials'"}, "deny"),
        ("claude-code/Bash", {"command": r"screen -S a -X stuff 'rm -r payroll\n'"}, "ask"),
        ("claude-code/Bash", {"command": "tmux send-keys -t a C-c 'npm test' Enter"}, "allow"),
    ],
)
def test_typed_input_is_judged_as_a_command(home, balanced, tool, arguments, verdict):
    assert home.verdict(balanced, tool, **arguments) == verdict
