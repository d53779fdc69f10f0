"""Makes a builtin's error stop the evaluation, as `strict-builtin-errors` does on a server.

In opa's Wasm a builtin that fails returns null, which means undefined: the rule just does not fire. So
`regex.match("^prod", ["prod"])` would let the call pass. Here each is wrapped in a function that traps.
"""

import functools

from policies.rego.binary import Binary, unsigned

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
# The module's own take `::ffff:192.0.2.9` to be outside 192.0.2.0/24. Such addresses go to the host, by these ids.
REROUTED = {-1: "opa_cidr_contains", -2: "opa_cidr_intersects"}
_UNDEFINED_WHEN_EMPTY = ("opa_agg_max", "opa_agg_min")

_TRAP, _IF, _END, _CALL, _GET, _TEE = b"\x00", b"\x04\x40", b"\x0b", b"\x10", b"\x20", b"\x22"
_LOAD_BYTE, _CONSTANT, _IS_ZERO = b"\x2d\x00\x00", b"\x41", b"\x45"
_LOAD, _EQUALS, _OR, _RETURN = b"\x28\x02", b"\x46", b"\x72", b"\x0f"
_ONE_LOCAL = b"\x01\x01\x7f"
_ARRAY, _SET = b"\x05", b"\x07"  # a value's first byte is its type
_STRINGS = (b"\x04", b"\x08")  # made at run time, and constant
_LETTERS = b"\x08"  # the offset of a string's pointer to them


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
    """Every spelling of an IPv4 address inside IPv6 starts with a colon or a zero."""
    first, second = _GET + b"\0", _GET + b"\1"
    to_host = _CONSTANT + bytes([id & 0x7F]) + _CONSTANT + b"\0" + first + second + _CALL + unsigned(host)
    body = b"\0"  # no locals
    body += _is_one_of(second + _LOAD_BYTE, _STRINGS) + _IF
    body += _is_one_of(second + _LOAD + _LETTERS + _LOAD_BYTE, (b":", b"0")) + _IF + to_host + _RETURN + _END
    return body + _END + first + second + _CALL + unsigned(original) + _END


def _is_one_of(value: bytes, choices: tuple[bytes, bytes]) -> bytes:
    return b"".join(value + _CONSTANT + choice + _EQUALS for choice in choices) + _OR


def _trap_on_null(original: int, arity: int, on_null: bytes = _TRAP) -> bytes:
    operands = b"".join(_GET + unsigned(index) for index in range(arity))
    result = unsigned(arity)
    call = operands + _CALL + unsigned(original) + _TEE + result
    return _ONE_LOCAL + call + _IS_ZERO + _IF + on_null + _END + _GET + result + _END


def _trap_unless_collection(original: int, arity: int) -> bytes:
    is_collection = _is_one_of(_GET + b"\0" + _LOAD_BYTE, (_ARRAY, _SET))
    return _trap_on_null(original, arity, is_collection + _IS_ZERO + _IF + _TRAP + _END)
