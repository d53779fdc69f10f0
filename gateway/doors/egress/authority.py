"""The certificate authority with which the door intercepts HTTPS. It is added to no system trust store."""

import datetime
import functools
import os
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import pkcs12
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from gatewright.audit import create_once, publish
from gatewright.errors import UsageError
from gatewright.gateway.doors.egress.hosts import address_of

AUTHORITY_DAYS = 3650
LEAF_DAYS = 365

_PEM = serialization.Encoding.PEM


class Authority:
    """Issues a certificate for each host. Its key is made in `folder` on first use. Raises `UsageError`."""

    def __init__(self, folder: Path) -> None:
        private = folder / "ca-key.pem"
        self.certificate_file = folder / "ca.pem"
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not private.exists():
                create_once(private, _new_authority())  # doors that start at once share the first
            self._key, self._certificate = _read(private.read_bytes())
            self.pem = self._certificate.public_bytes(_PEM)
            if not self.certificate_file.exists() or self.certificate_file.read_bytes() != self.pem:
                publish(self.certificate_file, self.pem)
        except OSError as error:
            raise UsageError(f"cannot keep a certificate authority in {folder}: {error.strerror}") from None
        except (ValueError, TypeError):
            raise UsageError(f"{private} is damaged or has expired. Delete it to get a new one.") from None
        self.leaf_key = ec.generate_private_key(ec.SECP256R1())
        self.leaf = functools.lru_cache(maxsize=1024)(self._leaf)

    def java_trust_store(self) -> bytes:
        trusted = pkcs12.PKCS12Certificate(self._certificate, b"gatewright")
        return pkcs12.serialize_java_truststore([trusted], serialization.NoEncryption())

    def leaf_pem(self, host: str) -> bytes:
        """The key and certificate for `host`, as `ssl.SSLContext.load_cert_chain` reads them."""
        return _private_pem(self.leaf_key) + self.leaf(host).public_bytes(_PEM)

    def _leaf(self, host: str) -> x509.Certificate:
        address = address_of(host)
        name = x509.IPAddress(address) if address else x509.DNSName(host)
        names = x509.SubjectAlternativeName([name])
        issuer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        return (
            _certificate_builder(
                _name("Gatewright egress"), self._certificate.subject, self.leaf_key, LEAF_DAYS
            )
            .add_extension(names, critical=False)
            .add_extension(issuer, critical=False)
            .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
            .sign(self._key, hashes.SHA256())
        )


def _new_authority() -> bytes:
    key = ec.generate_private_key(ec.SECP256R1())
    name = _name(f"Gatewright authority {os.urandom(4).hex()}")
    signs_certificates = x509.KeyUsage(
        digital_signature=False,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        key_cert_sign=True,
        crl_sign=True,
        encipher_only=False,
        decipher_only=False,
    )
    certificate = (
        _certificate_builder(name, name, key, AUTHORITY_DAYS)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(signs_certificates, critical=True)
        .sign(key, hashes.SHA256())
    )
    return _private_pem(key) + certificate.public_bytes(_PEM)


def _read(data: bytes) -> tuple[ec.EllipticCurvePrivateKey, x509.Certificate]:
    key = serialization.load_pem_private_key(data, None)
    certificate = x509.load_pem_x509_certificate(data)
    if not isinstance(key, ec.EllipticCurvePrivateKey) or certificate.not_valid_after_utc < _now():
        raise ValueError
    return key, certificate


def _certificate_builder(
    subject: x509.Name, issuer: x509.Name, key: ec.EllipticCurvePrivateKey, days: int
) -> x509.CertificateBuilder:
    start = _now() - datetime.timedelta(days=1)
    return x509.CertificateBuilder(
        issuer,
        subject,
        key.public_key(),
        x509.random_serial_number(),
        start,
        start + datetime.timedelta(days),
    ).add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)


def _private_pem(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())


def _name(common: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common)])


def _now() -> datetime.datetime:
    return datetime.datetime.now(datetime.UTC)
