"""A hunk comes out of a file that was edited since, or is refused. It is never guessed at."""

import random

import pytest

from supervisor.tree.hunks import Content, compare
from supervisor.tree.taking_out import take_out
from tests.tree.test_hunks import FILE, SPELLINGS, text


def out(before, after, now):
    file = compare("a", before, after)
    return take_out(file, [hunk.id for hunk in file.hunks], now)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_any_edits_of_a_history_come_out_and_leave_the_others(spelling):
    chance = random.Random(spelling)
    for _ in range(40):
        places = chance.sample(range(0, 30, 2), 8)
        edits = {
            p: [f"new {p} {n}" for n in range(chance.randrange(3))] + [f"{p}"] * chance.randrange(2) for p in places
        }
        edits = {place: lines for place, lines in edits.items() if lines != [f"{place}"]}

        def version(made, edits=edits):
            return Content(
                FILE, SPELLINGS[spelling]([x for n in range(30) for x in (edits[n] if n in made else [f"{n}"])])
            )

        order, left = list(edits), set(edits)
        for number in chance.sample(range(len(order)), len(order) // 2):
            taken = out(version(order[:number]), version(order[: number + 1]), version(left))
            left.remove(order[number])
            assert taken == (version(left), (), ())


def test_among_lines_that_look_alike_only_the_hunks_own_are_added_or_removed():
    chance, taken_out = random.Random(1), 0

    def edited(words):
        at = chance.randrange(len(words) + 1)
        return words[:at] + chance.choices("abc", k=chance.randrange(3)) + words[at + chance.randrange(3) :]

    for _ in range(1500):
        before = chance.choices("abc", k=10)
        after = edited(before)
        now = edited(edited(after))
        taken = out(*(text(" ".join(words)) for words in (before, after, now)))
        if not (taken.gone or taken.overlapped):
            taken_out += 1
            words = taken.content.data.decode().split()
            assert all(words.count(w) == now.count(w) + before.count(w) - after.count(w) for w in "abc")
    assert taken_out > 500


@pytest.mark.parametrize(
    ("before", "after", "now", "result"),
    [
        ("a b c", "a B c", "A B C", "A b C"),
        ("a b c", "a B c", "a x B y c", "a x b y c"),
        ("a c", "a @ f c", "a @ g @ f c", "a @ g c"),
        ("a b c", "a c", "A c", "A b c"),
        ("a b c", "a B c", "a BB c", None),
        ("a d", "a b c d", "a b x c d", None),
        ("a b c", "a c", "a x c", None),
        ("a b c", "a B c", "a c", None),
    ],
)
def test_edits_beside_a_hunk_stay_and_edits_inside_it_refuse(before, after, now, result):
    taken = out(text(before), text(after), text(now))
    assert (None if taken.overlapped else taken.content) == (result and text(result))


def test_a_hunk_does_not_come_out_twice_where_its_line_has_a_twin():
    taken = out(text("a x b c"), text("a x x b c"), text("a x b C"))
    assert (taken.content, len(taken.gone)) == (text("a x b C"), 1)


def test_a_last_line_with_no_ending_is_not_joined_to_a_later_one():
    assert out(Content(FILE, b"a"), text("b"), text("b c")).overlapped


def test_a_new_file_that_was_edited_since_stays():
    assert out(None, text("a"), text("a mine")).overlapped
