"""Looks for the tables' phrases in a text. A table is compiled when text in its script is first seen."""

import re
from functools import cache
from typing import Literal

from supervisor.rules.signs.language import Language, fold

Row = Literal["supposed", "gone", "still", "follows", "problem", "works", "another", "why", "diagnoses", "repeats"]
Script = tuple[str, bool]  # a table's `letters` and `spaced`. Tables that share them are compiled together

LONGEST_GO_ON = 80
_SENTENCE = r"(?:[^.!?。！？\n]|\.(?=\w))+[.!?。！？]*"


@cache
def _scripts() -> dict[Script, list[Language]]:
    scripts: dict[Script, list[Language]] = {}
    for language in _languages():
        scripts.setdefault((language.letters, language.spaced), []).append(language)
    return scripts


def _languages() -> tuple[Language, ...]:
    from supervisor.rules.signs.languages import LANGUAGES

    return LANGUAGES


@cache
def _pattern(script: Script, row: Row) -> re.Pattern[str]:
    source = fold("|".join(phrase for language in _scripts()[script] for phrase in getattr(language, row)))
    return re.compile(rf"(?<!\w)(?:{source})(?!\w)" if script[1] else source)


def _scripts_in(text: str) -> list[Script]:
    return [script for script in _scripts() if re.search(script[0], text)]


def _sentences(text: str) -> list[str]:
    return [" ".join(sentence.split()) for sentence in re.findall(_SENTENCE, fold(text.lower()))]


def in_prompt(text: str) -> set[Row]:
    """The rows that the person's words have a phrase of. Keep the text short: it is gone through many times."""
    found: set[Row] = set()
    for sentence in _sentences(text):
        for script in _scripts_in(sentence):
            found |= _in_sentence(sentence, script)
    return found


def _in_sentence(sentence: str, script: Script) -> set[Row]:
    sentence = _pattern(script, "supposed").sub("~", sentence)
    sentence, denials = _pattern(script, "gone").subn("~", sentence)
    rows: tuple[Row, ...] = ("still", "follows", "problem", "another")
    found = {row for row in rows if _pattern(script, row).search(sentence)}
    # A complaint often holds the words of praise ("no funcionó"), so it is taken out first.
    rest = sentence
    for row in ("still", "problem"):
        if row in found:
            rest = _pattern(script, row).sub("~", rest)
    if denials or _pattern(script, "works").search(rest):
        found.add("works")
    if sentence.endswith(("?", "？")):
        found.discard("works")
        if not _pattern(script, "why").search(sentence):
            found -= {"still", "follows"}
    return found


def in_reply(text: str) -> set[Row]:
    """The same, for the agent's words."""
    text = fold(text.lower())
    rows: tuple[Row, ...] = ("diagnoses", "repeats")
    return {row for script in _scripts_in(text) for row in rows if _pattern(script, row).search(text)}


def only_says_go_on(words: str) -> bool:
    """`words` is in lower case, with no punctuation."""
    return 0 < len(words) <= LONGEST_GO_ON and bool(_go_on().fullmatch(fold(words)))


@cache
def _go_on() -> re.Pattern[str]:
    phrase = fold("|".join(phrase for language in _languages() for phrase in language.go_on))
    return re.compile(rf"(?:(?:{phrase})(?: |$|(?=[^a-zа-я]))){{1,6}}")


@cache
def common_words() -> frozenset[str]:
    return frozenset(word for language in _languages() for word in fold(language.common).split())
