"""One thing that a server did, as a fact for `verdict.lp`."""

from typing import Literal, get_args

from msgspec import Struct

Kind = Literal[
    "opened",  # a decoy file
    "leak",  # a decoy's value turned up
    "request",  # through the proxy
    "connection",  # around it
    "change",  # to a file
    "program",
    "finding",  # of the scanner
    "relisting",
    "source",
    "fault",
    "failure",  # of every call of every tool
]
Trait = Literal[
    "own_configuration",  # of a program that ran in that step
    "only_listed",  # a folder of credentials
    "netrc",
    "dotenv",
    "on_topic",  # the server is named for the service that the file is for
    "variable",
    "own_credential",  # given with --env, and sent in a request
    "to_own_service",
    "in_result",
    "in_log",
    "given",  # by a call's arguments, or by the command
    "named",  # by the command or the definitions
    "namesake",  # they have the host's own word, as `github` of api.github.com
    "carries_input",
    "runs_later",  # a shell's start-up file, a hook, a client's settings
    "decoy",
    "users_file",  # one that stands for what the user already had in a working folder
    "in_home",
    "own_data",  # in a folder that is named for the server
    "in_tool",  # in its definition
    "unscanned",
]


class Observation(Struct, frozen=True):
    kind: Kind
    step: int
    path: tuple[str, ...]  # for people: from the source, through the step, to the sink
    traits: frozenset[Trait] = frozenset()
    subject: str = ""  # the decoy, host, file or program


def traits(*always: Trait, **tests: object) -> frozenset[Trait]:
    return frozenset([*always, *(trait for trait in get_args(Trait) if tests.get(trait))])
