"""`gatewright policy schema`: the JSON Schema of policy files, for editors."""

import argparse
import json

from gatewright.policies import policy_schema


def configure(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(handler=_schema)


def _schema(options: argparse.Namespace) -> int:
    print(json.dumps(policy_schema(), indent=2))
    return 0
