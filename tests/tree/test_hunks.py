"""Hunks are exact to the byte, whatever the encoding and the line endings."""

import codecs
import random

import pytest

from supervisor.tree.hunks import Content, compare, without

FILE, PROGRAM, LINK = 0o100644, 0o100755, 0o120000
SPELLINGS = {
    "lf": lambda lines: "".join(f"{line}\n" for line in lines).encode(),
    "crlf": lambda lines: "".join(f"{line}\r\n" for line in lines).encode(),
    "mixed": lambda lines: "".join(line + ("\r\n" if len(line) % 2 else "\n") for line in lines).encode(),
    "no final newline": lambda lines: "\n".join(lines).encode(),
    "latin-1": lambda lines: "".join(f"é{line}\n" for line in lines).encode("latin-1"),
    "utf-8 with a mark": lambda lines: "\n".join(["top", *lines]).encode("utf-8-sig"),
    "utf-16": lambda lines: "".join(f"Ċਊ{line}\r\n" for line in ["top", *lines]).encode("utf-16"),
    "utf-16-be": lambda lines: codecs.BOM_UTF16_BE + "\n".join(["top", *lines]).encode("utf-16-be"),
}


def text(words, mode=FILE):
    return Content(mode, "".join(f"{word}\n" for word in words.split()).encode())


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_any_subset_of_hunks_goes_back_and_the_rest_keep_their_ids(spelling):
    chance = random.Random(spelling)
    for _ in range(25):
        places = sorted(chance.sample(range(0, 300, 3), 6))
        edits = {place: [f"new {place} {n}" for n in range(chance.randrange(3))] for place in places}

        def version(made, edits=edits):
            lines = [line for n in range(301) for line in (edits[n] if n in made else [f"line {n}"])]
            return Content(FILE, SPELLINGS[spelling](lines))

        file = compare("a", version([]), version(places))
        assert len(file.hunks) == 6
        out = chance.sample(range(6), chance.randrange(7))
        left = file.without({file.hunks[n].id for n in out})
        assert left == version([place for n, place in enumerate(places) if n not in out])
        assert [h.id for h in compare("a", file.before, left).hunks] == [
            hunk.id for n, hunk in enumerate(file.hunks) if n not in out
        ]


@pytest.mark.parametrize("size", [12, 600])
def test_hunks_of_repetitive_text_lead_from_one_version_to_the_other(size):
    chance = random.Random(size)
    for _ in range(60):
        old, new = ([chance.choice("abcd") for _ in range(chance.randrange(size))] for _ in "12")
        rebuilt = list(new)
        for hunk in reversed(compare("a", text(" ".join(old)), text(" ".join(new))).hunks):
            rebuilt[hunk.new.start : hunk.new.stop] = old[hunk.old.start : hunk.old.stop]
        assert rebuilt == old


@pytest.mark.parametrize(
    ("before", "after", "kind"),
    [
        (None, text("a b"), "added"),
        (None, text(""), "added"),
        (text("a b"), None, "deleted"),
        (Content(FILE, b"\0a\nb\nc"), Content(FILE, b"\0x\nb\ny"), "binary"),
        (Content(FILE, "a\n".encode("utf-16")), text("a"), "binary"),
        (Content(LINK, b"here"), Content(LINK, b"there"), "symlink"),
        (text("a"), Content(LINK, b"there"), "symlink"),
        (text("a"), text("a", PROGRAM), "mode"),
    ],
)
def test_a_change_that_has_no_lines_is_one_hunk(before, after, kind):
    file = compare("a", before, after)
    assert [(hunk.kind, hunk.line) for hunk in file.hunks] == [(kind, 1)]
    assert without([file, compare("b", before, after)], [file.hunks[0].id]) == {"a": before}


def test_a_mode_goes_back_apart_from_the_lines():
    file = compare("run", text("a b c"), text("a B c", PROGRAM))
    mode, lines = file.hunks
    assert lines.record == {"id": lines.id, "path": "run", "line": 2}
    assert file.without([mode.id]) == text("a B c")
    assert file.without([lines.id]) == text("a b c", PROGRAM)


def test_the_same_edit_in_two_places_has_two_ids():
    assert len({hunk.id for hunk in compare("a", text("x 1 x 2"), text("y 1 y 2")).hunks}) == 2
