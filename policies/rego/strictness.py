"""Makes a builtin's error stop the evaluation, as `strict-builtin-errors` does on a server.

In opa's Wasm a builtin that fails returns null, which means undefined: the rule just does not fire. So
`regex.match("^prod", ["prod"])` would let the call pass. Here each is wrapped in a function that traps.
"""

import functools

from gatewright.policies.rego.binary import Binary, unsigned

# From a function's name in the module to its name in Rego. Those left out cannot fail.
FALLIBLE = {
    **{f"opa_agg_{name}": name for name in ("count", "sum", "product", "max", "min", "sort", "all", "any")},
    **{f"opa_arith_{name}": name for name in ("abs", "round", "ceil", "floor")},
    **{f"opa_array_{name}": f"array.{name}" for name in ("concat", "flatten", "slice", "reverse")},
    **{f"opa_base64_{name}": f"base64.{name}" for name in ("decode", "encode")},
    **{f"opa_base64_url_{name}": f"base64url.{name}" for name in ("decode", "encode")},
    **{f"opa_bits_{name}": f"bits.{name}" for name in ("or", "and", "negate", "xor")},
    **{f"opa_cidr_{name}": f"net.cidr_{name}" for name in ("contains", "intersects")},
    **{f"opa_json_{name}": f"json.{name}" for name in ("marshal", "unmarshal")},
    **{f"builtin_json_{name}": f"json.{name}" for name in ("filter", "remove")},
    **{f"builtin_object_{n}": f"object.{n}" for n in ("filter", "get", "keys", "remove", "union", "union_n")},
    **{f"opa_strings_{name}": name for name in ("concat", "contains", "startswith", "endswith", "indexof")},
    **{f"opa_strings_{name}": name for name in ("format_int", "replace", "split", "substring", "trim")},
    **{f"opa_strings_{name}": name for name in ("lower", "upper")},
    **{f"opa_strings_trim_{end}": f"trim_{end}" for end in ("left", "right", "prefix", "suffix", "space")},
    **{f"opa_strings_{name}": f"strings.{name}" for name in ("replace_n", "reverse")},
    "opa_arith_plus": "+",
    "opa_arith_minus": "-",
    "opa_arith_multiply": "*",
    "opa_arith_divide": "/",
    "opa_arith_rem": "%",
    "opa_set_diff": "-",
    "opa_set_intersection": "&",
    "opa_set_union": "|",
    "opa_sets_intersection": "intersection",
    "opa_sets_union": "union",
    "opa_bits_shiftleft": "bits.lsh",
    "opa_bits_shiftright": "bits.rsh",
    "opa_glob_match": "glob.match",
    "opa_numbers_range": "numbers.range",
    "opa_regex_match": "regex.match",
    "opa_regex_find_all_string_submatch": "regex.find_all_string_submatch_n",
    "opa_template_string": "a template string",
    "opa_to_number": "to_number",
    "builtin_graph_reachable": "graph.reachable",
}
# These misread `::ffff:192.0.2.9` and ignore what follows an address. The host stands in, under these ids.
REROUTED = {-1: "opa_cidr_contains", -2: "opa_cidr_intersects"}
_UNDEFINED_WHEN_EMPTY = ("opa_agg_max", "opa_agg_min")

_TRAP, _LOOP, _IF, _END, _BRANCH, _RETURN = b"\x00", b"\x03\x40", b"\x04\x40", b"\x0b", b"\x0c", b"\x0f"
_CALL, _GET, _TEE, _LOAD, _LOAD_BYTE = b"\x10", b"\x20", b"\x22", b"\x28\x02", b"\x2d\x00\x00"
_CONSTANT, _IS_ZERO, _EQUALS, _BELOW, _ADD, _OR = b"\x41", b"\x45", b"\x46", b"\x49", b"\x6a", b"\x72"
_DROP, _SUBTRACT = b"\x1a", b"\x6b"
_ONE_LOCAL = b"\x01\x01\x7f"

# A value's first byte is its type. A string has two: made at run time, and constant.
_COLLECTIONS, _STRINGS = (b"\x05", b"\x07"), (b"\x04", b"\x08")
_LENGTH, _LETTERS = b"\x04", b"\x08"  # offsets in a string


def made_strict(wasm: bytes) -> bytes:
    """Raises `ValueError` if `wasm` is not as opa makes it."""
    binary = Binary(wasm)
    if "opa_value_compare" not in binary.functions:
        raise ValueError("its functions do not have the names that opa gives them")
    for name in sorted(FALLIBLE.keys() & binary.functions.keys()):
        binary.wrap(name, _trap_unless_collection if name in _UNDEFINED_WHEN_EMPTY else _trap_on_null)
    for id, name in REROUTED.items():
        if name in binary.functions:
            binary.wrap(name, functools.partial(_reroute, binary.functions["opa_builtin2"], id))
    return binary.encode()


def _reroute(host: int, id: int, original: int, _arity: int) -> bytes:
    """The host is slow, so the original keeps an address of nothing but digits and dots."""
    outer, inner, index = _GET + b"\0", _GET + b"\1", _GET + b"\2"
    letter = inner + _LOAD + _LETTERS + index + _ADD + _LOAD_BYTE
    is_digit = letter + _CONSTANT + b"0" + _SUBTRACT + _CONSTANT + unsigned(10) + _BELOW
    is_plain = is_digit + letter + _CONSTANT + b"." + _EQUALS + _OR
    to_host = _CONSTANT + bytes([id & 0x7F]) + _CONSTANT + b"\0" + outer + inner + _CALL + unsigned(host)
    step = is_plain + _IS_ZERO + _IF + to_host + _RETURN + _END
    step += index + _CONSTANT + b"\1" + _ADD + _TEE + b"\2" + _DROP + _BRANCH + b"\1"
    scan = _LOOP + index + inner + _LOAD + _LENGTH + _BELOW + _IF + step + _END + _END
    checked = _is_one_of(inner + _LOAD_BYTE, _STRINGS) + _IF + scan + _END
    return _ONE_LOCAL + checked + outer + inner + _CALL + unsigned(original) + _END


def _is_one_of(value: bytes, choices: tuple[bytes, bytes]) -> bytes:
    return b"".join(value + _CONSTANT + choice + _EQUALS for choice in choices) + _OR


def _trap_on_null(original: int, arity: int, on_null: bytes = _TRAP) -> bytes:
    operands = b"".join(_GET + unsigned(index) for index in range(arity))
    result = unsigned(arity)
    call = operands + _CALL + unsigned(original) + _TEE + result
    return _ONE_LOCAL + call + _IS_ZERO + _IF + on_null + _END + _GET + result + _END


def _trap_unless_collection(original: int, arity: int) -> bytes:
    is_collection = _is_one_of(_GET + b"\0" + _LOAD_BYTE, _COLLECTIONS)
    return _trap_on_null(original, arity, is_collection + _IS_ZERO + _IF + _TRAP + _END)
