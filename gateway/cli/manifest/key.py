"""`gatewright manifest key`: make a signing key if there is none, and print its public half."""

import argparse
from pathlib import Path

from gatewright.gateway.manifests import keys
from gatewright.gateway.system import settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", type=Path, metavar="FILE", help="(default: manifest.key in Gatewright's home)"
    )
    parser.set_defaults(handler=_print)


def _print(options: argparse.Namespace) -> int:
    path = options.file or keys.default_file(settings.make_home())
    keys.create(path)
    print(keys.load(path).public.public_bytes_raw().hex())
    return 0
