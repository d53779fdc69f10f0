"""Turns a profile and a command into a sandbox's job, for `exec`, `run` and `serve`."""

import hashlib
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from gatewright import sandbox
from gatewright.audit import Log, LogError
from gatewright.errors import UsageError
from gatewright.gateway.confinement import frozen, repositories, set_aside
from gatewright.gateway.confinement.profiles import profile_text
from gatewright.gateway.gate.masking import mask_name
from gatewright.gateway.system import settings
from gatewright.gateway.system.processes import ServerProcess
from gatewright.policies import Session, files_in_use, private_files
from gatewright.sandbox import Egress, Job, Launch, Profile, SandboxError, choose_backend

OpenEgress = Callable[["Confinement"], AbstractContextManager[tuple[Egress, Mapping[str, str]]]]
"""Starts a sandbox's egress door. Yields the way out, and a placeholder for each of the profile's secrets."""


class Confinement(Struct, frozen=True):
    """A program, its sandbox, and the policy and session that its traffic is judged under."""

    profile: Profile
    file: Path | None  # of the profile
    command: tuple[str, ...]
    cwd: Path
    environ: Mapping[str, str]  # from which the profile picks
    policy: str | None
    session: str
    server: str
    caller: Session
    open_egress: OpenEgress
    interactive: bool = False  # a command that a person runs, and not a server that a client keeps
    needs_door: bool = False  # even if the profile lists no host


class ConfinedServer(ServerProcess):
    """A sandbox may end with the thread that started it, so that thread must outlive it."""

    def __init__(self, job: Job) -> None:
        with ExitStack() as stack:
            launch = stack.enter_context(launched(job))
            super().__init__(launch.command, env=launch.env, cwd=str(job.cwd), pass_fds=launch.pass_fds)
            self._sandbox = stack.pop_all()

    def stop(self, patience: float) -> int:
        with self._sandbox:
            return super().stop(patience)


def hidden_paths(home: Path) -> tuple[Path, ...]:
    """Gatewright's own secrets, which no sandbox shows even if they lie in a folder that it does."""
    return (home, *filter(Path.exists, (*private_files(), *map(Path, files_in_use(home).secret))))


def project_folders(cwd: Path) -> tuple[Path, ...]:
    """The folders that work on the project in `cwd` has to write."""
    if Path.home().resolve().is_relative_to(cwd):
        raise UsageError(
            f"the command may write the working folder, and {cwd} holds your whole home. "
            "Start from a project's folder."
        )
    repository = repositories.outside_git_dir(cwd)
    return (cwd, repository) if repository else (cwd,)


@contextmanager
def launched(job: Job) -> Iterator[Launch]:
    with _explained(), sandbox.confine(job) as launch:
        yield launch


@contextmanager
def prepared(confinement: Confinement) -> Iterator[Job]:
    """Yields the job, which may be started many times. Its proxy and staged writes last until exit."""
    profile, environ, home = confinement.profile, confinement.environ, settings.make_home()
    with _explained(), ExitStack() as stack:
        (cache := home / "sandbox-cache").mkdir(mode=0o700, exist_ok=True)
        controls = _controls(confinement, home)
        stages = _stages(confinement, stack)
        door, placeholders = _door(confinement, stack)
        job = Job(
            profile,
            confinement.command,
            confinement.cwd,
            {name: environ[name] for name in profile.env if name in environ} | dict(placeholders),
            cache,
            egress=door,
            hidden=hidden_paths(home),
            frozen=controls,
            stages=stages,
            search_path=environ.get("PATH"),
            toolchains=confinement.interactive,
        )
        if choose_backend(job) != "wasi":  # which cannot guard a part of a folder
            job = replace(job, frozen=(*job.frozen, *frozen.git_controls(profile.write)))
        if not confinement.interactive:
            stack.callback(frozen.name_new_settings, profile.write, controls)
        elif profile.write:
            stack.enter_context(set_aside.watching(job))
        yield job


def record(confinement: Confinement, log: Log, backend: str) -> None:
    """Sign what the program is about to be given."""
    profile = confinement.profile
    lists = {key: getattr(profile, key) for key in ("read", "write", "stage", "network", "env", "secrets")}
    fields = {
        "session": confinement.session,
        "server": mask_name(confinement.server),
        "principal": mask_name(confinement.caller.principal),
        "program": _shown(confinement.command[0]),
        "backend": backend,
        "image": profile.image,
        "file": confinement.file and _shown(confinement.file),
        "profile": "sha256:" + hashlib.sha256(profile_text(profile).encode()).hexdigest(),
        **{key: [_shown(item) for item in items] for key, items in lists.items()},
        "limits": {name: getattr(profile.limits, name) for name in profile.limits.__struct_fields__},
    }
    try:
        log.append("sandbox", fields)
    except LogError as error:
        raise UsageError(str(error)) from None


def backend_of(job: Job) -> str:
    """The back end that will run it. Raises `UsageError` unless the sandbox really starts."""
    with _explained():
        sandbox.try_out(job)
        return choose_backend(job)


def _controls(confinement: Confinement, home: Path) -> tuple[Path, ...]:
    profile = confinement.profile
    writable = (*profile.write, *profile.stage)
    if not writable:
        return ()
    in_projects = frozen.project_settings(writable)
    if confinement.interactive:  # a link cannot be frozen, but one that is changed is set aside
        in_projects = [path.resolve() for path in in_projects]
    paths = [
        *frozen.policy_files(confinement.policy, home),
        *([confinement.file] if confinement.file else []),
        *filter(Path.exists, map(Path, sorted(files_in_use(home).fixed))),
        *frozen.user_settings(),
        *in_projects,
        *frozen.own_code(),
    ]
    return tuple(dict.fromkeys(paths))


def _stages(confinement: Confinement, stack: ExitStack) -> Mapping[Path, Path]:
    if not confinement.profile.stage:
        return {}
    from gatewright.gateway.confinement.stages import staged

    return stack.enter_context(staged(confinement.profile, confinement.server))


def _door(confinement: Confinement, stack: ExitStack) -> tuple[Egress | None, Mapping[str, str]]:
    if not (confinement.profile.network or confinement.needs_door):
        return None, {}
    return stack.enter_context(confinement.open_egress(confinement))


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except SandboxError as error:
        raise UsageError(str(error)) from None


def _shown(item: object) -> str:
    return mask_name(os.fsencode(str(item)).decode(errors="backslashreplace"))
