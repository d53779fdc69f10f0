"""Finds the command inside a wrapper that runs it on another machine or in a container."""

import shlex
from collections.abc import Sequence
from itertools import pairwise

from gatewright.policies.actions.shell.invocation import Invocation
from gatewright.policies.actions.shell.values import Value, joined

# The options of `docker exec`, `docker run`, `compose exec`, `compose run` and `heroku run` that take a
# value.
_TAKE_VALUES = frozenset(
    {"-e", "--env", "--env-file", "-u", "--user", "-w", "--workdir", "--index", "--detach-keys"}
    | {"-v", "--volume", "--volumes-from", "--mount", "--name", "--entrypoint", "-p", "--publish"}
    | {"-a", "--app", "-c", "--container", "-n", "--namespace", "--network", "--platform"}
)
_MOUNTS = frozenset({"-v", "--volume", "--volumes-from", "--mount"})


def ssh(call: Invocation) -> None:
    """ssh joins its words, and hands them to a shell. With none, that shell reads the input."""
    words = call.arguments.operands[1:]
    call.run_elsewhere(joined(words, " ") if words else call.stdin)


def command_option(call: Invocation) -> None:
    """As in `fly ssh console -C`, `gcloud compute ssh --command` and `vagrant ssh -c`."""
    if Value("ssh") not in call.argv[1:4]:
        return
    for before, word in pairwise(call.argv):
        if before.text in ("-C", "-c", "--command"):
            call.run_elsewhere(word)
        elif word.text.startswith("--command="):
            call.run_elsewhere(word.saying(word.text.partition("=")[2]))


def container(call: Invocation) -> None:
    """Follows the command of `exec` or `run`."""
    start = next((index for index, text in enumerate(call.texts[:12]) if text in ("exec", "run")), None)
    if start is None:
        return
    rest = call.argv[start + 1 :]
    if call.name in ("kubectl", "oc") and Value("--") in rest:
        command = rest[rest.index(Value("--")) + 1 :]
    elif call.name == "heroku":
        command = _after_options(rest)
    else:
        command = _after_options(rest)[1:]  # the container's name comes first
    is_compose = "compose" in call.texts[:4] or call.name.endswith("-compose")
    is_fresh = call.texts[start] == "run" and not is_compose and call.name != "heroku"
    has_mounts = any(text.partition("=")[0] in _MOUNTS for text in call.texts)
    # A fresh container holds nobody's work, but for what is mounted in it.
    if not command or (is_fresh and not has_mounts):
        return
    if not is_fresh:  # else the words may be a subcommand of the image's own program
        call.has_code = True
    call.run_elsewhere(Value(" ".join(map(_quoted, command))))


def _after_options(words: Sequence[Value]) -> Sequence[Value]:
    index = 0
    while index < len(words) and words[index].text.startswith("-"):
        index += 2 if words[index].text in _TAKE_VALUES else 1
    return words[index:]


def _quoted(word: Value) -> str:
    """A word that is not known here is left for the other shell to find unknown too."""
    if word.known or "$…" not in word.text:
        return shlex.quote(word.text)
    return shlex.quote(word.text).replace("$…", "'\"$unknown\"'")
