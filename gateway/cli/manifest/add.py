"""`gatewright manifest add`: verify a signed manifest, and keep it for the gateways of this home."""

import argparse
import shlex
from contextlib import closing
from pathlib import Path

from gatewright.audit import LogError
from gatewright.errors import UsageError
from gatewright.gateway import storage
from gatewright.gateway.cli.parsing.options import add_policy
from gatewright.gateway.confinement.profiles import save_profile
from gatewright.gateway.gate.live_policy import LivePolicy
from gatewright.gateway.manifests import ManifestError, manifest
from gatewright.gateway.manifests.manifest import Signed
from gatewright.gateway.manifests.store import ManifestStore
from gatewright.gateway.system import settings
from gatewright.gateway.system.terminal import visible
from gatewright.policies import Policy


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="what `vet --sign` wrote")
    add_policy(parser)
    parser.set_defaults(handler=_add)


def _add(options: argparse.Namespace) -> int:
    home = settings.make_home()
    policy = LivePolicy(options.policy, home).current
    try:
        signed = _accept(manifest.read(options.file), policy, home)
    except (ManifestError, LogError) as error:
        raise UsageError(f"{options.file} was not accepted: {error}.") from None
    found = signed.manifest
    print(visible(f"Accepted {found.server} {found.version}, signed by {signed.key}."))
    print(visible(f"The verdict of vet was {found.verdict}. Its tools, and the effects that they declare:"))
    for tool in found.tools:
        print(visible(f"  {tool.definition['name']}: {', '.join(tool.effects) or 'none'}"))
    try:
        profile = save_profile(found.profile, found.server, home)
    except OSError as error:
        raise UsageError(f"its sandbox profile could not be saved: {error}") from None
    flags = shlex.join(["--name", found.server, "--sandbox", str(profile)])
    print(visible(f"Read its sandbox profile, and then use it with: gatewright run {flags} -- COMMAND"))
    return 0


def _accept(envelope: bytes, policy: Policy, home: Path) -> Signed:
    server = manifest.claimed_server(envelope)
    signers = policy.signers(server)
    if signers is None:
        raise ManifestError(f"the policy trusts no key for {server!r}. Name one under `signed_tools`")
    with closing(storage.open_log()) as log:
        return ManifestStore(home, server).accept(envelope, signers.keys, log)
