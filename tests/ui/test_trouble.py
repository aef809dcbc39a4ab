"""The pane when something is slow, cut short or waiting."""

import asyncio
import subprocess
import sys
import threading

import pytest

from supervisor.tree.store import Store
from tests.hooks.support import Hooked, denial
from tests.support.agent import GOOD, bad
from tests.support.cli import as_json, supervisor
from tests.support.git import write
from tests.support.person import watching

pytestmark = pytest.mark.usefixtures("either_client")

KILLED_IN_MID_RESTORE = """
import os, sys
from supervisor.cli.main import main

def die_at_the_second_file(event, arguments):
    if event == "os.rename" and str(arguments[0]).endswith("cart.py"):
        os.kill(os.getpid(), 9)

sys.addaudithook(die_at_the_second_file)
main()
"""


async def test_a_slow_first_checkpoint_shows_progress_while_the_pane_stays_live(shop, monkeypatch):
    go_on, snapshot = threading.Event(), Store.snapshot

    def slow(self, *hints, on_count=None, **options):
        if on_count:
            on_count(100, 5000)
            assert go_on.wait(60)
        return snapshot(self, *hints, **options)

    monkeypatch.setattr(Store, "snapshot", slow)
    async with watching(shop.root, ready=False) as person:
        shop.agent.prompt().attempt()
        await person.sees("First checkpoint: 100 of 5,000 files", "○ 1/3")
        go_on.set()
        await person.sees("Changes since")


@pytest.mark.parametrize(("key", "cart", "readme"), [("F", GOOD, "# shop\n"), ("u", bad(1), "mine\n")])
async def test_an_interrupted_rollback_is_named_and_finished_or_undone(shop, key, cart, readme):
    supervisor(shop.root, "checkpoint")
    write(shop.root, {"shop/cart.py": bad(1), "README.md": "mine\n"})
    words = [sys.executable, "-c", KILLED_IN_MID_RESTORE, "rollback", "--yes"]
    assert subprocess.run(words, cwd=shop.root, capture_output=True, check=False).returncode == -9
    assert (shop.read("shop/cart.py"), shop.read("README.md")) == (bad(1), "# shop\n")
    assert as_json(shop.root, "status")["interrupted"]
    async with watching(shop.root) as person:
        await person.sees("A rollback of 2 files was interrupted")
        await person.presses(key, then="y restore")
        await person.presses("y", then="Restored")
        await person.no_longer_sees("interrupted")
    assert (shop.read("shop/cart.py"), shop.read("README.md")) == (cart, readme)


async def test_a_force_push_waits_for_yes_or_no(tmp_path):
    hooked = Hooked(tmp_path, "claude-code")
    async with watching(hooked.root) as person:
        for key in "ny":
            push = hooked.begin_shell("git push --force")
            await person.sees("The agent wants to force-push")
            assert push.waits
            await person.presses(key, then="hooks on")
            assert bool(denial(await asyncio.to_thread(push.answer))) == (key == "n")
        push = hooked.begin_shell("git push -f")
        await person.sees("The agent wants to force-push")
        push.process.kill()
        await person.no_longer_sees("wants to force-push")


async def test_a_log_that_is_no_agents_is_named_and_read_once_it_is(shop, tmp_path):
    log = tmp_path / "s.jsonl"
    log.write_text("not a log\n" * 20)
    async with watching(shop.root, (80, 30), log) as person:
        await person.until(lambda: person.app.frame.problems)
        log.unlink()
        shop.new_agent(log=log).prompt().attempt()
        await person.sees("○ 1/3")
        assert not person.app.frame.problems


async def test_keys_meant_for_another_screen_never_answer_the_dialog(shop):
    async with watching(shop.root) as person:
        shop.agent.prompt().attempt()
        await person.sees("○ 1/3")
        await person.presses("e", then="Error memory")
        await person.presses("slash")
        shop.agent.attempt().attempt()
        await person.sees("HALTED. The dialog waits")
        await person.presses(*"m3", "escape", then="Attempt 3 of 3 failed")
    assert not any(line.startswith("User selected") for line in shop.decisions)
