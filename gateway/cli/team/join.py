"""`gatewright team join`: enrol this laptop."""

import argparse
import os
import re
import ssl
from pathlib import Path

from gatewright.errors import GatewrightError, UsageError
from gatewright.gateway.cli.output.printing import say
from gatewright.gateway.cli.team import status
from gatewright.gateway.install.coverage.report import clients
from gatewright.gateway.storage.state.postgres.address import VARIABLE, configured_url
from gatewright.gateway.system import settings
from gatewright.gateway.team import invitation
from gatewright.policies import NotTextError, read_text


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", metavar="URL", help="the team's server")
    parser.add_argument("invitation", metavar="INVITATION", help="from `gatewright team invite`")
    parser.add_argument("--name", help="what the lead sees this laptop as (default: its host name)")
    parser.add_argument("--ca", type=Path, metavar="FILE", help="trust this PEM certificate for the server")
    parser.set_defaults(handler=_join)


def _join(options: argparse.Namespace) -> int:
    from gatewright.gateway.team import membership, rounds

    if configured_url():
        raise UsageError(f"a laptop keeps its own state, and needs no database. Unset {VARIABLE}.")
    url = invitation.checked_url(options.url)
    invited = invitation.parse(options.invitation)
    name = re.sub(r"[^A-Za-z0-9_.-]", "-", options.name or os.uname().nodename.partition(".")[0])[:63]
    authorities = _certificates(options.ca) if options.ca else ""
    home = settings.make_home()
    found = clients()
    try:
        enrolled = membership.join(home, url, invited, name or "laptop", authorities, found)
        outcome = rounds.run(home, found)
    except (GatewrightError, OSError) as error:
        raise UsageError(str(error)) from None
    say(f"Joined as {enrolled.principal}. This home's receipts, the earlier ones too, now go to the team.")
    return status.show(home, enrolled, outcome)


def _certificates(path: Path) -> str:
    try:
        found = re.findall(
            r"-----BEGIN CERTIFICATE-----.*?-----END CERTIFICATE-----", read_text(path.read_bytes()), re.S
        )
        text = "\n".join(found) + "\n"
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=text)
    except (ssl.SSLError, NotTextError, TypeError):
        raise UsageError(f"{path} holds no PEM certificate.") from None
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    return text
