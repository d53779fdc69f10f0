"""Numbers are made at run time: random digits in a shape, until python-stdnum accepts them."""

import random
import re
from importlib import import_module

import pytest

from gatewright.detectors.secrets import find_secrets, mask


def number(shape, module, valid=True):
    digits = random.Random(shape)
    while True:
        candidate = re.sub("#", lambda _: str(digits.randrange(10)), shape)
        compact = re.sub("[ -]", "", candidate)
        if import_module(f"stdnum.{module}").is_valid(compact) == valid:
            return candidate


def found(text):
    return [(finding.kind, finding.name, text[finding.start : finding.end]) for finding in find_secrets(text)]


@pytest.mark.parametrize(
    ("name", "label", "shape", "module"),
    [
        ("card-number", "", "4###############", "luhn"),
        ("card-number", "", "52##-####-####-####", "luhn"),
        ("card-number", "", "37## ###### #####", "luhn"),
        ("iban", "", "DE####################", "iban"),
        ("iban", "", "AT## #### #### #### ####", "iban"),
        ("us-ssn", "", "5##-##-####", "us.ssn"),
        ("br-cpf", "", "###.###.###-##", "br.cpf"),
        ("es-nie", "", "X#######L", "es.nie"),
        ("it-codice-fiscale", "", "RSSMRA##A1#H###U", "it.codicefiscale"),
        ("fr-nir", "", "1 ## 05 7# ### ### ##", "fr.nir"),
        ("cn-ric", "", "110101199#0101####", "cn.ric"),
        ("es-dni", "DNI", "########Z", "es.dni"),
        ("us-ssn", "ssn", "5########", "us.ssn"),
        ("ca-sin", "SIN", "1## ### ###", "ca.sin"),
        ("gb-nhs", "NHS number", "### ### ####", "gb.nhs"),
        ("in-aadhaar", "Aadhaar", "9### #### ####", "in_.aadhaar"),
        ("nl-bsn", "BSN", "#########", "nl.bsn"),
        ("pl-pesel", "PESEL", "8#0101#####", "pl.pesel"),
        ("se-personnummer", "personnummer", "8#0101-####", "se.personnummer"),
    ],
)
def test_a_number_is_found_and_only_a_cards_is_masked(name, label, shape, module):
    value = number(shape, module)
    text = f"Für {label}: {value} ONLY."
    assert found(text) == [("personal", name, value)]
    assert (value in mask(text)) == (name != "card-number")
    if label:
        assert found(value) == []


def test_a_card_is_found_among_other_numbers():
    card = number("4### #### #### ####", "luhn")
    assert found(f"2031 {card} {card}") == [("personal", "card-number", card)] * 2


def test_other_numbers_are_left_alone():
    card = number("4###############", "luhn")
    assert found(f"0.{card} {card}.5 id_{card} {card}77") == []
    assert found(number("4###############", "luhn", valid=False)) == []
    assert found(number("59##############", "luhn")) == []
    assert found(number("DE####################", "iban", valid=False)) == []


def test_a_number_within_a_secret_is_the_secret():
    card = number("4###############", "luhn")
    assert found(f"db://app:{card}@db.test") == [("secret", "url-password", card)]
