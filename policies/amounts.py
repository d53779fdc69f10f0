"""The numbers that a limit adds up: which ones are valid, and how to add them exactly."""

import decimal
from decimal import Decimal

DIGITS = 30  # on either side of the point
AMOUNTS = f"a plain number, not negative, of up to {DIGITS} digits on either side of the point"

EXACT = decimal.Context(prec=3 * DIGITS, traps=[decimal.Inexact, decimal.InvalidOperation])
"""For adding amounts. The default context would round them to 28 digits, silently."""


def is_amount(number: Decimal) -> bool:
    if number.is_signed():  # minus zero too: it is what a tiny negative number is read as
        return False
    return number.adjusted() < DIGITS and int(number.as_tuple().exponent) >= -DIGITS
