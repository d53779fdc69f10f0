"""Text from agents and servers, made safe to show to a person."""


def visible(text: str) -> str:
    """Spell out control, direction and invisible characters, so that what is read is what is there."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
