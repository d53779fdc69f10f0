"""Sets up one run of a client, runs it, and takes it down."""

import os
import shutil
import signal
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from gatewright.errors import UsageError
from gatewright.gateway import storage
from gatewright.gateway.agent import environment, scratch, unmounted
from gatewright.gateway.agent.clients import CLIENTS
from gatewright.gateway.agent.gate_socket import PYTHON, Door, GateSocket
from gatewright.gateway.agent.home import Home
from gatewright.gateway.agent.servers import Servers
from gatewright.gateway.agent.session import RunSession
from gatewright.gateway.agent.setup import Setup, installed_policy
from gatewright.gateway.agent.stand_in import StandIn
from gatewright.gateway.agent.summary import EGRESS_SERVER, Summary
from gatewright.gateway.agent.withholding import Withholder
from gatewright.gateway.confinement import foreground, jobs
from gatewright.gateway.confinement.profiles import read_profile
from gatewright.gateway.doors.egress.discovery import discover
from gatewright.gateway.doors.egress.launch import open_egress, socket_folder
from gatewright.gateway.doors.egress.logins import model_access
from gatewright.gateway.doors.egress.secrets import placeholder
from gatewright.gateway.install.clients.wrapping import Gatewright
from gatewright.gateway.system import confined, diagnostics, identity, settings
from gatewright.policies import Session, places, view
from gatewright.sandbox import Job, Profile


class Request(NamedTuple):
    program: str
    arguments: tuple[str, ...]
    cwd: Path
    policy: str | None
    profile_file: Path | None
    published: tuple[int, ...]


class Run:
    """Raises `UsageError`."""

    def __init__(self, request: Request) -> None:
        self._client = CLIENTS[request.program]
        self._request = request._replace(policy=request.policy or installed_policy(self._client.hook))
        self._environ = settings.inheritable()
        self._project = _project_of(request.cwd)
        self._profile = self._merged_profile()
        environment.check_temporary_folders(self._profile.write)
        environment.distrust((*self._profile.write, *self._profile.stage))
        self._command = self._find_program()
        self._access = model_access(
            request.program, self._environ, Path.home(), request.cwd, request.arguments
        )
        self._network = discover(self._project, self._environ | {"PATH": os.environ.get("PATH", os.defpath)})
        self.session = RunSession(request.program, self._client.hook)

    def run(self) -> tuple[int, Summary]:
        """Returns the client's exit status."""
        request = self._request
        with ExitStack() as stack:
            has_mounts = sys.platform == "linux" and self._profile.backend != "seatbelt"
            elsewhere = None if has_mounts else stack.enter_context(unmounted.home_folder())
            folder = stack.enter_context(scratch.run_folder())
            listed = (*self._profile.write, *self._profile.stage, *self._profile.read)
            home = Home(elsewhere or folder, listed, self._access.hidden, has_mounts=has_mounts)
            stand_in = StandIn(home)
            setup = self._set_up(home, stand_in)
            scratch.lend_history(folder, setup.shelves)
            self.session.begin(request.policy, request.cwd, request.arguments)
            summary = Summary(request.program, self.session.name, self._project)

            stack.enter_context(storage.guarding(request.profile_file, *setup.servers.controls))
            stack.enter_context(storage.checkpoints_sent())
            confinement = self._confinement(setup.arguments)
            job = stack.enter_context(jobs.prepared(confinement))
            address = stack.enter_context(socket_folder()) / "gate"
            job = self._completed(job, setup, stand_in, address)
            if not has_mounts:
                job = unmounted.without_mounts(job, home)
            stack.enter_context(self._gate_socket(address, job, setup, stand_in).serving())
            # The Ctrl-C that ends a client is often one of several, and the rest must not cost its history.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            return foreground.run(confinement, job), summary

    def _merged_profile(self) -> Profile:
        file = self._request.profile_file
        added = read_profile(file, self._environ) if file else Profile()
        if added.image or added.backend in ("container", "wasi"):
            raise UsageError(f"{file} asks for another back end, and an agent needs this machine's programs")
        own = [folder for folder in jobs.project_folders(self._project) if folder not in added.stage]
        passed = [name for name in environment.passed_on(self._client.variables) if name not in added.secrets]
        return replace(added, write=(*own, *added.write), env=tuple(dict.fromkeys([*passed, *added.env])))

    def _find_program(self) -> str:
        """One in the project comes last, since an earlier run may have left it."""
        name = self._request.program
        program = shutil.which(name) or shutil.which(name, path=self._environ.get("PATH"))
        if program is None:
            raise UsageError(f"cannot find `{name}` on your PATH. Install it first.")
        return program

    def _set_up(self, home: Home, stand_in: StandIn) -> Setup:
        request = self._request
        placeholders = {name: placeholder(name) for name in self._profile.secrets}
        setup = Setup(
            client=self._client.hook,
            arguments=[*self._access.arguments, *request.arguments],
            cwd=request.cwd,
            project=self._project,
            home=home,
            kept=scratch.kept_folder(request.program, self._project),
            ours=Gatewright(str(stand_in.program)),
            servers=Servers(self._client.hook, stand_in.program, self.session.name, request.policy),
            withholder=Withholder(self._access.mask, placeholders, self._profile.env),
            has_own_etc=home.has_mounts,
        )
        self._client.prepare(setup)
        for folder in {request.cwd, self._project}:
            setup.servers.of_project(folder)
        home.show(home.path / ".agents/skills")
        for path, content in self._access.files.items():
            home.write(path, content, writable=True)
        for name, text in self._network.files.items():
            home.write(home.path / name, text.encode(), writable=True)
        if setup.withholder.withheld:
            diagnostics.warn(
                "secrets in the client's settings stay outside. A profile's `secrets` can lend them",
                secrets=", ".join(setup.withholder.withheld),
            )
        return setup

    def _confinement(self, arguments: list[str]) -> jobs.Confinement:
        request = self._request
        return jobs.Confinement(
            self._profile,
            request.profile_file,
            (self._command, *arguments),
            request.cwd,
            self._environ,
            request.policy,
            self.session.name,
            EGRESS_SERVER,
            Session(identity.principal()),
            partial(open_egress, models=self._access.apis, project=self._network.network, wait=False),
            interactive=True,
            needs_door=True,
        )

    def _completed(self, job: Job, setup: Setup, stand_in: StandIn, address: Path) -> Job:
        env = {**job.env, **self._network.env, **setup.env, **self._access.env}
        env["PATH"] = environment.search_path(stand_in.program.parent, self._environ.get("PATH", ""))
        env["SHELL"] = environment.shell()
        return replace(
            job,
            env=env,
            home=setup.home.folder,
            placed=(*setup.home.placed, *(stand_in.over_installed() if setup.has_own_etc else ())),
            hidden=(*job.hidden, *filter(Path.exists, self._access.hidden)),
            frozen=(*job.frozen, *setup.frozen),
            programs=((stand_in.python,), *setup.servers.commands),
            forwards={stand_in.port: address},
            published=self._request.published,
        )

    def _gate_socket(self, address: Path, job: Job, setup: Setup, stand_in: StandIn) -> GateSocket:
        profile = self._profile
        seen = view.variables([self._project, *profile.write, *profile.stage, *profile.read])
        env = environment.of_gate(job.env) | seen
        policy = ["--policy", self._request.policy] if self._request.policy else []
        command = [*PYTHON, "gatewright", "hook", self._client.hook, "--session", self.session.name, *policy]
        hook = Door(command, env | confined.variables(tools_too=True))
        servers = {
            name: door._replace(env={**(env if door.has_server_inside else seen), **door.env})
            for name, door in setup.servers.doors.items()
        }
        return GateSocket(address, stand_in.token, self._request.cwd, hook, servers, self.session.hear)


def _project_of(cwd: Path) -> Path:
    """The top of the repository, unless that is the home."""
    return Path([str(cwd), *places.project_folders([str(cwd)])][-1])
