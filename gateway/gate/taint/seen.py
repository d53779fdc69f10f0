"""What a message has shown. `sightings.py` finds it."""

from msgspec import Struct


class Sightings(Struct, frozen=True):
    has_prose: bool = False
    in_prose: frozenset[str] = frozenset()
    in_fields: frozenset[str] = frozenset()
    parties: frozenset[str] = frozenset()  # people and channels, which only a field can tell from other words
    overflowed: bool = False


NOTHING, MERE_PROSE = Sightings(), Sightings(has_prose=True)
