import contextlib
import select
import socket

import pytest

from gatewright.policies.schemas.checker import SchemaChecker, SchemaFault

DRAFT_7 = "http://json-schema.org/draft-07/schema#"


@pytest.fixture(scope="module")
def check():
    with contextlib.closing(SchemaChecker()) as checker:
        yield checker.first_fault


def field(schema):
    return {"type": "object", "properties": {"x": schema}}


@pytest.mark.parametrize(
    ("schema", "fits", "breaks"),
    [
        ({"type": "integer"}, 1, True),
        ({"multipleOf": 0.01}, 19.99, 19.999),
        ({"pattern": "^[a-z]+$"}, "abc", "abc\n"),
        ({"pattern": r"^\d$"}, "3", "\u0663"),
        ({"pattern": r"^\p{L}+$"}, "\u00e9t\u00e9", "\ud83d"),
        ({"pattern": r"^(?!\.)(?<word>[a-z.$]+)$"}, "a.b$", "a.b\n"),
        ({"pattern": "^(a+)+$"}, "a" * 99, "a" * 99 + "!"),
    ],
)
def test_keywords_mean_what_they_do_in_json_schema(check, schema, fits, breaks):
    assert check(field(schema), {"x": fits}) is None
    assert check(field(schema), {"x": breaks}) == SchemaFault(("x",), *schema)


def test_a_fault_has_its_place_in_the_draft_that_the_schema_names(check):
    item = {"required": ["id"], "properties": {"id": {}}, "additionalProperties": False}
    schema = {
        "$schema": DRAFT_7,
        "definitions": {"i": item},
        **field({"items": [{"$ref": "#/definitions/i"}]}),
    }
    assert check(schema, {"x": [{}]}) == SchemaFault(("x", 0, "id"), "required")
    assert check(schema, {"x": [{"id": 1, "y": 2}]}) == SchemaFault(("x", 0, "y"), "additionalProperties")


@pytest.mark.parametrize(
    "schema", [{"type": "objekt"}, {"$ref": "#"}, field({"pattern": "("}), {"$schema": []}]
)
def test_a_broken_schema_is_unusable(check, schema):
    assert check(schema, {"x": "a"}).unusable


def test_nothing_is_fetched_or_read(check, tmp_path):
    (file := tmp_path / "anything.json").write_text("{}")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/schema"
        for schema in ({"$ref": file.as_uri()}, {"$ref": url}, {"$id": url, "$dynamicRef": "other"}):
            assert "none is ever fetched" in check(schema, {}).unusable
        assert check({"$schema": url}, {}) is None
        assert select.select([listener], [], [], 0)[0] == []


def test_a_check_that_would_never_end_is_ended_and_the_next_one_works(check):
    assert "processor time" in check(field({"pattern": "^(?=a)(a+)+$"}), {"x": "a" * 99 + "!"}).unusable
    assert check(field({"type": "string"}), {"x": "a"}) is None
