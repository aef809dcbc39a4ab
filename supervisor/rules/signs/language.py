"""What a language's table holds, and how text is made ready for it."""

from msgspec import Struct

# People leave out accents and apostrophes, so neither the text nor the tables keep them.
_PLAIN = str.maketrans("áàâãäéèêëíìîïóòôõöúùûüçñё", "aaaaaeeeeiiiiooooouuuucnе", "'’")


def fold(text: str) -> str:
    return text.replace("'", "") if text.isascii() else text.translate(_PLAIN)


class Language(Struct, frozen=True):
    """Each row is a list of regular expressions in lower case. `^` matches where a sentence starts."""

    letters: str  # the table is tried only on a sentence in which this is found
    spaced: bool  # whether a phrase must start and end at a word's edge
    # The person's words. The first two rows are taken out of a sentence before the others are tried.
    supposed: tuple[str, ...]  # trouble that is only imagined: "if it fails"
    gone: tuple[str, ...]  # trouble that is denied: "no more errors"
    still: tuple[str, ...]  # "still broken"
    follows: tuple[str, ...]  # trouble that follows on the last try, and may not be the same: "now I get another error"
    problem: tuple[str, ...]  # "it does not work"
    works: tuple[str, ...]  # "that fixed it"
    another: tuple[str, ...]  # "a separate bug:"
    go_on: tuple[str, ...]  # a prompt made only of these says nothing new: "ok, please continue"
    why: tuple[str, ...]  # makes a question a complaint
    # The agent's words.
    diagnoses: tuple[str, ...]  # "the cause is"
    repeats: tuple[str, ...]  # "my earlier fix"
    common: str = ""  # words of four letters or more that say nothing about which problem is meant
