"""A review for a terminal."""

from collections.abc import Iterable, Iterator

from supervisor.review import wording
from supervisor.review.report_model import Review, Totals
from supervisor.review.wording import Entry, Part
from supervisor.text import one_line, show_path

Styled = tuple[str, str]  # a line, and its style
STYLES = {"": "", "muted": "dim", "accent": "cyan", "pass": "green", "warn": "yellow", "fail": "red"}


def words_of(parts: Iterable[Part]) -> str:
    return "".join(part if isinstance(part, str) else one_line(part.text, part.limit) for part in parts)


def as_text(review: Review) -> Iterator[Styled]:
    yield show_path(review.log), "dim"
    yield words_of(wording.facts(review)), "dim"
    line, style = _line(wording.verdict(review))
    yield from (("", ""), (line, f"bold {style}"), (f"  {' · '.join(wording.summary(review))}", ""))
    for title, entries in wording.overview(review):
        yield from (("", ""), (title, "bold"))
        yield from (_line(entry) for entry in entries if not entry.extra)
        if more := sum(entry.extra for entry in entries):
            yield f"  and {more:,} more", "dim"
    yield from (("", ""), ("Tasks", "bold")) if review.tasks else ()
    for heading, *entries in wording.tasks(review):
        line, style = _line(heading)
        yield line, f"bold {style}" if entries else style
        yield from map(_line, entries)
    if lines := _figures(Totals().add(review)):
        yield from (("", ""), *lines)
    for title, entries in wording.evidence(review):
        yield from (("", ""), (title, "bold"), *map(_line, entries))


def totals_as_text(totals: Totals) -> Iterator[Styled]:
    yield from ((wording.total(totals), "bold"), *_figures(totals))


def _line(entry: Entry) -> Styled:
    indent = "  " * (entry.depth + 1) if entry.depth else ""
    return f"{indent}{entry.mark}{' ' if entry.mark else ''}{words_of(entry.parts)}", STYLES[entry.tone]


def _figures(totals: Totals) -> list[Styled]:
    return [(f"{name:10}{value}", "") for name, value in wording.figures(totals)]
