"""`gatewright tokens`: make and revoke the bearer tokens that `serve` accepts."""

import argparse
import json
import re
import secrets
import sys
import time
from contextlib import closing

from gatewright.detectors import mask
from gatewright.errors import UsageError
from gatewright.gateway import storage
from gatewright.gateway.cli.output.printing import table, utc_time
from gatewright.gateway.cli.parsing.options import add_json
from gatewright.gateway.storage.state.tokens import Token, TokenStore, digest_of, new_secret
from gatewright.gateway.system import identity
from gatewright.gateway.team.server import roles
from gatewright.policies import PRINCIPAL, checked_claims, flatten_claims

_DURATION = re.compile(r"([1-9][0-9]{0,4})([smhdw])")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers()
    create = commands.add_parser("create", help="make a token, and show it this once")
    listing = commands.add_parser("list", help="show the tokens, the oldest first")
    revoke = commands.add_parser("revoke", help="end a token, at once")
    for command, action in ((create, _create), (listing, _list), (revoke, _revoke)):
        command.set_defaults(handler=_with_store, action=action)
    create.add_argument("principal", metavar="PRINCIPAL", help="who it is for; this names their session")
    create.add_argument(
        "--claim", action="append", default=[], metavar="NAME=VALUE", help="for a policy's `claim` to match"
    )
    create.add_argument("--approver", action="store_true", help="for the approvers' page, and nothing else")
    create.add_argument("--expires", metavar="DURATION", help="such as 12h or 90d (default: never)")
    revoke.add_argument("id", metavar="ID", help="as `list` shows it; the token itself will do")
    for command in (create, listing):
        add_json(command)


def _with_store(options: argparse.Namespace) -> int:
    with storage.store_for_command() as store:
        options.action(store.tokens, options)
    return 0


def _create(store: TokenStore, options: argparse.Namespace) -> None:
    now, secret = int(time.time()), new_secret()
    expires = None if options.expires is None else now + _seconds(options.expires)
    claims = _claims(options.claim)
    if options.approver:
        claims |= {roles.APPROVER}
    token = Token(secrets.token_hex(6), checked_principal(options.principal), claims, now, expires)
    store.add(token, digest_of(secret.encode()), sign=lambda: _record("created", token))
    if options.json:
        print(json.dumps({**_row(token), "token": secret}))
    else:
        print(secret, flush=True)  # alone on stdout, for `TOKEN=$(gatewright tokens create NAME)`
        advice = "It is not shown again. Send it as `Authorization: Bearer TOKEN`."
        if options.approver:
            advice = "It is not shown again. Keep it in a password manager, where no agent can read it."
        print(f"Made token {token.id} for {token.principal}. {advice}", file=sys.stderr)


def _list(store: TokenStore, options: argparse.Namespace) -> None:
    tokens = store.all()
    if options.json:
        for token in tokens:
            print(json.dumps(_row(token)))
    elif not tokens:
        print("There are no tokens. `gatewright tokens create NAME` makes one.")
    else:
        rows = [("ID", "PRINCIPAL", "CREATED", "EXPIRES", "CLAIMS")]
        for token in tokens:
            ends = "expired" if token.has_expired(time.time()) else _time(token.expires) or "never"
            claimed = " ".join(sorted(token.claims))
            rows.append((token.id, token.principal, utc_time(token.created), ends, claimed))
        table(rows, least=(0, 0, 0, 20))


def _revoke(store: TokenStore, options: argparse.Namespace) -> None:
    by_id = {token.id: token for token in store.all()}
    if not (token := by_id.get(options.id) or store.find(digest_of(options.id.encode(errors="replace")))):
        raise UsageError(f"there is no token {mask(options.id)!r}. `gatewright tokens list` shows the ids.")
    store.remove(token.id)  # first, so that a log that cannot be written does not keep it alive
    print(f"Revoked token {token.id} of {token.principal}.")
    _record("revoked", token)


def _record(event: str, token: Token) -> None:
    about = {"token": token.id, "principal": token.principal, "claims": sorted(map(mask, token.claims))}
    with closing(storage.open_log()) as log:
        log.append(
            "token", {"event": event, **about, "expires": _time(token.expires), "by": identity.principal()}
        )


def checked_principal(name: str) -> str:
    if mask(name) != name:
        raise UsageError("that looks like a secret. PRINCIPAL is a name, such as alice or ci-bot.")
    if not PRINCIPAL.fullmatch(name):
        raise UsageError(f"a principal is up to 128 letters, digits and `_.@+-`, not {name!r}")
    return name


def _claims(texts: list[str]) -> frozenset[str]:
    """Flattened as a JWT's would be, so that one rule serves both."""
    payload: dict[str, list[str]] = {}
    try:
        for name, _, value in (checked_claims(text).partition("=") for text in texts):
            if name.lower() in ("iss", "sub") or not flatten_claims({name: "any"}):
                raise ValueError(f"only a JWT may have the claim `{name}`")
            payload.setdefault(name, []).extend(c.partition("=")[2] for c in flatten_claims({name: value}))
        return flatten_claims(payload)
    except ValueError as error:
        raise UsageError(f"cannot make the token: {mask(str(error))}") from None


def _seconds(text: str) -> int:
    if text.endswith("M"):
        raise UsageError(
            f"--expires {text!r} could be minutes or months. Write minutes as 5m, and a month as 30d"
        )
    if not (duration := _DURATION.fullmatch(text.lower())):
        raise UsageError(f"--expires needs a number with s, m, h, d or w, such as 90d, not {text!r}")
    return int(duration[1]) * _SECONDS[duration[2]]


def _row(token: Token) -> dict[str, object]:
    times = {"created": _time(token.created), "expires": _time(token.expires)}
    return {"id": token.id, "principal": token.principal, "claims": sorted(token.claims), **times}


def _time(seconds: int | None) -> str | None:
    return None if seconds is None else utc_time(seconds)
