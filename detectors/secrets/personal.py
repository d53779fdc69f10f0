"""Card numbers, IBANs and national ids. A shape picks the candidates and python-stdnum checks them."""

import re
from collections.abc import Callable, Iterator
from importlib import import_module

from msgspec import Struct

from gatewright.detectors.finding import Finding
from gatewright.detectors.secrets.rules import compiled

_START = r"(?:^|[^\w.-]|[^0-9]\.|\\[nrt])"  # not within a name, a UUID or a fraction
_CONTINUED = r"[A-Za-z0-9_]|[.-][0-9]"
_ISSUERS = "|".join(
    (
        r"4\d{15}(?:\d{3})?",  # Visa
        r"(?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}",  # Mastercard
        r"3[47]\d{13}",  # American Express
        r"3(?:0[0-5]|[689]\d)\d{11}",  # Diners Club
        r"35(?:2[89]|[3-8]\d)\d{12}",  # JCB
        r"6(?:011|4[4-9]\d|[25]\d\d)\d{12}(?:\d{3})?",  # Discover and UnionPay
    )
)


class Number(Struct, frozen=True):
    name: str
    shape: str
    is_valid: Callable[[str], bool]
    label: str = ""  # must come first where the shape is only digits: one in ten passes any check digit

    @property
    def cue(self) -> str:
        return rf"\b(?i:{self.label})\b" if self.label else self.shape

    def scan(self, text: str, data: bytes) -> Iterator[Finding]:
        before = rf"{self.cue}[^0-9\n]{{1,20}}" if self.label else _START
        pattern = compiled(f"{before}({self.shape})")
        position = 0
        while match := pattern.search(data, position):
            start, end = match.span(1)
            end = self._valid_end(text, start, end)
            if end:
                yield Finding("personal", self.name, start, end, 0.8)
            position = end or start + 1  # a year in front of a card number must not hide it

    def _valid_end(self, text: str, start: int, end: int) -> int | None:
        """Returns where the longest valid number from `start` ends, if there is one.

        A shape with spaces in it may have run on into the next word or number.
        """
        while end > start:
            if not re.compile(_CONTINUED).match(text, end) and self.is_valid(text[start:end]):
                return end
            end = text.rfind(" ", start, end)
        return None


def _stdnum(module: str) -> Callable[[str], bool]:
    """Returns one of python-stdnum's validators.

    Imports on first use: python-stdnum takes longer to load than all the rest.
    """
    return lambda number: bool(import_module(f"stdnum.{module}").is_valid(number))


def _is_card(number: str) -> bool:
    digits = number.replace(" ", "").replace("-", "")
    return re.fullmatch(_ISSUERS, digits) is not None and _stdnum("luhn")(digits)


def _is_iban(number: str) -> bool:
    # The check digits first: the country's layout costs many times as much to check.
    compact = number.replace(" ", "")
    return (
        len(compact) >= 15
        and _stdnum("iso7064.mod_97_10")(compact[4:] + compact[:4])
        and _stdnum("iban")(compact)
    )


CARD = Number(
    "card-number", r"[2-6]\d{3}(?:\d{10,12}|(?:[ -]\d{4}){3}(?: \d{3})?|[ -]\d{6}[ -]\d{4,5})", _is_card
)
NUMBERS = (
    CARD,
    Number("iban", r"[A-Z]{2}\d\d(?:[A-Z0-9]{11,30}|(?: [A-Z0-9]{4}){2,7}(?: [A-Z0-9]{1,3})?)", _is_iban),
    Number("us-ssn", r"\d{3}-\d\d-\d{4}", _stdnum("us.ssn")),
    Number("br-cpf", r"\d{3}\.\d{3}\.\d{3}-\d\d", _stdnum("br.cpf")),
    Number("es-dni", r"\d{8}-?[A-Z]", _stdnum("es.dni"), label="dni|nif"),
    Number("es-nie", r"[XYZ]-?\d{7}-?[A-Z]", _stdnum("es.nie")),
    Number("it-codice-fiscale", r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]", _stdnum("it.codicefiscale")),
    Number("fr-nir", r"[12] \d\d \d\d \d[0-9AB] \d{3} \d{3} \d\d", _stdnum("fr.nir")),
    Number("cn-ric", r"[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[0-9X]", _stdnum("cn.ric")),
    Number("us-ssn", r"\d{3} ?\d\d ?\d{4}", _stdnum("us.ssn"), label="ssn|social security"),
    Number("ca-sin", r"\d{3}[ -]?\d{3}[ -]?\d{3}", _stdnum("ca.sin"), label="(?-i:SIN)|social insurance"),
    Number("gb-nhs", r"\d{3}[ -]?\d{3}[ -]?\d{4}", _stdnum("gb.nhs"), label="nhs"),
    Number("in-aadhaar", r"\d{4} ?\d{4} ?\d{4}", _stdnum("in_.aadhaar"), label="aadhaa?r"),
    Number("nl-bsn", r"\d{9}", _stdnum("nl.bsn"), label="bsn|burgerservicenummer"),
    Number("pl-pesel", r"\d{11}", _stdnum("pl.pesel"), label="pesel"),
    Number("se-personnummer", r"\d{6,8}[-+]?\d{4}", _stdnum("se.personnummer"), label="personnummer"),
)
