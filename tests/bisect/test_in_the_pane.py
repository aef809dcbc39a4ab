"""`b` in the dialog."""

import asyncio

from supervisor.demo import project
from supervisor.demo.stage import staged
from tests.bisect.work import processes_of, suite
from tests.hooks.support import Running, denial, install, installed_command, recorded
from tests.support.cli import decisions, until
from tests.support.person import watching


async def test_in_the_demo_only_the_breaking_edit_is_dropped(scratch, isolation):
    with staged(pause=0.02) as stage:
        async with watching(stage.actor.root, (50, 30), stage.log, stage.attach) as person:
            await person.sees("Same error twice", "b find the breaking edit", "4 ")
            await person.presses("b", then="python -m unittest")
            await person.sees("files outside this folder are real", "y run it")
            assert not list(scratch.glob("supervisor-bisect-*"))
            await person.presses("y", then="Reverting this hunk makes it pass, and keeps the 4 others")
            await person.sees("shop/cart.py:4", "A multiplier reads better")
            await person.presses("r", then="y restore")
            await person.presses("escape", then="r revert")
            await person.presses("r", then="y restore")
            await person.presses("y", then="Only the breaking edit went back")
            await person.sees("The demo is over")
            assert all(new in (stage.actor.root / name).read_text() for _, name, _, new in project.TIDYING)


def stuck(work):
    work.begin().edit("return 1", "return 0 + 1")
    for old, new in ("return 4", "return 7"), ("return 7", "return 8"):
        work.edit(old, new)
        work.check()
    work.stop()
    return work


async def test_the_finding_can_go_to_the_agent(new_work):
    work = stuck(new_work())
    async with watching(work.root) as person:
        await person.sees("b find the breaking edit")
        await person.presses("b", then="y run it")
        await person.presses("y", then="t tell the agent")
        await person.presses("t")
        await person.until(lambda: person.app.frame.view.proposal is None)
    assert "passes when only the change at sums.py:14 is reverted" in work.document("line")
    assert "return 8" in work.read("sums.py")


async def test_escape_stops_it_and_the_dialog_still_waits(new_work, scratch):
    work = stuck(new_work({"test_sums.py": suite("time.sleep(600 * ('SUPERVISOR_BISECT' in os.environ))")}))
    async with watching(work.root) as person:
        await person.sees("b find the breaking edit")
        logged = decisions(work.root)
        await person.presses("b", then="y run it")
        await person.presses("y", then="run 1 of at most 40")
        await person.presses("escape", then="How would you like to proceed?")
        await person.until(lambda: not list(scratch.glob("supervisor-bisect-*")))
        assert person.app.frame.view.attempt == 2
        assert [line for line in decisions(work.root)[len(logged) :] if "heckpoint" not in line] == []


async def test_a_hook_is_answered_while_the_search_runs_a_check(new_work, scratch):
    work = stuck(new_work({"test_sums.py": suite("time.sleep(600 * ('SUPERVISOR_BISECT' in os.environ))")}))
    work.start().edit("return 8", "return 9")
    work.check()
    work.stop()
    install(work.root, "claude-code")
    edit = recorded("claude-code", "edit") | {
        "session_id": work.agent.session,
        "transcript_path": str(work.agent.log),
        "cwd": str(work.root),
        "tool_input": {"file_path": str(work.root / "sums.py"), "old_string": "return 9", "new_string": "return 10"},
    }
    async with watching(work.root) as person:
        await person.sees("HALT")
        await person.presses("b", then="y run it")
        await person.presses("y", then="run 1 of at most 40")
        await person.until(lambda: processes_of(scratch))
        hook = Running(installed_command(work.root, "claude-code"), work.root, edit)
        await person.until(lambda: any(line.startswith("Call held") for line in decisions(work.root)))
        assert hook.waits
        await asyncio.to_thread(person.app.link.client.answer, "manual", "", work.agent.session)
        assert denial(await asyncio.to_thread(hook.answer)) is None
        assert processes_of(scratch)
    until(lambda: not list(scratch.glob("supervisor-bisect-*")))
