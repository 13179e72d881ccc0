"""Users' text made safe for a terminal."""


def one_line(text: object) -> str:
    """The text with line breaks, escape sequences and other control characters spelt out."""
    return "".join(
        character if character.isprintable() else repr(character)[1:-1] for character in str(text)
    )
