"""The envelope, against the DSSE specification and against damage."""

import base64
import json
import random
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from gatewright.audit import SigningKey
from gatewright.gateway.manifests import ManifestError, dsse, manifest

GOLDEN = Path(__file__).parents[1] / "golden" / "v1-manifest"
SEED = bytes(32)
OUTSIDER = Ed25519PrivateKey.from_private_bytes(SEED)  # another library than the one that we sign with
KEYS = [OUTSIDER.public_key().public_bytes_raw().hex()]
SAMPLE = (GOLDEN / "notes.manifest.json").read_bytes()
ODD_VALUES = [None, True, -1, 1e99, 1 << 70, "", "=", "é", "\ud800", "AAAA", [], [{}], {}, [{"sig": ""}] * 17]


def test_the_signed_bytes_are_those_of_the_specifications_test_vector():
    encoded = dsse.pae("http://example.com/HelloWorld", b"hello world")
    assert encoded == b"DSSEv1 29 http://example.com/HelloWorld 11 hello world"


def test_another_library_verifies_what_we_sign():
    envelope = json.loads(dsse.sign("é", b"body", SigningKey(SEED)))
    OUTSIDER.public_key().verify(
        base64.b64decode(envelope["signatures"][0]["sig"]), b"DSSEv1 2 \xc3\xa9 4 body"
    )
    assert (envelope["payloadType"], envelope["payload"]) == ("é", "Ym9keQ==")


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
def test_either_alphabet_and_any_one_good_signature_will_do(encode):
    body = b"\xfb\xff\xfe"
    good = {"sig": encode(OUTSIDER.sign(b"DSSEv1 1 t 3 " + body)).decode(), "keyid": "a wrong hint"}
    envelope = {"payload": encode(body).decode(), "payloadType": "t", "signatures": [{"sig": "AA=="}, good]}
    data = json.dumps(envelope | {"unknown": 1}).encode()

    assert dsse.verify(data, "t", ["ab" * 32, *KEYS]) == (body, KEYS[0])
    with pytest.raises(ManifestError, match="payload type"):
        dsse.verify(data, "other", KEYS)
    with pytest.raises(ManifestError, match="no key"):
        dsse.verify(data, "t", ["ab" * 32])


def test_the_golden_manifest_opens_under_its_own_name_only():
    found = manifest.verify(SAMPLE, "notes", KEYS).manifest
    assert (found.version, [tool.definition["name"] for tool in found.tools]) == ("1.0", ["get_note"])
    with pytest.raises(ManifestError, match="is for the server 'notes'"):
        manifest.verify(SAMPLE, "mail", KEYS)


def spliced(data, rng):
    start = rng.randrange(len(data))
    filler = rng.choice([b"", rng.randbytes(1), b"A", b'"', b'"x":' + b"[" * 5000, data[:start]])
    return data[:start] + filler + data[start + rng.choice([0, 1, 1, 4, len(data)]) :]


def retyped(data, rng):
    document = json.loads(data)
    holder = rng.choice([document, (document.get("signatures") or document["tools"])[0]])
    holder[rng.choice(sorted(holder))] = rng.choice(ODD_VALUES)
    return json.dumps(document).encode()


def opened(envelope):
    try:
        manifest.claimed_server(envelope)
        return manifest.verify(envelope, "notes", KEYS).digest
    except ManifestError:
        return None


def test_a_damaged_envelope_is_refused_or_says_what_was_signed():
    rng = random.Random(24)
    outcomes = {opened(rng.choice([spliced, retyped])(SAMPLE, rng)) for _ in range(3000)}
    assert outcomes == {None, opened(SAMPLE)}


def test_a_signed_payload_of_any_shape_is_read_or_refused():
    rng = random.Random(24)
    payloads = (rng.choice([spliced, retyped])(dsse.unverified_payload(SAMPLE), rng) for _ in range(1000))
    key = SigningKey(SEED)
    assert {bool(opened(dsse.sign(manifest.PAYLOAD_TYPE, each, key))) for each in payloads} == {True, False}
