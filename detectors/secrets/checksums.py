"""Validates the checksums and structure that some tokens carry."""

import binascii

_BASE62 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"


def has_base62_crc(token: str) -> bool:
    """GitHub and npm end a token with the CRC-32 of its random part, in six base-62 digits."""
    body = token.partition("_")[2]
    stated = sum(_BASE62.index(digit) * 62**place for place, digit in enumerate(reversed(body[-6:])))
    return stated == binascii.crc32(body[:-6].encode())


def has_hex_crc(token: str) -> bool:
    """Grafana ends a token with the little-endian CRC-32 of all that comes before."""
    rest, _, stated = token.rpartition("_")
    return bytes.fromhex(stated) == binascii.crc32(rest.encode()).to_bytes(4, "little")


def has_jose_header(token: str) -> bool:
    return b'"alg"' in decode_base64(token.partition(".")[0])


def decode_base64(encoded: str) -> bytes:
    """Either alphabet, padded or not. What is not base64 decodes to nothing."""
    try:
        return binascii.a2b_base64(encoded.replace("-", "+").replace("_", "/") + "==")
    except ValueError:
        return b""
