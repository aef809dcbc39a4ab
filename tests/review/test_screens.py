from pathlib import Path

import pytest

from supervisor.agents.source import Log
from supervisor.config import Config
from supervisor.places import Places
from supervisor.review.replay import JournalPlayback, LogPlayback
from supervisor.review.sessions import Catalogue
from supervisor.ui.replay.app import ReplayApp
from supervisor.ui.replay.timeline import Timeline, band, flags
from tests.support.agent import GOOD, TASK, bad
from tests.support.cli import Headless
from tests.support.git import write
from tests.support.person import at


def replay(shop, **options):
    return ReplayApp(JournalPlayback(Places(shop.root), shop.agent.session), **options)


def replay_log(agent):
    return ReplayApp(LogPlayback(Log(agent.log), Config()))


async def opened(person):
    await person.until(lambda: person.app.screen.playback.loaded and person.app.screen.pane.frame.rows)


def disk(*folders):
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file())
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in files}


@pytest.mark.parametrize("size", [(40, 12), (50, 30), (80, 24), (160, 45)])
async def test_a_supervised_session_replays_without_its_log_and_changes_nothing(supervised, tmp_path, home, size):
    before = disk(tmp_path, home)
    async with at(replay(supervised), size) as person:
        await opened(person)
        await person.presses("f")
        await person.sees("○ 1/3", "test ✗", "attempt 1", "Since checkpoint 000-init", "stabilization off", "? help")
        await person.presses("a", then="Dialog: Continue manual fix")
        await person.presses("a")
        await person.sees("HALTED", "3/3", "stabilization on", "▲ Attempt 3 of 3 failed")
        await person.presses("r")
        await person.sees("»1 Rollback to last checkpoint", "4 Escalate", "Rollback to 000-init", "esc back")
        await person.presses("escape", "d")
        await person.sees("# try 3", "esc back")
        await person.presses("escape", "enter", then="esc back")
        await person.presses("end", then="1 failed, 2 passed")
        await person.presses("escape", "v", then="Idea 1.")
        await person.presses("escape", "end", then="test ✓")
    assert disk(tmp_path, home) == before


async def test_a_log_replays_with_its_own_edits_and_writes_nothing(shop, tmp_path, home):
    shop.agent.prompt("Use [bold]integers[/] \x1b[31mnow").attempt().attempt()
    before = disk(tmp_path, home)
    async with at(replay_log(shop.agent), (160, 45)) as person:
        await person.sees("1. Use [bold]integers[/] now", "1/7")
        await person.presses("right", "right", "right", "right", "left", then="3/7")
        await person.sees("Edits in the log", "# try 1")
        await person.presses("end")
        await person.sees("The dialog would be open", "1 failed, 2 passed in 0.12s")
        await person.presses("r", then="nobody was asked")
        await person.presses("escape", "v")
        await person.until(lambda: any("Attempt 1" in row and "Attempt 2" in row for row in person.screen.split("\n")))
        await person.sees("From the log")
        await person.presses("escape", "c", then="No later checkpoint")
    assert disk(tmp_path, home) == before


async def test_attempts_are_compared_with_each_other(supervised):
    async with at(replay(supervised), (70, 50)) as person:
        await opened(person)
        await person.presses("v")
        await person.sees("3 attempts", "From checkpoints", "# try 3")
        await person.presses("b", then="Against attempt 1")
        third = person.words.partition("Attempt 3")[2]
        assert ("# try 1" in third, "# try 2" in third, "# try 3" in third) == (True, False, True)


async def test_search_looks_into_output_and_goes_round(shop):
    shop.agent.prompt().shell("cat notes", "a Needle here").passes().shell("cat more", "needle again").passes()
    async with at(replay_log(shop.agent)) as person:
        await person.sees("1/5")
        await person.presses("slash", *"needle", "enter", then="2/5")
        await person.presses("n", then="4/5")
        await person.presses("n", then="2/5")
        await person.presses("slash", *"hay", "enter", then="Not found: hay")


async def test_playing_squeezes_idle_time_and_stops_at_the_end(shop):
    hours = iter(range(1_770_000_000, 1_780_000_000, 3600))
    agent = shop.new_agent(clock=lambda: next(hours)).prompt().attempt().passes()
    async with at(replay_log(agent)) as person:
        await person.sees("1/5")
        await person.presses(*"+++++", "space")
        await person.sees("5/5", "‖ 32×")
        await person.presses(*"------", "space", then="▶ 0.5×")
        await person.presses("space", then="‖ 0.5×")


async def test_the_list_is_searched_and_a_session_opened_from_it(supervised):
    supervised.new_agent().prompt("Add a coupon").attempt()
    async with at(ReplayApp(Catalogue(Config(), Places(supervised.root))), (90, 24)) as person:
        await person.sees("2 sessions", "claude-code Add a coupon ✗1 ✗ failing", f"{TASK} ✗3 ✓ passed")
        await person.presses("slash", *"discount", then="1 of 2 sessions")
        await person.presses("enter", then="Passing on the final files")
        await person.presses("enter", then="Since checkpoint")
        await person.presses("escape", then="Passing on the final files")
        await person.presses("escape", then="1 of 2 sessions")
        await person.presses("escape", then="Add a coupon")


async def test_a_corrupt_journal_is_named_and_the_logs_are_still_listed(supervised):
    supervised.new_agent().prompt("Add a coupon")
    Path(Places(supervised.root).database).write_bytes(b"no database " * 500)
    async with at(ReplayApp(Catalogue(Config(), Places(supervised.root))), (160, 24)) as person:
        await person.sees("is corrupt", "Add a coupon")


async def restores_the_first_attempt(shop):
    async with at(replay(shop)) as person:
        await opened(person)
        await person.presses("f", "R", then="revert shop/cart.py")
        await person.presses("escape", then="○ 1/3")
        assert shop.read("shop/cart.py").startswith(GOOD)
        await person.presses("R", then="revert shop/cart.py")
        write(shop.root, {"mine.txt": "typed meanwhile\n"})
        await person.presses("y", then="This is a new preview")
        assert shop.read("shop/cart.py").startswith(GOOD)
        await person.presses("y", then="Restored 1 file to checkpoint-001-red")
    assert (shop.read("shop/cart.py"), shop.read("mine.txt")) == (bad(1), "typed meanwhile\n")


async def test_a_checkpoint_is_restored_through_the_preview(supervised):
    await restores_the_first_attempt(supervised)


async def test_an_edit_that_no_check_followed_is_restored_too(shop):
    shop.start().agent.prompt().writes("shop/cart.py", "A = 1\n").writes("shop/cart.py", "A = 2\n")
    shop.stop()
    async with at(replay(shop)) as person:
        await opened(person)
        await person.presses("right", "G", "left", "R", then="Rollback to step-001")
        await person.presses("y", then="Restored 1 file to step-001")
    assert shop.read("shop/cart.py") == "A = 1\n"


async def test_and_through_an_engine_that_is_running(supervised):
    with Headless(supervised.root):
        await restores_the_first_attempt(supervised)


async def test_keys_are_rebound_and_the_help_says_so(supervised):
    async with at(replay(supervised, keys={"next-failure": "x"})) as person:
        await opened(person)
        await person.presses("x", then="○ 1/3")
        await person.presses("question_mark", then="x Next failure next-failure")


@pytest.mark.parametrize("size", [(40, 12), (80, 24)])
async def test_it_opens_on_the_outline_and_enter_goes_to_a_row(supervised, size):
    async with at(replay(supervised), size) as person:
        await person.sees("Passing on the final files", "1 task")
        screen = person.app.screen
        rows = screen.outline.rows
        for _ in range(rows.count):
            if "Rolled back" in "".join(text for text, _ in rows.lines(rows.size.width)[rows.cursor].left):
                break
            await person.presses("down")
        await person.presses("enter", then="« rolled back to")
        assert screen.pane.frame.rows[-1].text == "rolled back to 000-init"
        await person.presses("escape", then="Rolled back to")


def drawn(cells):
    return "".join(cell[0] if cell else " " for cell in cells)


def test_a_thousand_scenes_show_where_it_failed_for_long_and_only_the_rare_marks():
    marks = {"pass": [*range(100, 400, 7), *range(700, 1000, 7)], "fail": [150, 250, *range(400, 700, 9)]}
    marks |= {"prompt": list(range(0, 1000, 20)), "alert": [520], "decision": [690]}
    assert drawn(band(marks, 1000, 10)) == "▁▂▂▂▅▅▅▂▂▂"
    assert drawn(flags(marks, 1000, 10)) == "     ▲»   "


def test_a_short_session_shows_each_mark_above_its_scene():
    marks = {"prompt": [0], "fail": [1], "pass": [3]}
    assert drawn(flags(marks, 4, 12)) == "›  ✗     ✓  "
    assert drawn(band(marks, 4, 12)) == "▁▁▁▅▅▅▅▅▅▂▂▂"


@pytest.mark.parametrize("total", [1, 2, 37, 38, 39, 1000])
def test_the_cursor_is_always_on_the_timeline(total):
    for here in {0, total // 2, total - 1}:
        for roomy in (True, False):
            lines = Timeline({"alert": [here]}).lines(total, here, 0, "", 40, roomy)
            assert sum(text.count("┃") for line in lines for text, _ in line.left) == 1
