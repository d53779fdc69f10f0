"""Every chain of the fleet, brought up to date for a reader."""

from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path

from gatewright import audit
from gatewright.audit import BadRecord, LogError, lines_from
from gatewright.gateway.storage.fleet import database, heartbeat, shipped
from gatewright.gateway.storage.fleet.chain import LAPTOP_PREFIX, Chain
from gatewright.gateway.storage.fleet.local import local_chain
from gatewright.gateway.storage.fleet.mirror import LOG_ID, Mirror
from gatewright.gateway.storage.fleet.runs import Runs
from gatewright.gateway.storage.state.postgres.connection import Connection, connect

MAX_CHAINS = 100_000

# A loose index scan: the chains that have receipts, whether or not they are listed.
_CHAINS = """
    WITH RECURSIVE found (id) AS (
        SELECT min(chain) FROM gatewright.log_receipts
        UNION ALL
        SELECT (SELECT min(chain) FROM gatewright.log_receipts WHERE chain > id) FROM found
        WHERE id IS NOT NULL)
    SELECT left(id, 100), '' FROM found WHERE id IS NOT NULL
    UNION ALL SELECT left(id, 100), left(replica, 255) FROM gatewright.log_chains LIMIT %s"""


def survey(url: str, home: Path, *, recheck: bool) -> list[Chain]:
    with database.explained(url, home), closing(connect(url)) as connection:
        folder = _mirrors(home, connection)
        mirrored = [path.name for path in folder.iterdir() if LOG_ID.fullmatch(path.name)]
        confirmed = shipped.read(home).seq  # read first, as it may grow meanwhile
        if not database.has_tables(connection):
            if mirrored:
                raise LogError(
                    f"the database no longer holds the fleet's log. {folder} has the earlier copy; "
                    "if you expected this, delete that folder."
                )
            return [own._replace(faults=tuple(_lost(confirmed, 0)))] if (own := local_chain(home)) else []
        names = _names(connection)
        mirrors = {chain: Mirror(connection, folder, chain) for chain in names}
        deleted = set(mirrored) - {mirror.id for mirror in mirrors.values()}
        mirrors |= {chain: Mirror(connection, folder, chain) for chain in deleted}
        for mirror in mirrors.values():
            mirror.update(recheck=recheck)
        own = local_chain(home)
        found = []
        for id, mirror in mirrors.items():
            chain = Chain(mirror.id, names.get(id) or mirror.id, mirror.home, is_local=False)
            faults = [*mirror.faults, *_forks(connection, id)]
            if own and own.id == id:
                chain = chain._replace(home=home, is_local=True)
                faults += _compare(home, mirror, recheck) + _lost(confirmed, mirror.last_seq)
            found.append(_with_runs(connection, chain._replace(faults=tuple(faults)), mirror))
        if own and own.id not in mirrors:
            found.append(_with_runs(connection, own._replace(faults=tuple(_lost(confirmed, 0))), None))
    return sorted(found, key=lambda chain: (chain.name, chain.id))


def _names(connection: Connection) -> dict[str, str]:
    rows = connection.execute(_CHAINS, [2 * MAX_CHAINS + 1]).fetchall()
    if len(rows) > 2 * MAX_CHAINS:
        raise LogError(f"the database holds over {MAX_CHAINS:,} chains. Export and delete old ones.")
    return dict(sorted((str(id), str(name)) for id, name in rows))


def _with_runs(connection: Connection, chain: Chain, mirror: Mirror | None) -> Chain:
    """Adds to a chain which of its gateways are running or stopped.

    A gateway beats before its opening is shipped, and ships its closing before it stops beating.
    """
    if chain.is_laptop:  # it has no heartbeat, and must not choose its own name
        return chain
    runs = _runs(chain, mirror)
    opened = set(runs.open)
    stopped = opened and opened - heartbeat.alive(connection, opened)
    if stopped:
        if mirror:
            mirror.update(recheck=False)
        runs = _runs(chain, mirror)  # without those that closed meanwhile
    return chain._replace(
        name=runs.replica or chain.name,
        running=tuple(run for id, run in runs.open.items() if id not in stopped),
        stopped=tuple(run for id, run in runs.open.items() if id in stopped),
        last_heard=heartbeat.last_heard(connection, stopped) if stopped else 0,
    )


def _runs(chain: Chain, mirror: Mirror | None) -> Runs:
    runs = mirror.runs if mirror else Runs()
    if chain.is_local:
        with suppress(BadRecord):
            runs.follow(lines_from(chain.home, runs.read.seq + 1, shipped.read(chain.home)))
    return runs


def _mirrors(home: Path, connection: Connection) -> Path:
    """Returns the folder for this database's mirrors.

    Named by the address, which whoever writes the database cannot change.
    """
    info = connection.info
    folder = home
    for name in ("fleet", sha256(f"{info.host}:{info.port}/{info.dbname}".encode()).hexdigest()[:16]):
        folder = folder / name
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def _forks(connection: Connection, chain: str) -> list[str]:
    query = "SELECT left(replica, 255), seq FROM gatewright.log_forks WHERE chain = %s ORDER BY seq LIMIT 10"
    return [_fork(replica, seq) for replica, seq in connection.execute(query, (chain,))]


def _fork(replica: str, seq: int) -> str:
    if replica.startswith(LAPTOP_PREFIX):
        return f"the laptop's log was cut or rewritten after it had sent receipt {seq}."
    return (
        f"the chain has forked: replica {replica!r} has another receipt {seq} than the database, "
        "and what it wrote since is only on its own disk."
    )


def _lost(confirmed: int, held: int) -> list[str]:
    if held >= confirmed:
        return []
    return [
        f"receipts up to seq {confirmed} were shipped, and the database now has none after {held}. "
        "If it was restored, `gatewright audit ship` sends them again."
    ]


def _compare(home: Path, mirror: Mirror, recheck: bool) -> list[str]:
    """Compares this home's chain with its shipped copy, and returns the faults.

    Readers get the local chain in place of its shipped copy, so nothing else would look at that.
    """
    if not mirror.last_seq:
        return []
    try:
        if recheck:
            audit.verify(mirror.home)
        since = 1 if recheck else mirror.last_seq
        size = audit.log_size(home)
        if size < mirror.last_seq:
            return [f"the database has this chain up to seq {mirror.last_seq}, and {home} only to {size}."]
        local = lines_from(home, since, shipped.read(home))
        ours = next(local, None)
        for theirs in lines_from(mirror.home, ours.seq if ours else since):
            while ours and ours.seq < theirs.seq:
                ours = next(local, None)
            if ours is None or ours.data != theirs.data:
                return [f"receipt {theirs.seq} in the database is not the one in {home}."]
    except BadRecord as error:
        is_copy = error.file.is_relative_to(mirror.home)
        return [f"the database's copy is bad at seq {error.seq}: {error.why}."] if is_copy else []
    except LogError as error:
        return [f"the database's copy could not be compared: {error}"]
    return []
