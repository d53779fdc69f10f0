import random

from jsonschema import Draft202012Validator

from gatewright.policies.schemas.plain import plainly_fits

SCALARS = [None, True, False, 0, 1, 1.0, 2.5, 7, "", "a", "abc"]
TYPES = ["string", "integer", "number", "boolean", "array", "object", "null"]


def value(chance, depth=2):
    match chance.randrange(4) if depth else 0:
        case 2:
            return [value(chance, depth - 1) for _ in range(chance.randrange(3))]
        case 3:
            return {name: value(chance, depth - 1) for name in chance.sample("abc", chance.randrange(3))}
    return chance.choice(SCALARS)


def schema(chance, depth=2):
    if not depth or chance.random() < 0.1:
        return chance.choice([True, False, {}, {"type": chance.choice(TYPES)}])
    keywords = {
        "type": chance.choice([chance.choice(TYPES), chance.sample(TYPES, 3)]),
        "properties": {name: schema(chance, depth - 1) for name in chance.sample("abc", 2)},
        "anyOf": [schema(chance, depth - 1) for _ in range(2)],
        "required": chance.sample("abc", 1),
        "enum": chance.sample(SCALARS, 4),
        **{key: schema(chance, depth - 1) for key in ("items", "additionalProperties", "not")},
        **{
            key: chance.randrange(3)
            for key in ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")
        },
    }
    return dict(chance.sample(list(keywords.items()), chance.randrange(4)))


def test_what_plainly_fits_is_valid():
    chance = random.Random(3)
    cleared = [pair for _ in range(5000) if plainly_fits(*(pair := (schema(chance), value(chance))))]
    assert 1000 < len(cleared) < 4000
    assert [(rules, data) for rules, data in cleared if not Draft202012Validator(rules).is_valid(data)] == []


def test_much_work_is_left_to_the_worker():
    assert plainly_fits({"items": {}}, [0] * 100)
    assert not plainly_fits({"items": {}}, [0] * 10_000)
