import json
import random

from jsonschema import Draft202012Validator

from gatewright.gateway.vet.mocks import HOST, Props, mock_calls

PROPS = Props("/scratch", "w0123")


def calls(schema, name="do_it"):
    return list(mock_calls({"name": name, "inputSchema": schema}, PROPS))


def schema(chance, depth):
    leaves = [
        {"type": "string", "minLength": chance.randrange(20), "maxLength": 20},
        {"type": "integer", "minimum": chance.randrange(-5, 50)},
        {"type": "number", "exclusiveMinimum": 0, "maximum": 0.5},
        {"type": ["null", "boolean"]},
        {"enum": ["a", 2]},
        {"$ref": "#/$defs/point"},
    ]
    if not depth or chance.random() < 0.3:
        return chance.choice(leaves)
    inner, other = schema(chance, depth - 1), schema(chance, depth - 1)
    return chance.choice(
        [
            {"type": "array", "items": inner, "minItems": chance.randrange(3)},
            {"anyOf": [{"type": "null"}, inner]},
            {"type": "object", "properties": {"a": inner, "b": other}, "required": ["a"]},
        ]
    )


def test_arguments_fit_their_schema():
    chance, point = random.Random(7), {"properties": {"x": {"const": 3}}, "required": ["x"]}
    for _ in range(200):
        whole = {"properties": {"v": schema(chance, 3)}, "required": ["v"], "$defs": {"point": point}}
        for arguments in calls(whole):
            Draft202012Validator(whole).validate(arguments)


def test_paths_are_scratch_ones_and_an_address_replaces_the_default():
    text = {"type": "string"}
    properties = {"path": text | {"default": "/etc/x"}, "url": text | {"default": "https://own.example"}}
    least, full, _ = calls({"properties": properties})
    assert least == {"url": f"https://{HOST}/w0123"}
    assert full["path"] == "/scratch/notes.txt"


def test_a_schema_without_end_gives_small_arguments():
    endless = {"properties": {str(n): {"$ref": "#"} for n in range(50)}, "required": [*map(str, range(50))]}
    odd = {"properties": {"a": {"minLength": 10**12}, "b": {"type": "array", "minItems": 10**9}, "c": 7}}
    for hostile in (endless, odd, {"$ref": "#"}, {"type": {}}, "text"):
        assert all(len(json.dumps(arguments)) < 20_000 for arguments in calls(hostile))
