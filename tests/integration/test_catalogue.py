"""The shipped catalogue keeps up with the real servers."""

import json
import re
from importlib.resources import files

import pytest
import yaml


@pytest.mark.anyio
@pytest.mark.parametrize("name", ["filesystem", "git"])
async def test_every_listed_tool_is_declared_with_its_real_arguments(user, request, name):
    declarations = yaml.safe_load(
        files("gatewright.policies").joinpath("catalogue", f"{name}.yaml").read_bytes()
    )["tools"]

    async with user.client(request.getfixturevalue(f"{name}_server")) as client:
        tools = (await client.list_tools()).tools

    assert tools
    assert {tool.name for tool in tools} <= declarations.keys()
    for tool in tools:
        selected = set(re.findall(r"\$\.(\w+)", json.dumps(declarations[tool.name])))
        assert selected <= tool.input_schema.get("properties", {}).keys(), tool.name
