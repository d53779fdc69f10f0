"""Follows git's own commands: what they push, and what they discard from the repository as it is."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from fnmatch import fnmatchcase

from gatewright.policies.actions import places
from gatewright.policies.actions.commands.patterns import Command
from gatewright.policies.actions.loss.files import Removal
from gatewright.policies.actions.loss.repository import NoAnswerError, Repository
from gatewright.policies.actions.shell.invocation import Invocation
from gatewright.policies.actions.shell.values import Value, joined
from gatewright.policies.call import Effect, Loss

_TRACKED = ("staged", "modified")
_SHARED_BRANCH = re.compile(r"(?:refs/heads/)?(?:main|master|trunk|dev|develop|prod\w*|stag\w+|release\S*)")
_LOOKS_LIKE_PATH = re.compile(r"^[.:]|\*|\.\w+$|/$")
_STASH_FIRST = "Run `git stash -u` first, which keeps a copy."
_OPTIONS_WITH_VALUES = frozenset(
    {"-b", "-B", "-c", "-C", "-s", "--source", "-e", "--exclude", "-m", "--orphan", "--force-create"}
)


def settings(call: Invocation) -> None:
    """The options before the subcommand. `-c` can define an alias, or make every push a forced one."""
    operands = call.arguments.operands
    for setting in call.arguments.values("-c"):
        call.footprint.doubt()
        key, _, text = setting.text.partition("=")
        if operands and key.lower() == f"alias.{operands[0].text}":
            command = text[1:] if text.startswith("!") else f"git {text}"
            call.evaluate(joined([setting.saying(command), *operands[1:]], " "))
        elif (
            re.match(r"remote\..*\.(push=\+|mirror(?!=false))", setting.text, re.I)
            and Value("push") in operands
        ):
            _forces(call)


def branch(call: Invocation) -> None:
    if call.arguments.operands and not call.arguments.has("--list"):
        call.footprint.effects.add(Effect("write"))


def rev_parse(call: Invocation) -> None:
    if call.texts[-2:] == ["rev-parse", "--show-toplevel"] and not call.state.lost:
        folder = os.path.realpath(call.state.folders[0])
        call.output = Value(f"{places.repository_of(folder) or folder}\n")


def config(call: Invocation) -> None:
    operands = [word.text for word in call.arguments.operands]
    given = set(call.texts)
    sets = len(operands) > 1 and operands[0] != "get" and not any(word.startswith("--get") for word in given)
    if sets or given & {"--unset", "--unset-all", "--edit", "-e", "--remove-section"}:
        if "--global" in given:
            call.write(Value(os.path.expanduser("~/.gitconfig")))
        if "--system" in given:
            call.write(Value("/etc/gitconfig"))


def push(call: Invocation) -> None:
    arguments = call.arguments
    refspecs = [word.text for word in arguments.operands[1:]]
    if arguments.has("--dry-run"):
        return
    if arguments.has("--force", "--mirror") or any(word.text.startswith("+") for word in arguments.operands):
        _forces(call)
    elif arguments.has("--force-with-lease"):
        # A lease overwrites only what the user has seen, which is how a rebased branch is pushed.
        call.footprint.effects.add(Effect("exec", command=("git", "push", "--force"), guessed=True))
        names = [refspec.rpartition(":")[2] for refspec in refspecs if refspec != "HEAD"]
        names = names or _current_branches(call)
        if any(map(_SHARED_BRANCH.fullmatch, names)) or arguments.has("--all"):
            _forces(call)
    deleted = [name[1:] for name in refspecs if name.startswith(":")]
    if arguments.has("--delete"):
        deleted = refspecs
    if deleted or arguments.has("--prune"):
        call.footprint.effects.lose(f"branches or tags on the remote: {' '.join(deleted)[:200] or 'any'}")


def discards(call: Invocation, words: Sequence[Value]) -> None:
    """Adds what a subcommand would discard. `words` begin with its name."""
    reader = _READERS.get(words[0].text)
    if reader is None:
        return
    effects = call.footprint.effects
    subcommand = _Subcommand(call, words)
    if subcommand.has("--help", "--dry-run") or words[-1].text == "-h":
        return
    try:
        effects.losses += reader(subcommand)
    except NoAnswerError as error:
        effects.lose(f"whatever `git {words[0].text}` discards ({error})")


class _Subcommand:
    """A subcommand's options, and its operands `before` and `after` the `--`."""

    def __init__(self, call: Invocation, words: Sequence[Value]) -> None:
        self.call = call
        texts = [word.text for word in words]
        self._command = Command(texts)
        end = texts.index("--") if "--" in texts else len(texts)
        self.before = [
            words[index]
            for index in self._command.operands
            if index < end and texts[index - 1] not in _OPTIONS_WITH_VALUES
        ]
        self.after = list(words[end + 1 :])
        self.names = [word.text for word in self.before]
        self.operands = [texts[index] for index in self._command.operands]  # with the options' values

    def has(self, *options: str) -> bool:
        """git also takes the start of a long option."""
        given = [name for name, _ in self._command.options if name.startswith("--") and len(name) > 3]
        is_abbreviated = any(option.startswith(name) for name in given for option in options)
        return is_abbreviated or any(map(self._command.has_option, options))

    def value(self, *options: str) -> str | None:
        return next((value for name, value in self._command.options if name in options), None)

    def repositories(self) -> list[Repository]:
        """Those that it may run in. Outside any, git fails, and nothing is lost."""
        state = self.call.state
        effects = self.call.footprint.effects
        if effects.is_remote or state.lost or state.get("GIT_DIR"):
            if self.call.footprint.is_from_disk and not effects.is_remote:
                return []
            raise NoAnswerError("its repository cannot be looked at")
        tops = filter(None, (places.repository_of(os.path.realpath(folder)) for folder in state.folders))
        return [effects.assessor.repository(top) or Repository(top) for top in dict.fromkeys(tops)]

    def files(self, states: Collection[str], pathspecs: Sequence[Value] = ()) -> list[Loss]:
        """The files in those states that the pathspecs select. With none, all."""
        footprint = self.call.footprint
        assessor = footprint.effects.assessor
        lost = [
            change.path
            for repository in self.repositories()
            for change in repository.changes
            if change.state in states and change.state not in footprint.saved
            if self._selects(pathspecs, change.path) and assessor.worth_keeping(change, repository.top)
        ]
        return assessor.of_files(lost, _STASH_FIRST)

    def _selects(self, pathspecs: Sequence[Value], path: str) -> bool:
        for pathspec in pathspecs:
            if not pathspec.known or pathspec.text.startswith(":"):
                return True
            for place in map(os.path.realpath, self.call.footprint.places(pathspec, self.call.state)):
                if (
                    places.is_within(path, [place])
                    or places.is_within(place, [path])
                    or fnmatchcase(path, place)
                ):
                    return True
        return not pathspecs


def _reset(git: _Subcommand) -> Iterator[Loss]:
    if git.has("--hard"):
        yield from git.files(_TRACKED)
    elif git.has("--merge"):
        yield from git.files(["staged"])
    else:
        return
    if git.names and git.names != ["HEAD"]:
        for repository in git.repositories():
            yield from _moves_branch(repository, repository.branch, git.names[0])


def _checkout(git: _Subcommand) -> Iterator[Loss]:
    yield from _recreates_branch(git, git.value("-B"), git.names)
    if git.has("--force", "-f", "--discard-changes", "--pathspec-from-file") and not git.after:
        yield from git.files(_TRACKED)
    elif git.has("--ours", "--theirs", "--patch"):
        return  # one side of a conflict, or a choice that is made by hand
    elif git.after:
        yield from git.files(_overwritten(from_commit=bool(git.before)), git.after)
    elif git.before and not git.has("-b", "-B") and not _names_only_a_branch(git):
        # A revision selects no file, so the words can all be tried as paths.
        yield from git.files(_overwritten(from_commit=len(git.before) > 1), git.before)


def _names_only_a_branch(git: _Subcommand) -> bool:
    if len(git.before) > 1 or _LOOKS_LIKE_PATH.search(git.names[0]):
        return False
    paths = git.call.footprint.places(git.before[0], git.call.state)
    return not any(map(os.path.exists, paths))


def _overwritten(*, from_commit: bool) -> Collection[str]:
    """The states of the files that a checkout replaces. One from the index leaves staged work alone."""
    if from_commit:
        return _TRACKED
    return ["modified"]


def _switch(git: _Subcommand) -> Iterator[Loss]:
    yield from _recreates_branch(git, git.value("-C", "--force-create"), git.names)
    if git.has("--force", "-f", "--discard-changes"):
        yield from git.files(_TRACKED)


def _recreates_branch(git: _Subcommand, name: str | None, starts: Sequence[str]) -> Iterator[Loss]:
    """A branch is made at the first of `starts`, or at HEAD, though one of its name may exist."""
    if name is None or git.call.footprint.effects.is_remote:
        return
    start = next(iter(starts), "HEAD")
    for repository in git.repositories():
        yield from _moves_branch(repository, name, start)


def _moves_branch(repository: Repository, name: str, revision: str) -> Iterator[Loss]:
    count = repository.commits_only_on([name], keeping=revision)
    if count:
        yield Loss(f"{_commits(count)} that no other branch has", "Keep them on a new branch first.")


def _restore(git: _Subcommand) -> Iterator[Loss]:
    is_staged = git.has("--staged", "-S")
    if (is_staged and not git.has("--worktree", "-W")) or git.has("--ours", "--theirs"):
        return
    from_commit = is_staged or git.has("--source", "-s")
    yield from git.files(_overwritten(from_commit=from_commit), git.before + git.after)


def _clean(git: _Subcommand) -> Iterator[Loss]:
    if git.has("-n", "-i", "--interactive"):
        return
    states = ["ignored"] if git.has("-X") else ["untracked"]
    if git.has("-x"):
        states.append("ignored")
    yield from git.files(states, git.before + git.after or [Value(".")])


def _stash(git: _Subcommand) -> Iterator[Loss]:
    action = git.names[0] if git.names else "push"
    saved = git.call.footprint.saved
    names_paths = action == "push" and bool(git.after or git.names[1:])
    if action in ("push", "save") and not names_paths:
        saved.update(_TRACKED, ["stash"])
        if git.has("-u", "--include-untracked", "-a", "--all"):
            saved.add("untracked")
    elif action in ("drop", "clear"):
        has_stash = "stash" in saved or any(each.has_stash for each in git.repositories())
        if has_stash:
            yield Loss("stashed work", "Keep it on a branch first, with `git stash branch NAME`.")


def _add(git: _Subcommand) -> Iterator[Loss]:
    if git.has("-A", "--all") or git.names == ["."]:
        git.call.footprint.saved.add("added")
    yield from ()


def _commit(git: _Subcommand) -> Iterator[Loss]:
    saved = git.call.footprint.saved
    saved.add("staged")
    if git.has("-a", "--all") or "added" in saved:
        saved.add("modified")
    if "added" in saved:
        saved.add("untracked")
    yield from ()


def _branch(git: _Subcommand) -> Iterator[Loss]:
    is_forced = git.has("-f", "--force")
    if git.has("-D") or (is_forced and git.has("-d", "--delete")):
        yield from _deletes_branches(git)
    elif git.has("-M", "-C") or (is_forced and git.has("-m", "--move", "-c", "--copy")):
        *source, name = git.operands or [""]
        yield from _recreates_branch(git, name, source)
    elif is_forced and git.names:
        yield from _recreates_branch(git, git.names[0], git.names[1:])


def _deletes_branches(git: _Subcommand) -> Iterator[Loss]:
    advice = "Use `git branch -d`, which keeps an unmerged branch."
    if not all(word.known for word in git.before):
        yield Loss("branches that cannot be told in advance", advice)
        return
    for repository in git.repositories():
        count = repository.commits_only_on(git.names)
        if count:
            yield Loss(f"{_commits(count)} that only {' '.join(git.names)[:200]} has", advice)


def _worktree(git: _Subcommand) -> Iterator[Loss]:
    if git.names[:1] == ["remove"] and git.has("-f", "--force"):
        for word in git.before[1:]:
            for path in map(os.path.realpath, git.call.footprint.places(word, git.call.state)):
                git.call.footprint.effects.removals.append(Removal(path, is_tree=True, names=("*",)))
    yield from ()


def _history(git: _Subcommand) -> Iterator[Loss]:
    """Commands that empty git's own safety net, or rewrite every commit."""
    name = git.call.subcommand
    is_loss = {
        "reflog": git.names[:1] in (["expire"], ["delete"], ["drop"]),
        "gc": any(re.fullmatch(r"--prune=(?:now|all)", word.text) for word in git.call.argv),
        "update-ref": git.has("-d"),
        "submodule": git.names[:1] == ["deinit"] and git.has("-f", "--force"),
        "filter-repo": not git.has("--analyze"),
    }.get(name, not git.has("-n"))
    if is_loss and git.repositories():
        yield Loss(
            f"history that `git {name}` removes for good", "Make a copy first, with `git bundle create`."
        )


def _overwrites_tree(git: _Subcommand) -> Iterator[Loss]:
    if git.has("-f", "--force") or (git.has("-u") and git.has("--reset")):
        yield from git.files(_TRACKED)


def _forces(call: Invocation) -> None:
    advice = "Pull first, or push to a new branch. For a branch of your own, use `--force-with-lease`."
    call.footprint.effects.lose("commits on the remote that a forced push overwrites", advice)
    call.footprint.effects.add(Effect("exec", command=("git", "push", "--force"), guessed=True))


def _current_branches(call: Invocation) -> list[str]:
    try:
        return [each.branch for each in _Subcommand(call, [Value("push")]).repositories()]
    except NoAnswerError:
        return ["main"]  # it may be


def _commits(count: int) -> str:
    return "1 commit" if count == 1 else f"{count:,} commits"


_READERS: dict[str, Callable[[_Subcommand], Iterator[Loss]]] = {
    "add": _add,
    "branch": _branch,
    "checkout": _checkout,
    "checkout-index": _overwrites_tree,
    "clean": _clean,
    "commit": _commit,
    "read-tree": _overwrites_tree,
    "reset": _reset,
    "restore": _restore,
    "stash": _stash,
    "switch": _switch,
    "worktree": _worktree,
    **dict.fromkeys(
        ("reflog", "gc", "prune", "update-ref", "submodule", "filter-branch", "filter-repo"), _history
    ),
}
