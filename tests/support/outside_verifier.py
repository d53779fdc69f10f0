"""A verifier that follows docs/formats/receipts.md step by step, and imports nothing of ours."""

import base64
import json
from hashlib import sha256

import rfc8785
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import load_pem_public_key


def verify(home, pem, notes=()):
    """The last seq, the last hash and the last pruned seq. Raises ValueError if the log is bad."""
    try:
        return _verify(home / "receipts", load_pem_public_key(pem).public_bytes_raw(), notes)
    except (KeyError, TypeError) as error:
        raise ValueError(repr(error)) from error


def _verify(folder, trusted, notes):
    anchor_line = (folder / "anchor.json").read_bytes() if (folder / "anchor.json").exists() else None
    anchor = json.loads(anchor_line) if anchor_line else {"through": 0, "head": "0" * 64, "hashes": []}
    seq, last, frontier = anchor["through"], anchor["head"], [bytes.fromhex(h) for h in anchor["hashes"]]
    paths = [path for path in sorted(folder.glob("[!.]*.jsonl")) if int(path.stem) > seq]
    segments = {path.stem: path.read_bytes().split(b"\n") for path in paths}
    _require(all(lines.pop() == b"" for lines in segments.values()), "unfinished")
    kept = [line for lines in segments.values() for line in lines]
    _require(anchor_line is None or anchor_line in (line + b"\n" for line in kept), "anchor")

    pruned = [text.encode() for text in anchor.get("rotations", [])]
    olds = [each["old"] for each in map(json.loads, pruned + kept) if each["kind"] == "rotation"]
    keys, before = [_base64(olds[0]) if olds else trusted], 0
    for line in pruned:
        receipt = _open(line, keys[-1])
        _require(receipt["kind"] == "rotation" and before < receipt["seq"] <= seq, "pruned rotation")
        before = receipt["seq"]
        _follow(receipt, keys)

    roots = {seq: _root(frontier)}
    losses = set()
    for name, lines in segments.items():
        _require(name == f"{seq + 1:016}", "name")
        for place, line in enumerate(lines):
            receipt = _open(line, keys[-1])
            _require((receipt["seq"], receipt["prev"]) == (seq + 1, last), "chain")
            if receipt["kind"] == "rotation":
                _require(place == 0, "place")
                _follow(receipt, keys)
            if receipt["kind"] == "loss":
                losses.add(receipt["seq"])
            if receipt["kind"] == "acknowledgement":
                losses -= set(receipt["losses"])
            seq, last = seq + 1, sha256(b"\0" + line).hexdigest()
            frontier.append(bytes.fromhex(last))
            for _ in range((seq & -seq).bit_length() - 1):
                frontier[-2:] = [_root(frontier[-2:])]
            roots[seq] = _root(frontier)
    _require(trusted in keys, "trust")
    _require(not losses, "loss")
    for note in notes:
        _compare(note, keys, roots)
    return seq, last, anchor["through"]


def _open(line, key):
    receipt = json.loads(line, parse_int=float)
    _require(rfc8785.dumps(receipt) == line, "canonical")
    _require((receipt["v"], receipt["key"]) == (1, _id(key)), "key")
    signature = _base64(receipt.pop("sig"))
    _require(_signed(key, signature, b"gatewright receipt v1\n" + rfc8785.dumps(receipt)), "signature")
    return receipt


def _follow(receipt, keys):
    old, new = _base64(receipt["old"]), _base64(receipt["new"])
    _require(old == keys[-1] and new not in keys, "succession")
    accepted = f"gatewright rotation v1\n{old.hex()}\n{receipt['prev']}".encode()
    _require(_signed(new, _base64(receipt["acceptance"]), accepted), "acceptance")
    keys.append(new)


def _compare(note, keys, roots):
    body, signatures = note.decode().split("\n\n")
    origin, size, root = body.split("\n")
    _require(origin == f"gatewright/{_id(keys[0])}", "origin")
    ours = [line.split()[2] for line in signatures.splitlines() if line.startswith(f"— {origin} ")]
    _require(any(_signed(k, _base64(s)[4:], f"{body}\n".encode()) for k in keys for s in ours), "note")
    _require(roots.get(int(size)) == _base64(root), "root")


def _root(frontier):
    if len(frontier) > 1:
        return sha256(b"\1" + frontier[0] + _root(frontier[1:])).digest()
    return frontier[0] if frontier else sha256().digest()


def _signed(key, signature, message):
    try:
        Ed25519PublicKey.from_public_bytes(key).verify(signature, message)
    except InvalidSignature:
        return False
    return True


def _id(key):
    return sha256(key).hexdigest()[:16]


def _base64(text):
    _require(base64.b64encode(data := base64.b64decode(text)).decode() == text, "base64")
    return data


def _require(condition, what):
    if not condition:
        raise ValueError(what)
