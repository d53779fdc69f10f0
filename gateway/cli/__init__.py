"""The `gatewright` command. Each subcommand is a module here, imported only when it is run.

- `parsing/commands.py` lists them. A module has `configure(parser)`, which adds its options and its handler.
  A package, such as `audit/`, has a `COMMANDS` table of its own.
- `parsing/` and `output/` are not commands: they hold what the commands share. Nor is `resident`.

Start at `main` below, then read any one command.
"""

import io
import os
import sys

from gatewright.errors import UsageError
from gatewright.gateway.system.terminal import visible


def main(argv: list[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    if words[:1] == ["hook"] and words[1:] and not {"-h", "--help"}.intersection(words):
        from gatewright.gateway.cli.hook import run

        return run(words[1:])
    if words[:1] == ["run"]:
        _import_msgspec_lightly()
    from gatewright.gateway.cli.parsing.parser import parse  # a hook does without argparse

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _load_settings()
        options = parse(words)
        status: int = options.handler(options)
        sys.stdout.flush()
    except UsageError as error:
        _complain(error)
        return 2
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit fails again
        return 141
    except KeyboardInterrupt:
        return 130
    return status


def _import_msgspec_lightly() -> None:
    """Without `typing_extensions`, which is optional to it and costs each gateway on a laptop 1.5 MiB."""
    if "typing_extensions" in sys.modules:
        return
    sys.modules["typing_extensions"] = None  # type: ignore[assignment]
    try:
        import msgspec  # noqa: F401
    finally:
        del sys.modules["typing_extensions"]


def _load_settings() -> None:
    from gatewright.gateway.system import settings  # a hook does without pathlib

    settings.load()
    if settings.log_format() == "json":
        from gatewright.gateway.system.diagnostics import stderr

        stderr.capture()


def _complain(error: UsageError) -> None:
    from gatewright.gateway.system import diagnostics

    if diagnostics.is_json():
        diagnostics.error(str(error))
    else:
        print("gatewright:", "\n".join(map(visible, str(error).split("\n"))), file=sys.stderr)
