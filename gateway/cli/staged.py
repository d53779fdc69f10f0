"""`gatewright staged`: see the writes that a sandbox kept back, then commit or discard them."""

import argparse
import contextlib
import json
from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from gatewright.audit import LogError
from gatewright.errors import UsageError
from gatewright.gateway import storage
from gatewright.gateway.cli.output.printing import say, utc_time, warn
from gatewright.gateway.cli.parsing.options import add_json
from gatewright.gateway.confinement import review
from gatewright.gateway.confinement.stages import Stage, waiting
from gatewright.gateway.system import identity
from gatewright.gateway.system.terminal import visible
from gatewright.sandbox import SandboxError, commit_changes, make_readable, remove_tree

_KINDS = ("added", "changed", "deleted")


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers()
    listing = commands.add_parser("list", help="list the stages that wait")
    diff = commands.add_parser("diff", help="show what a stage would change")
    apply = commands.add_parser("commit", help="make a stage's changes in the real folders")
    discard = commands.add_parser("discard", help="throw a stage's changes away")
    for command, action in ((listing, _list), (diff, _diff), (apply, _commit), (discard, _discard)):
        command.set_defaults(handler=_handle, action=action)
    for command in (diff, apply, discard):
        command.add_argument("id", nargs="?", metavar="ID", help="may be left out when only one waits")
    for command in (listing, diff):
        add_json(command)
    apply.add_argument("--partial", action="store_true", help="commit what is not refused, and keep the rest")


def _handle(options: argparse.Namespace) -> int:
    try:
        status: int = options.action(options)
    except BrokenPipeError:
        raise
    except (OSError, SandboxError, LogError) as error:
        raise UsageError(visible(str(error))) from None
    return status


def _list(options: argparse.Namespace) -> int:
    status, stages = 0, waiting()
    for stage in stages:
        try:
            _print_stage(stage, options.json)
        except BrokenPipeError:
            raise
        except (UsageError, SandboxError, OSError) as error:  # one bad stage must not hide the others
            warn(f"{stage.id}: {error}")
            status = 1
    if not stages and not options.json:
        print("Nothing is staged.")
    return status


def _print_stage(stage: Stage, as_json: bool) -> None:
    with _opened(stage) as free:
        record = stage.record()
        counts = Counter(change.kind for overlay in stage.overlays() for change in overlay.changes())
    began = record.began / 1e9
    if as_json:
        row = {
            "id": stage.id,
            "name": record.name,
            "began": utc_time(began),
            "in_use": not free,
        }
        print(json.dumps(row | {"folders": record.folders} | {kind: counts[kind] for kind in _KINDS}))
        return
    tally = ", ".join(f"{counts[kind]} {kind}" for kind in _KINDS if counts[kind]) or "no changes"
    state = "" if free else " (in use)"
    when = f"{datetime.fromtimestamp(began):%Y-%m-%d %H:%M}"
    say(f"{stage.id}  {when}  {tally} in {', '.join(record.folders)}{state}")


def _diff(options: argparse.Namespace) -> int:
    with _opened(stage := _chosen(options.id)) as free:
        for part in review.parts(stage):
            for change in part.changes:
                place, refused = part.overlay.folder / change.path, part.refused.get(change.path)
                lines = review.describe(part.overlay, change)
                if options.json:
                    print(
                        json.dumps(
                            {"path": str(place), "change": change.kind, "refused": refused, "diff": lines}
                        )
                    )
                    continue
                heading = f"{change.kind} {place}" + (f" (refused: {refused})" if refused else "")
                print(visible(heading), *(f"  {_shown(line)}" for line in lines), sep="\n")
    if not free:
        warn(f"{stage.id} is in use, so it may change further.")
    return 0


def _commit(options: argparse.Namespace) -> int:
    with _opened(stage := _chosen(options.id)) as free:
        _require_free(stage, free)
        parts = review.parts(stage)
        refused = {part.overlay.folder / path: why for part in parts for path, why in part.refused.items()}
        for place, why in refused.items():
            print(visible(f"Refused {place}: {why}."))
        if refused and not options.partial:
            print("Nothing was committed. To commit the rest, add --partial.")
            return 1
        _sign("commit", stage, review.summary(parts))
        for part in parts:
            try:
                commit_changes(part.overlay, part.allowed())
            except (OSError, SandboxError) as error:
                _sign("commit failed", stage, {"error": visible(str(error))})
                raise SandboxError(f"the commit stopped part way ({error}). The stage is kept.") from None
        count = sum(len(part.allowed()) for part in parts)
        print(f"Committed {count} change{'' if count == 1 else 's'}.")
        if refused:
            print(f"What was refused is still in {stage.id}.")
        else:
            remove_tree(stage.path)
    return 0


def _discard(options: argparse.Namespace) -> int:
    with (stage := _chosen(options.id)).claim() as free:
        _require_free(stage, free)
        _sign("discard", stage, {})
        remove_tree(stage.path)
    print(f"Discarded {stage.id}.")
    return 0


def _chosen(id: str | None) -> Stage:
    stages = [stage for stage in waiting() if id in (None, stage.id)]
    if len(stages) == 1:
        return stages[0]
    if stages:
        raise UsageError(f"name the stage: {', '.join(stage.id for stage in stages)}")
    raise UsageError(
        f"there is no stage {id!r}. `gatewright staged list` shows them." if id else "nothing is staged"
    )


@contextlib.contextmanager
def _opened(stage: Stage) -> Iterator[bool]:
    with stage.claim() as free:
        for overlay in stage.overlays() if free else ():
            make_readable(overlay.upper)
        yield free


def _require_free(stage: Stage, free: bool) -> None:
    if not free:
        raise UsageError(f"{stage.id} is in use: stop the program that writes to it, and try again")


def _sign(event: str, stage: Stage, fields: dict[str, object]) -> None:
    with contextlib.closing(storage.open_log()) as log:
        log.append("stage", {"event": event, "stage": stage.id, "principal": identity.principal(), **fields})


def _shown(line: str) -> str:
    return "\t".join(map(visible, line.split("\t")))
