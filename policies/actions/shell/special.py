"""Handlers for the programs whose arguments `programs.yaml` cannot describe."""

import os
import re
from collections.abc import Callable

from msgspec.structs import replace

from gatewright.policies.actions.effects import FileChange
from gatewright.policies.actions.loss.commands import of_command
from gatewright.policies.actions.shell import (
    batches,
    builtins,
    clients,
    credentials,
    data_flow,
    git,
    nested,
    terminals,
    transfers,
)
from gatewright.policies.actions.shell.invocation import Invocation
from gatewright.policies.actions.shell.syntax import unescape
from gatewright.policies.actions.shell.table import read_arguments
from gatewright.policies.actions.shell.values import UNKNOWN, Value, joined

# Behind a launcher that the table lacks, these words are still taken for the program.
_TELLING = frozenset({"rm", "git", "sh", "bash", "zsh", "dd", "curl", "wget", "sudo"})
_SYSTEM = ("/", "/bin", "/boot", "/etc", "/home", "/lib", "/usr", "/var", "/Users", "/System")
_DATABASE_HOST = re.compile(r"(?:^postgres(?:ql)?://(?:[^/@]*@)?+|\bhost(?:addr)? ?= ?'?)([^\s/?&']+)")
_PLAIN_SED = re.compile(
    r"(?:[\s;]*+(?:(?:\d++|\$|/(?:[^/\\\[]|\\.)*+/),?){0,2}!?"
    r"(?:[pdq=]|s([/|#,:@])(?:(?:(?!\1)[^\\\n]|\\.)*+\1){2}[gipI\d]*+)(?=[\s;]|$))*+[\s;]*+"
)
_LITERAL_SED = re.compile(r"s([/|#])(?P<old>[\w ,:'-]+)\1(?P<new>[\w ,.:'-]*)\1g?")


def _unlisted(call: Invocation) -> None:
    words = call.argv[1:]
    _launcher(call)
    for word in words:
        if re.match(r"-\w[~/.]", word.text):
            call.footprint.guess(word, call.state)
    nested.command_option(call)
    start = next((index for index, word in enumerate(words) if word.text.lower() in _TELLING), None)
    # The `rm` of `aws s3 rm` is a subcommand.
    if start is not None and not of_command([call.name, *(word.text for word in words)]):
        call.launch(words[start:])


def _launcher(call: Invocation) -> None:
    parts = [part for word in call.argv for part in re.findall(r"[^\s;&|()'\"]+", word.text)]
    call.footprint.budget.spend(len(parts) // 16)
    call.footprint.effects.launched(parts)


def _gatewright(call: Invocation) -> None:
    words = call.argv[1:]
    _launcher(call)
    if not all(word.known for word in words[:2]) and (
        not words[0].known or words[0].text in ("approvals", "session", "tools")
    ):
        call.footprint.effects.launched(["gatewright", "approvals", "allow"])
    if Value("--") in words:
        call.launch(words[words.index(Value("--")) + 1 :])


def _client(call: Invocation) -> None:
    _unlisted(call)
    clients.follow(call)


def _multiplexer(call: Invocation) -> None:
    _unlisted(call)
    terminals.multiplexer(call)


def _shell(call: Invocation) -> None:
    operands = call.arguments.operands
    while operands and operands[0].text.startswith("+"):  # turns an option off
        call.footprint.doubt()
        call.arguments = read_arguments(
            call.program, [operands[0].saying("-" + operands[0].text[1:]), *operands[1:]]
        )
        operands = call.arguments.operands
        call.footprint.budget.spend(len(operands))
    inline = any(
        re.fullmatch(r"-[a-zA-Z]*c[a-zA-Z]*", word.text)
        for word in call.argv[1 : len(call.argv) - len(operands)]
    )
    if call.name not in ("sh", "bash", "dash"):
        call.footprint.doubt()
    if call.arguments.has("-n"):
        for operand in operands[:1]:
            call.read(operand)
    elif inline and operands:
        call.state = builtins.with_parameters(call.state, operands[2:]).set("0", (*operands, UNKNOWN)[1])
        call.evaluate(operands[0])
    elif operands and not call.arguments.has("-s"):
        for operand in operands[1:]:
            call.apply("guess", operand)
        _launcher(call)
        call.state = builtins.with_parameters(call.state, operands[1:])
        call.footprint.execute(operands[0], call.state)
        code = call.read(operands[0])
        call.evaluate(code, UNKNOWN if code is call.stdin else None)
        if code.text == UNKNOWN.text:
            call.run_from_disk(operands[0], operands[1:])
    else:
        call.evaluate(call.stdin, UNKNOWN)
        for source in call.stdin.sources[:1]:
            if source.kind == "file" and call.stdin.text == UNKNOWN.text:
                call.run_from_disk(Value(source.name), [])


def _may_start_shell(call: Invocation) -> None:
    """`sudo -s` and `su`, given no command, run their input."""
    if not call.has_code and (call.name == "su" or call.arguments.has("--shell", "--login")):
        call.evaluate(call.stdin, UNKNOWN)


def _joins_words(call: Invocation) -> None:
    call.evaluate(joined(call.arguments.operands, " "))


def _env(call: Invocation) -> None:
    for text in call.arguments.values("--split-string"):
        call.footprint.doubt()
        call.evaluate(joined([Value("env"), text, *call.arguments.operands], " "))


def _interpreter(call: Invocation) -> None:
    if call.arguments.has("-i", "--interactive") and call.name not in ("perl", "ruby"):
        call.interpret(call.stdin)  # once its script has run
    if modules := call.arguments.values("-m"):
        # What follows the module's name is the module's, options included.
        at = next(i for i, word in enumerate(call.argv) if i and word.text.endswith(modules[0].text))
        call.launch([modules[0], *call.argv[at + 1 :]])
    elif not call.has_code:
        call.interpret(call.stdin)
    _launcher(call)


def _database(call: Invocation) -> None:
    names = [*call.arguments.operands, *call.arguments.values("--dbname")] if call.name == "psql" else []
    hosts = [name.saying(host) for name in names for host in _DATABASE_HOST.findall(name.text)]
    for host in [*call.arguments.values("--host"), *hosts]:
        if not host.text.startswith("/"):  # the folder of a local socket
            call.footprint.reach("fetch", host.saying(f"tcp://{host.text}"))
    if not call.has_code:
        files = [] if call.program.dialect == "sqlite" else call.inputs  # its operand is the database
        for text in files or [call.stdin]:
            call.query(text)


def _echo(call: Invocation) -> None:
    words = list(call.argv[1:])
    while words and re.fullmatch(r"-[neE]+", words[0].text):
        words.pop(0)
    line = joined(words, " ")
    ending = "" if call.arguments.has("-n") else "\n"
    raw = (line.raw or line.text) + ending if line.raw or "\\" in line.text else ""
    call.output = Value(unescape(line.text) + ending, line.known and not raw, line.downloaded, raw=raw)


def _printf(call: Invocation) -> None:
    if call.arguments.has("-v"):
        call.footprint.doubt()
    elif operands := call.arguments.operands:
        form, rest = unescape(operands[0].text), [word.text for word in reversed(operands[1:])]
        text, simple = "", not re.search("%(?!s)", form)
        while not text or (rest and "%s" in form):
            call.footprint.budget.spend_on(form)
            if not (text := text + re.sub("%[sb]", lambda found: _filling(found[0], rest), form)):
                break
        call.output = Value(text, simple and all(word.known for word in operands))


def _filling(directive: str, rest: list[str]) -> str:
    word = rest.pop() if rest else ""
    return unescape(word) if directive == "%b" else word


def _pwd(call: Invocation) -> None:
    folders = call.state.folders
    call.output = Value((folders[0] if len(folders) == 1 else ".") + "\n", known=not call.state.lost)


def _mktemp(call: Invocation) -> None:
    call.footprint.doubt()
    elsewhere = any("/" in word.text and not word.text.startswith(("/tmp/", "$")) for word in call.argv)
    is_plain = not elsewhere and not call.arguments.has("-p") and call.argv[0].text == "mktemp"
    if is_plain and not (call.state.get("TMPDIR") or call.state.get("PATH")):
        call.output = Value(call.footprint.make_scratch() + "\n")


def _passes_on(call: Invocation) -> None:
    for file in call.written if call.name == "tee" and not call.arguments.has("--append") else ():
        call.footprint.overwrite(file, call.stdin, call.state)
    if call.name == "tee" or not call.arguments.options:
        call.output = joined(call.inputs or [call.stdin])


def _test(call: Invocation) -> None:
    builtins.test(call.argv[1:], call.state, call.footprint)


def _sed(call: Invocation) -> None:
    operands = [word for word in call.arguments.operands if word.text]  # BSD's `-i ''` names no backup
    scripts = call.arguments.values("--expression") or operands[:1]
    substitutions = [_LITERAL_SED.fullmatch(script.text) for script in scripts if script.known]
    if substitutions and len(substitutions) == len(scripts) and all(substitutions):
        changes = [FileChange(found["new"], found["old"]) for found in substitutions if found]
        call.changes = dict.fromkeys(call.written, changes)
    for script in scripts:
        if not _PLAIN_SED.fullmatch(script.text):  # it can also read, write and run
            call.footprint.doubt()
            for name in re.findall(r"(?m)(?:^|[;/\d$}g])[wWrR] +(\S+)$", script.text):
                call.footprint.guess(Value(name), call.state)


def _git(call: Invocation) -> None:
    git.settings(call)
    if call.subcommand_words:
        git.discards(call, call.subcommand_words)


def _ssh(call: Invocation) -> None:
    _launcher(call)
    nested.ssh(call)


def _container(call: Invocation) -> None:
    _launcher(call)
    nested.container(call)


def _crontab(call: Invocation) -> None:
    if not call.arguments.has("-l"):
        call.footprint.touch("write", Value("/var/spool/cron/crontabs"), call.state)


def _chmod(call: Invocation) -> None:
    mode, *files = call.arguments.operands or [UNKNOWN]
    if call.arguments.has("-w", "-r", "-x", "--reference"):
        files.insert(0, mode)
    for file in files:
        call.apply("use" if credentials.only_protects(mode.text, file.text) else "write", file)
        for path in call.footprint.places(file, call.state) if call.recursive and file.known else ():
            if path in (*_SYSTEM, os.path.expanduser("~")):
                call.footprint.effects.lose(f"the owners or permissions of all that is in {path}")


def _reads_commands(call: Invocation) -> None:
    """A database's client takes from its input what it would take as arguments."""
    for line in call.stdin.text.splitlines()[:64] if call.stdin.known else ():
        words = ["--eval", line] if call.name.startswith("mongo") else line.rstrip(";").split()
        loss = of_command([call.name, *words])
        if loss:
            call.footprint.effects.losses.append(loss)


def _service(call: Invocation) -> None:
    """Enabling a service is as good as writing it into a folder that is read at every start."""
    if {"enable", "load", "bootstrap", "submit"} & {word.text for word in call.arguments.operands[:1]}:
        folder = "/etc/systemd/system" if call.name == "systemctl" else "/Library/LaunchAgents"
        call.footprint.touch("write", Value(folder), call.state)


def _names_path(call: Invocation) -> None:
    operands = call.arguments.operands
    if len(operands) != 1 or operands[0].beneath:
        return
    path = operands[0].text
    if call.name == "dirname":
        path = os.path.dirname(path.rstrip("/") or "/") or "."
    elif call.name == "basename":
        path = os.path.basename(path.rstrip("/"))
    elif operands[0].known and not call.state.lost:
        path = os.path.realpath(call.footprint.places(operands[0], call.state)[0])
    call.output = operands[0].saying(f"{path}\n")


def _ls(call: Invocation) -> None:
    options = [option.name for option in call.arguments.options]
    paths = [path for word in call.arguments.operands for path in call.footprint.places(word, call.state)]
    lists_files = not options and paths and all(map(os.path.isfile, paths))
    if lists_files or options == ["--directory"]:
        call.output = replace(UNKNOWN, lines=tuple(call.arguments.operands))


SPECIALS: dict[str, Callable[[Invocation], None]] = {
    "copy": transfers.copy,
    "data flow": data_flow.follow,
    "database": _database,
    "dd": transfers.dd,
    "download": transfers.download,
    "echo": _echo,
    "env": _env,
    "find": batches.find,
    "gatewright": _gatewright,
    "chmod": _chmod,
    "client": _client,
    "git": _git,
    "git branch": git.branch,
    "git config": git.config,
    "git push": git.push,
    "git rev-parse": git.rev_parse,
    "container": _container,
    "crontab": _crontab,
    "httpie": transfers.httpie,
    "ls": _ls,
    "names path": _names_path,
    "service": _service,
    "ssh": _ssh,
    "interpreter": _interpreter,
    "joins words": _joins_words,
    "launcher": _launcher,
    "may start shell": _may_start_shell,
    "mktemp": _mktemp,
    "multiplexer": _multiplexer,
    "passes on": _passes_on,
    "printf": _printf,
    "reads commands": _reads_commands,
    "pwd": _pwd,
    "sed": _sed,
    "shell": _shell,
    "tar": transfers.tar,
    "test": _test,
    "typed input": terminals.check_input,
    "unlisted": _unlisted,
    "xargs": batches.xargs,
}
