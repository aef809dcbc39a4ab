"""Reviewing in the real app: scopes, viewed files, and hunks that are reverted or kept."""

import pytest

from supervisor.patches import parse
from supervisor.tree.hunks import Content, compare
from supervisor.ui.diff import diff_lines
from supervisor.ui.diff_rows import Layout
from supervisor.ui.hunk_patches import patch_of
from tests.engine.test_revert import MANY, doubled
from tests.support.agent import GOOD, bad
from tests.support.git import write
from tests.support.person import watching
from tests.tree.test_hunks import FILE, LINK, PROGRAM, text


@pytest.fixture
def shop(shop):
    write(shop.root, {"many.py": MANY})
    return shop


async def work(person, shop):
    shop.agent.prompt().passes()
    await person.sees("test ✓")
    shop.agent.writes("many.py", doubled(1, 5, 9)).writes("shop/cart.py", bad(1))
    await person.sees("M many.py +3 −3", "M shop/cart.py")


def chosen(person):
    return " ".join(" ".join(row[1:] for row in person.screen.split("\n") if row.startswith("▌")).split())


@pytest.mark.usefixtures("either_client")
async def test_one_key_reverts_the_chosen_hunk(shop):
    async with watching(shop.root) as person:
        await work(person, shop)
        await person.presses("d", then="6 + return 1 * 2")
        await person.presses("]")
        assert chosen(person) == "22 - return 5 22 + return 5 * 2"
        await person.presses("x", then="Changes 2 lines in 1 file")
        await person.sees("22 - return 5 * 2 22 + return 5")
        assert shop.read("many.py") == doubled(1, 5, 9)
        await person.presses("y", then="Note for the agent copied")
        await person.until(lambda: "return 9 * 2" in chosen(person))
        assert shop.read("many.py") == doubled(1, 9)
        await person.presses("escape", then="reverted 1 hunk")
        await person.presses("u", then="Undo the revert of 1 hunk")
        await person.presses("y")
        await person.until(lambda: shop.read("many.py") == doubled(1, 5, 9))


async def test_one_key_reverts_a_step_in_the_history(shop):
    async with watching(shop.root) as person:
        shop.agent.prompt()
        await person.sees("Simplify")
        for made in ((1,), (1, 5)):
            shop.agent.writes("many.py", doubled(*made))
            await person.sees(f"M many.py +{len(made)}")
        await person.presses("h", then="return 5 * 2")
        await person.presses("end", "up", then="x revert")
        await person.presses("x", then="Revert step-00")
        await person.presses("y", then="Note for the agent copied")
    assert shop.read("many.py") == doubled(5)


async def test_viewed_files_and_the_last_look_outlast_a_restart(shop):
    async with watching(shop.root) as person:
        await work(person, shop)
        await person.presses("d", then="0/2 viewed")
        await person.presses("v", then="1/2 viewed")
        assert "return 1" not in person.words
        await person.presses("v", then="2/2 viewed")
        await person.presses("escape", "d", "s", "s", then="Changes since you looked")
        await person.sees("No changes.")
    write(shop.root, {"shop/cart.py": bad(2)})
    async with watching(shop.root) as person:
        await person.presses("d", then="1/2 viewed")
        assert "# try 2" in chosen(person)
        await person.presses("s", "s", then="Changes since you looked")
        await person.sees("# try 1", "# try 2", "0/1 viewed")


async def test_the_rollback_keeps_a_hunk_and_its_total_follows(shop):
    async with watching(shop.root) as person:
        await work(person, shop)
        await person.presses("r", then="How would you like")
        await person.presses("1", then="Discards 2 files, 8 lines")
        await person.presses("down", "space", then="Discards 1 file, 6 lines")
        await person.presses("space", "up", "enter", then="What the restore does")
        await person.presses("]", "space", then="1 hunk kept")
        await person.presses("escape", then="Discards 2 files, 6 lines")
        await person.sees("partly many.py +2 −2")
        write(shop.root, {"many.py": doubled(1, 5, 9, 11)})
        await person.presses("y", then="This is a new preview")
        await person.sees("1 hunk kept", "Discards 2 files, 8 lines")
        await person.presses("y", then="Note for the agent copied")
    assert (shop.read("many.py"), shop.read("shop/cart.py")) == (doubled(5), GOOD)


async def test_the_chosen_hunk_is_always_one_in_view(shop):
    async with watching(shop.root, size=(40, 12)) as person:
        shop.agent.prompt().passes()
        await person.sees("test ✓")
        shop.agent.writes("many.py", doubled(*range(12))).writes("shop/cart.py", bad(1))
        await person.until(lambda: len(person.app.frame.changes.files) == 2)
        await person.presses("d", then="return 0 * 2")
        for key, shown in [("G", "try 1"), ("[", "11 * 2"), ("g", "0 * 2"), ("pagedown", "* 2"), ("n", "try 1")]:
            await person.presses(key)
            await person.until(lambda: shown in chosen(person))  # noqa: B023
            assert "many.py" in person.words or "cart.py" in person.words


def test_only_the_words_that_changed_are_marked():
    patch = "@@ -1,2 +1,3 @@\n-total = price * count\n-x\n+# why\n+total = price + count\n+wholly other\n"
    marks = [[words for words, style in line.left if "mark-" in style] for line in diff_lines(patch, 50)]
    assert marks == [["*"], [], [], ["+"], []]


def test_a_wrapped_line_loses_no_character_and_is_numbered_once():
    line = "日本語 " * 30
    rows = list(diff_lines(f"@@ -0,0 +120 @@\n+{line}\n", 40))
    assert "".join(words for row in rows for words, _ in row.left[3:]) == line
    assert [row.left[1][0].strip() for row in rows] == ["120"] + [""] * (len(rows) - 1)


def test_a_diff_from_a_log_gets_no_made_up_numbers():
    assert [row.number for row in Layout(parse("@@\n a\n-b\n+c\n"), 50).rows] == [0, 0, 0]


@pytest.mark.parametrize(
    ("before", "after", "shown"),
    [
        (text("a b c d"), text("A b C d", PROGRAM), "permissions 644 → 755"),
        (text("a"), Content(FILE, b"a\r\n"), "+ a^M"),
        (text("a"), Content(FILE, b"a"), "No newline"),
        (text("a"), Content(FILE, b"\x1b[8ma\rb\n"), "+ ^[[8ma^Mb"),
        (text("a"), Content(FILE, b"caf\xe9\n"), "+ café"),
        (Content(FILE, "a\nb\n".encode("utf-16")), Content(FILE, "a\né\n".encode("utf-16")), "2 + é"),
        (None, Content(FILE, b"\0\1"), "not shown as text: 2 bytes"),
        (None, text(""), "an empty file"),
        (text("a b"), None, "2 - b"),
        (text("a"), Content(LINK, b"there"), "a file → a link to there"),
    ],
)
def test_every_hunk_shows_as_one_change_to_choose(before, after, shown):
    file = compare("a", before, after)
    layout = Layout([patch_of(file)], 80)
    assert len(layout.stops) == len(Layout([patch_of(file, backwards=True)], 80).stops) == len(file.hunks)
    assert any(shown in "".join(words for words, _ in layout.line(row).left) for row in layout.rows)
